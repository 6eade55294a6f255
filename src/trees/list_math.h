/* Opening and closing nodes: the steps that are independent for each. */
#ifndef TREES_LIST_MATH_H
#define TREES_LIST_MATH_H

#include "trees/frontier.h"

/* Lists the open nodes, and clears their counts, which are among the first `most_counted`. */
typedef struct open_nodes_args {
    frontier front;
    bool opens_roots; /* and not the batch's children */
    /* `side_rows` summed over the workers, who must agree on which child is the smaller. */
    const int64_t *all_side_rows;
    int64_t page_rows;
    int64_t all_rows;
    const int64_t *first_tree;
    int32_t most_open;
    int32_t most_counted;
} open_nodes_args;

/* The sizes once the nodes are open, but for their work and their tickets. */
PORTABLE frontier_sizes opening_sizes(const open_nodes_args *args)
{
    const frontier *front = &args->front;
    frontier_sizes sizes = *front->sizes;
    sizes.open = 2 * sizes.batch;
    sizes.counted = 2 * sizes.large_batch;
    sizes.work = 0;
    if (args->opens_roots) {
        sizes.nodes = sizes.open = front->trees;
        sizes.counted = args->page_rows > front->small_rows ? front->trees : 0;
        sizes.waiting[LARGE] = sizes.waiting[SMALL] = 0;
        sizes.tickets = 0;
        sizes.growths++;
    }
    return sizes;
}

PORTABLE void start_node(const frontier *front, int32_t node, int32_t parent, value_range range)
{
    branch leaf = {0, 0, 0};
    front->branches[node] = leaf;
    if (front->parents)
        front->parents[node] = parent;
    if (front->ranges)
        front->ranges[node] = range;
}

PORTABLE open_node open_root(const open_nodes_args *args, const frontier_sizes *sizes, int tree)
{
    const frontier *front = &args->front;
    open_node root = {{tree, tree, 0, 0, 0, false, tree, 0}, NOT_COUNTED, NO_SLOT, NO_SLOT, 0, 0};
    int64_t kept = INT64_C(2) * tree;
    root.rows.end = (int32_t)(front->drops_rows ? front->side_rows[kept] : args->page_rows);
    root.rows.has_too_few = (front->drops_rows ? args->all_side_rows[kept] : args->all_rows) <
                            front->rules.min_split_rows;
    if (sizes->counted)
        root.counted = tree;
    if (front->sample.by_node < front->layout.features || front->rules.shares_ties) {
        uint64_t number = (uint64_t)(*args->first_tree + tree);
        random_words words = random_draw(front->sample.seed, RANDOM_FEATURE_SAMPLE, number, 0);
        root.rows.key = (uint64_t)words.word[0] << 32 | words.word[1];
        front->tree_keys[tree] = (uint64_t)words.word[2] << 32 | words.word[3];
    }
    start_node(front, tree, tree, any_value());
    return root;
}

/* The `index`th child of the batch, once it is partitioned. */
PORTABLE open_node open_child(const open_nodes_args *args, const frontier_sizes *sizes, int index)
{
    const frontier *front = &args->front;
    int split = index / 2;
    int side = index % 2;
    const waiting_split *parent = &front->batch[split];
    int32_t middle = parent->rows.begin + (int32_t)front->side_rows[index - side];
    open_node child = {parent->rows, NOT_COUNTED, NO_SLOT, NO_SLOT, 0, 0};
    child.rows.node = parent->split.left + side;
    child.rows.depth++;
    child.rows.begin = side ? middle : parent->rows.begin;
    child.rows.end = side ? parent->rows.end : middle;
    child.rows.has_too_few = args->all_side_rows[index] < front->rules.min_split_rows;
    child.rows.ticket = sizes->tickets + index;
    child.rows.key = derived_key(parent->rows.key, (uint64_t)side + 1);
    if (index >= sizes->counted)
        return child;

    child.counted = split;
    int smaller_side = args->all_side_rows[index - side + 1] < args->all_side_rows[index - side];
    if (side == smaller_side)
        return child;
    if (sizes->tickets + sizes->counted - parent->rows.ticket <= front->slot_count)
        child.parent_slot = (int32_t)(parent->rows.ticket % front->slot_count);
    else
        child.counted += sizes->large_batch;
    return child;
}

