/* The state of growing trees, all of it on the device.
 *
 * A node is *open* while its best split is sought. It then *waits* on a stack, unless its children
 * can only be leaves. Each step takes a batch of splits from the top, partitions their rows and
 * opens their children. When the batch holds a whole level, growth is level by level; when it does
 * not, it goes depth first, which keeps the stack short. The trees are the same either way.
 *
 * Histograms are kept in a ring of slots, handed out by ticket. While a parent's histogram is still
 * there, only its smaller child is counted, and the other is the difference. Once it has been
 * overwritten, both are counted. So any depth works in a fixed amount of memory. */
#ifndef TREES_FRONTIER_H
#define TREES_FRONTIER_H

#include "trees/split_math.h"

enum {
    MOST_BATCH = 512,
    NO_SLOT = -1,
    PARTITION_TILE = 2048, /* rows */
    NODE_WORK = 2048       /* clearing and flushing a histogram costs as much as this many rows */
};

/* A node's rows, and its claim on a histogram slot. */
typedef struct node_rows {
    int32_t tree;
    int32_t depth;
    int32_t begin; /* places in the tree's order of rows at this depth */
    int32_t end;
    int64_t ticket;
} node_rows;

typedef struct open_node {
    node_rows rows;
    int32_t node;
    /* The node's histogram is counts[counted], or if it has a `parent_slot`, that slot less it. */
    int32_t counted;
    int32_t parent_slot;
    int64_t work_before; /* the counting work of the open nodes before this one */
    split_key best;
} open_node;

typedef struct waiting_split {
    node_rows rows;
    branch split;
    int32_t tiles_before; /* the partition tiles of the batch's splits before this one */
} waiting_split;

typedef struct frontier_sizes {
    int32_t nodes;
    int32_t open;
    int32_t waiting;
    int32_t batch; /* the splits being carried out, which lie just above the waiting ones */
    int32_t tiles;
    int64_t work;
    int64_t tickets;
} frontier_sizes;

typedef struct frontier {
    frontier_sizes *sizes;
    branch *branches; /* the roots first; a child comes after its parent */
    float *gains;
    open_node *open;
    waiting_split *waiting;
    int64_t *side_rows; /* [split of the batch][side]: the rows sent there so far */
    /* [depth % 2][tree][page's rows]. A root's order is 0, 1, 2 ... and is not stored. */
    int32_t *orders;
    pair_sum *counts; /* [counted][channel][bin]: this step's counting, which workers add up */
    pair_sum *slots;  /* [slot][channel][bin] */
    bin_layout layout;
    int32_t trees;
    int32_t channels; /* gradient pairs a row: the length of a leaf's vector */
    int32_t parts;    /* of a coarse pair */
    int32_t max_depth;
    int32_t most_batch;
    int32_t slot_count;
} frontier;

PORTABLE int64_t histogram_size(const frontier *front)
{
    return (int64_t)front->channels * front->layout.total_bins;
}

/* NULL for a root. */
PORTABLE int32_t *row_order(const frontier *front, const bin_page *page, int tree, int depth)
{
    return depth ? front->orders + ((int64_t)(depth % 2) * front->trees + tree) * page->rows : NULL;
}

/* The coarse pairs of some trees on one page are laid out [tree][channel][part][row]. */
PORTABLE int64_t pairs_offset(const frontier *front, const bin_page *page, int64_t tree,
                              int channel, int part)
{
    return ((tree * front->channels + channel) * front->parts + part) * page->rows;
}

PORTABLE waiting_split *batch_of(const frontier *front)
{
    return front->waiting + front->sizes->waiting;
}

PORTABLE bool children_can_split(const frontier *front, const node_rows *rows)
{
    return rows->depth + 1 < front->max_depth;
}

PORTABLE int32_t partition_tiles(const node_rows *rows)
{
    return (int32_t)ceiling_division(rows->end - rows->begin, PARTITION_TILE);
}

