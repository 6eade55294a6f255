/* Counting a lean page a run of rows at a time: the steps that are independent for each item. */
#ifndef TREES_RUN_MATH_H
#define TREES_RUN_MATH_H

#include "trees/frontier.h"

/* An item is a row of a run in one tree. Its key is the tree and its place among the open nodes,
 * with a last place for rows that are in none. */
PORTABLE uint32_t item_key(int32_t tree, int32_t place, int32_t most_open)
{
    return (uint32_t)(tree * (most_open + 1) + place);
}

typedef struct place_open_nodes_args {
    frontier front;
    int32_t *places; /* by node; right only where the open node at that place agrees */
    int64_t *rows;   /* by open node, to be counted */
    int64_t count;
} place_open_nodes_args;

PORTABLE void place_open_nodes_row(const place_open_nodes_args *args, int64_t place)
{
    args->rows[place] = 0;
    if (place < args->front.sizes->open)
        args->places[args->front.open[place].rows.node] = (int32_t)place;
}

/* Sends each item down its tree so far, and copies its pairs to where counting can pick among them.
 */
typedef struct seek_open_nodes_args {
    frontier front;
    router run;
    const int32_t *places;
    int32_t most_open;
    const coarse_pair *all_pairs; /* from the run's first row on; NULL if they need no copying */
    int64_t all_rows;
    coarse_pair *pairs;
    uint32_t *keys;
    int32_t *rows;
    int64_t count;
} seek_open_nodes_args;

PORTABLE void seek_open_nodes_row(const seek_open_nodes_args *args, int64_t item)
{
    const frontier *front = &args->front;
    const bin_page *page = &args->run.page;
    int32_t tree = front->trees == 1 ? 0 : (int32_t)item / (int32_t)page->rows;
    int64_t row = item - tree * page->rows;
    int layers = front->channels * front->parts;
    bool is_kept = !front->drops_rows;
    for (int64_t layer = (int64_t)tree * layers; layer < (int64_t)(tree + 1) * layers; layer++) {
        coarse_pair *pair = &args->pairs[layer * page->rows + row];
        if (args->all_pairs)
            *pair = args->all_pairs[layer * args->all_rows + row];
        is_kept = is_kept || *pair;
    }
    int32_t node = tree;
    for (branch split = front->branches[node]; split.left; split = front->branches[node])
        node =
            split.left + goes_right(&args->run, node, split, dense_bin(page, split.feature, row));
    int32_t place = args->places[node];
    bool is_open = is_kept && place < front->sizes->open && front->open[place].rows.node == node;
    args->keys[item] = item_key(tree, is_open ? place : args->most_open, args->most_open);
    args->rows[item] = (int32_t)row;
}

/* Lists the open nodes anew, with their rows in the run, and adds up those rows. */
typedef struct bound_run_nodes_args {
    frontier front;
    const int32_t *starts; /* of each key among the sorted items */
    int32_t most_open;
    int64_t run_rows;
    open_node *open;
    frontier_sizes *sizes;
    int64_t *rows;
    int64_t count;
} bound_run_nodes_args;

/* At an even depth below the root, a tree's order of rows is the first of the frontier's. */
enum { RUN_DEPTH = 2 };

PORTABLE open_node node_in_run(const bound_run_nodes_args *args, int32_t place)
{
    open_node node = args->front.open[place];
    const int32_t *start = args->starts + item_key(node.rows.tree, place, args->most_open);
    int32_t before = (int32_t)(node.rows.tree * args->run_rows);
    node.rows.depth = RUN_DEPTH;
    node.rows.begin = start[0] - before;
    node.rows.end = start[1] - before;
    return node;
}

PORTABLE void bound_run_nodes_row(const bound_run_nodes_args *args, int64_t place)
{
    frontier_sizes sizes = *args->front.sizes;
    if (place > sizes.open)
        return;
    sizes.work = 0;
    for (int32_t earlier = 0; earlier < place; earlier++) {
        open_node node = node_in_run(args, earlier);
        sizes.work += counting_work(&node);
    }
    if (place == sizes.open) {
        *args->sizes = sizes;
        return;
    }
    open_node node = node_in_run(args, (int32_t)place);
    node.work_before = sizes.work;
    args->open[place] = node;
    args->rows[place] += node.rows.end - node.rows.begin;
}

typedef struct mark_small_nodes_args {
    frontier front;
    const int64_t *rows;
    int64_t count;
} mark_small_nodes_args;

PORTABLE void mark_small_nodes_row(const mark_small_nodes_args *args, int64_t place)
{
    if (place < args->front.sizes->open)
        args->front.open[place].rows.has_too_few =
            args->rows[place] < args->front.rules.min_split_rows;
}

#endif