PORTABLE open_node open_one(const open_nodes_args *args, const frontier_sizes *sizes, int index)
{
    const frontier *front = &args->front;
    open_node node =
        args->opens_roots ? open_root(args, sizes, index) : open_child(args, sizes, index);
    if (children_can_split(front, &node.rows) && size_of(front, &node.rows) == LARGE)
        node.kept_slot = (int32_t)(node.rows.ticket % front->slot_count);
    return node;
}

/* Closes nodes with their best splits, and takes the next batch from the waiting ones. */
typedef struct select_splits_args {
    frontier front;
    const open_node *chosen; /* to close; NULL for those that are open now */
    int32_t most_closed;     /* or the number chosen */
} select_splits_args;

PORTABLE bool will_wait(const frontier *front, const open_node *node)
{
    return key_splits(node->best) && children_can_split(front, &node->rows);
}

PORTABLE waiting_split *waiting_at(const frontier *front, split_size size, int32_t place)
{
    return &front->waiting[size == LARGE ? place : front->most_waiting - 1 - place];
}

PORTABLE void pass_sums_down(const frontier *front, int64_t node, int64_t left)
{
    int channels = front->channels;
    for (int channel = 0; channel < channels; channel++) {
        pair_sum sum = front->left_sums[node * channels + channel];
        front->sums[left * channels + channel] = sum;
        front->sums[(left + 1) * channels + channel] =
            subtract_pairs(front->sums[node * channels + channel], sum);
    }
}

/* Below a split on a monotone feature, the mean of its two weights divides the range. */
PORTABLE void divide_range(const frontier *front, int32_t node, branch split)
{
    int direction = (int)front->limits.directions[split.feature];
    if (direction == 0)
        return;
    real_pair steps = coarse_steps(front->largest, front->parts, 1);
    double middle = 0;
    for (int64_t child = split.left; child <= split.left + 1; child++)
        middle += leaf_weight(&front->rules, front->ranges[node],
                              to_real(front->sums[child * front->channels], steps)) /
                  2;
    front->ranges[split.left + (direction < 0)].most = middle;
    front->ranges[split.left + (direction > 0)].least = middle;
}

/* Gives a node that has a split the children `left` and the next. If it must wait, it does so at
 * `place` on its stack. */
PORTABLE void close_node(const frontier *front, const open_node *node, int32_t left, int32_t place)
{
    int32_t parent = node->rows.node;
    int feature = key_feature(front, &node->rows, node->best);
    branch split = {left, (uint16_t)feature,
                    (uint16_t)(is_category(front, feature) ? BY_CATEGORY : key_rule(node->best))};
    front->branches[parent] = split;
    front->gains[parent] = finite_float(key_gain(node->best));
    start_node(front, left, parent, range_of(front, parent));
    start_node(front, left + 1, parent, range_of(front, parent));
    if (front->sums) {
        pass_sums_down(front, parent, left);
        if (front->ranges)
            divide_range(front, parent, split);
    }
    if (will_wait(front, node)) {
        waiting_split waiting = {node->rows, split, 0};
        *waiting_at(front, size_of(front, &node->rows), place) = waiting;
    }
}

/* Takes the batch off the stacks. Its splits still lie just above them. */
PORTABLE void size_batch(const frontier *front, frontier_sizes *sizes)
{
    sizes->large_batch = MIN(sizes->waiting[LARGE], front->most_large_batch);
    int32_t small = MIN(sizes->waiting[SMALL], front->most_batch - sizes->large_batch);
    sizes->batch = sizes->large_batch + small;
    sizes->waiting[LARGE] -= sizes->large_batch;
    sizes->waiting[SMALL] -= small;
    sizes->tiles = 0;
}

PORTABLE const waiting_split *taken_split(const frontier *front, const frontier_sizes *sizes,
                                          int32_t index)
{
    if (index < sizes->large_batch)
        return waiting_at(front, LARGE, sizes->waiting[LARGE] + index);
    return waiting_at(front, SMALL, sizes->waiting[SMALL] + index - sizes->large_batch);
}

PORTABLE void enter_batch(const frontier *front, waiting_split split, int64_t index, int32_t tiles)
{
    split.tiles_before = tiles;
    front->batch[index] = split;
    front->side_rows[2 * index] = front->side_rows[2 * index + 1] = 0;
}

/* Makes leaves of nodes that had been split. */
typedef struct prune_nodes_args {
    branch *branches;
    const int32_t *nodes;
    int64_t count;
} prune_nodes_args;

PORTABLE void prune_nodes_row(const prune_nodes_args *args, int64_t item)
{
    branch leaf = {0, 0, 0};
    args->branches[args->nodes[item]] = leaf;
}

#endif
