#ifndef CLUSTER_DBSCAN_H
#define CLUSTER_DBSCAN_H

#include "column/matrix.h"
#include "risq/cluster.h"

typedef struct dbscan_result {
    dense_matrix labels;
    dense_matrix core_rows;
    dense_matrix cores;
} dbscan_result;

/* On the current device, and in the scope. `weights` have been checked, or are NULL. */
risq_status fit_dbscan(risq_context *context, const risq_dbscan_options *options,
                       const dense_matrix *points, const risq_column *weights,
                       dbscan_result *result);

#endif
