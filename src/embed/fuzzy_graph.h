/* UMAP's graph: each row's neighbours as a fuzzy set, and the union of those sets. */
#ifndef EMBED_FUZZY_GRAPH_H
#define EMBED_FUZZY_GRAPH_H

#include "column/matrix.h"
#include "embed/ops.h"
#include "neighbors/nearest.h"

/* On the current device and in the scope. Each edge is there both ways. */
typedef struct fuzzy_graph {
    dense_matrix starts; /* each row's first edge, and then their number */
    dense_matrix tails;
    dense_matrix weights;
    fuzzy_edges edges; /* over the same memory */
    int64_t rows;
    double greatest_weight;
} fuzzy_graph;

/* The weight of each of a row's `k` neighbours, in the scope. */
risq_status weigh_lists(risq_context *context, const neighbor_lists *lists, int64_t rows, int32_t k,
                        double connectivity, float **weights);

/* 2 * rows * k must fit an int32. O(rows * k^2). */
risq_status build_fuzzy_graph(risq_context *context, const neighbor_lists *lists, int64_t rows,
                              int32_t k, double connectivity, double union_share,
                              fuzzy_graph *made);

#endif
