/* Exact searches among the rows of a matrix. Matrices and results are on the current device, and
 * results are in the scope. With `queries` NULL, each point is asked for among the others. */
#ifndef NEIGHBORS_NEAREST_H
#define NEIGHBORS_NEAREST_H

#include "column/matrix.h"
#include "neighbors/ops.h"

/* Refuses more neighbours than there are points to find. */
risq_status find_nearest(risq_context *context, const dense_matrix *points,
                         const dense_matrix *queries, risq_distance distance, int64_t count,
                         neighbor_lists *found);

/* The same as the two matrices of risq_neighbors_find. */
risq_status tabulate_nearest(risq_context *context, const dense_matrix *points,
                             const dense_matrix *queries, risq_distance distance, int64_t count,
                             const risq_frame **rows, const risq_frame **distances);

/* As risq_neighbors_within. */
risq_status find_within(risq_context *context, const dense_matrix *points,
                        const dense_matrix *queries, risq_distance distance, double radius,
                        const risq_frame **pairs, const risq_column **starts);

/* A rough cost of either on one core. */
static inline double search_seconds(int64_t points, int64_t queries, int64_t width)
{
    return (double)points * (1e-10 * (double)queries + 3e-9) * (double)(width + 4);
}

#endif
