/* Copying finished trees to a shelf. */
#ifndef TREES_SHELF_MATH_H
#define TREES_SHELF_MATH_H

#include "trees/frontier.h"

typedef struct shelved_node {
    branch split;
    float gain;  /* of a split */
    float cover; /* of a leaf */
} shelved_node;

typedef struct shelf_label {
    int64_t growth; /* from 1. The nth is on shelf n % count. */
    int64_t nodes;
} shelf_label;

/* Each array but the labels is [shelf][length]. */
typedef struct shelf_arrays {
    shelf_label *labels;
    shelved_node *nodes;
    float *values; /* `leaf_size` a node */
    bin_sets sets;
    int64_t length;
    int32_t count;
    int32_t leaf_size;
} shelf_arrays;

typedef struct shelve_nodes_args {
    const frontier_sizes *sizes;
    const branch *branches;
    const float *gains;
    bin_sets sets;
    const float *values;
    const double *covers;
    shelf_arrays shelves;
    int64_t count; /* the shelves' length */
} shelve_nodes_args;

PORTABLE void shelve_nodes_row(const shelve_nodes_args *args, int64_t node)
{
    const shelf_arrays *shelves = &args->shelves;
    shelf_label label = {args->sizes->growths, args->sizes->nodes};
    if (node >= label.nodes)
        return;
    int64_t shelf = label.growth % shelves->count;
    int64_t place = shelf * shelves->length + node;
    if (node == 0)
        shelves->labels[shelf] = label;
    branch split = args->branches[node];
    shelved_node shelved = {split, split.left ? args->gains[node] : 0,
                            split.left ? 0 : finite_float(args->covers[node])};
    shelves->nodes[place] = shelved;
    for (int i = 0; i < shelves->leaf_size; i++)
        shelves->values[place * shelves->leaf_size + i] =
            split.left ? 0 : args->values[node * shelves->leaf_size + i];
    for (int i = 0; i < args->sets.words; i++)
        set_of(&shelves->sets, place)[i] =
            split.rule == BY_CATEGORY ? set_of(&args->sets, node)[i] : 0;
}

#endif