PORTABLE int64_t counting_work(const open_node *node)
{
    int64_t rows = node->rows.end - node->rows.begin;
    return node->parent_slot == NO_SLOT ? NODE_WORK + rows : 0;
}

/* The place in a node's rows that a point of the step's counting work falls on. */
PORTABLE int32_t place_of_work(const open_node *node, int64_t work)
{
    int64_t place = node->rows.begin + MAX(work - node->work_before - NODE_WORK, 0);
    return (int32_t)MIN(place, node->rows.end);
}

PORTABLE open_node make_root(int tree, int64_t rows)
{
    open_node root = {{tree, 0, 0, (int32_t)rows, tree}, tree, tree, NO_SLOT, 0, 0};
    return root;
}

/* The `index`th child of the batch, once it is partitioned. `all_side_rows` is `side_rows` summed
 * over the workers, who must agree on which child is the smaller. */
PORTABLE open_node make_child(const frontier *front, const int64_t *all_side_rows, int index)
{
    const frontier_sizes *sizes = front->sizes;
    int split = index / 2;
    int side = index % 2;
    const waiting_split *parent = &batch_of(front)[split];
    int32_t middle = parent->rows.begin + (int32_t)front->side_rows[index - side];
    open_node child = {parent->rows, parent->split.left + side, split, NO_SLOT, 0, 0};
    child.rows.depth++;
    child.rows.begin = side ? middle : parent->rows.begin;
    child.rows.end = side ? parent->rows.end : middle;
    child.rows.ticket = sizes->tickets + index;

    int smaller_side = all_side_rows[index - side + 1] < all_side_rows[index - side];
    if (side == smaller_side)
        return child;
    if (sizes->tickets + INT64_C(2) * sizes->batch - parent->rows.ticket <= front->slot_count)
        child.parent_slot = (int32_t)(parent->rows.ticket % front->slot_count);
    else
        child.counted += sizes->batch;
    return child;
}

/* Where one feature of one channel of an open node's histogram comes from and goes to. */
typedef struct histogram_source {
    const pair_sum *counted;
    const pair_sum *parent; /* or NULL */
    pair_sum *kept;         /* NULL if no child will need it */
} histogram_source;

PORTABLE histogram_source source_of(const frontier *front, const open_node *node, int channel,
                                    int feature)
{
    int64_t size = histogram_size(front);
    int64_t offset = (int64_t)channel * front->layout.total_bins + front->layout.offsets[feature];
    histogram_source source = {front->counts + node->counted * size + offset, NULL, NULL};
    if (node->parent_slot != NO_SLOT)
        source.parent = front->slots + node->parent_slot * size + offset;
    if (children_can_split(front, &node->rows))
        source.kept = front->slots + node->rows.ticket % front->slot_count * size + offset;
    return source;
}

PORTABLE pair_sum take_bin(const histogram_source *source, int bin)
{
    pair_sum sum = source->counted[bin];
    if (source->parent)
        sum = subtract_pairs(source->parent[bin], sum);
    if (source->kept)
        source->kept[bin] = sum;
    return sum;
}

PORTABLE bool will_wait(const frontier *front, const open_node *node)
{
    return node->best && children_can_split(front, &node->rows);
}

/* Writes an open node into its tree. If it has a split, its children are `left` and the next, and
 * if it must wait, it does so at `place`. */
PORTABLE void close_node(const frontier *front, const open_node *node, int32_t left, int32_t place)
{
    branch leaf = {0, 0, 0};
    branch split = node->best ? key_branch(node->best, left) : leaf;
    front->branches[node->node] = split;
    front->gains[node->node] = finite_float(key_gain(node->best));
    if (will_wait(front, node)) {
        waiting_split waiting = {node->rows, split, 0};
        front->waiting[place] = waiting;
    } else if (node->best) {
        front->branches[left] = front->branches[left + 1] = leaf;
    }
}

#endif
