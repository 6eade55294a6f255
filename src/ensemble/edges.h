/* Trees as the lists of edges that SHAP walks, on the host. */
#ifndef ENSEMBLE_EDGES_H
#define ENSEMBLE_EDGES_H

#include "ensemble/seal.h"
#include "ensemble/shap_math.h"

/* Trees first, first + step ... below `end`, and which of their leaves' values is explained. */
typedef struct tree_series {
    int64_t first;
    int64_t end;
    int32_t step;
    int32_t slot;
} tree_series;

typedef struct edge_list {
    shap_edge *edges;
    edge_shares *shares;
    int32_t *starts; /* each tree's first edge, and the end */
    int32_t tree_count;
    int32_t edge_count;
    int32_t depth;
    int32_t path_features; /* the most different ones on the way to a leaf */
    double expected;       /* the sum of the trees' means, weighted by cover */
} edge_list;

/* Lists the first trees of a series that has some, and takes them from it: as many as have a set
 * number of edges, whatever the backend. The list is in the scope. */
risq_status list_edges(risq_context *context, const ensemble *model, tree_series *series,
                       edge_list *list);

#endif
