/* Reading and adding weights. Arrays are on the current device. */
#ifndef GRAPH_WEIGHTS_H
#define GRAPH_WEIGHTS_H

#include "column/column.h"
#include "graph/ops.h"

/* A column on any device, in the scope. Refuses a value that is negative, infinite or missing. */
risq_status read_graph_weights(risq_context *context, const risq_column *column, double **weights);

/* The same for a frame's column or expression. */
risq_status weigh_edges(risq_context *context, const risq_frame *frame, const char *text,
                        double **weights);

/* sums[i] is that of the weights from offsets[i] up to offsets[i + 1]. There are `count` of them,
 * or NULL for 1 each. O(count + runs), however long a run is. */
risq_status sum_weights_in_runs(risq_context *context, const double *weights, int64_t count,
                                const int32_t *offsets, int64_t runs, double *sums);

/* Refuses a sum that could not safely be doubled. Waits for the device. */
risq_status sum_all_weights(risq_context *context, const double *weights, int64_t count,
                            double *total);

#endif
