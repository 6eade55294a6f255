/* A graph's connected parts, and where each starts out. */
#ifndef EMBED_ISLANDS_H
#define EMBED_ISLANDS_H

#include "column/matrix.h"
#include "embed/ops.h"

/* The largest is first. All of it is in the scope. */
typedef struct islands {
    int32_t count;
    int32_t *sizes;       /* on the host, as are the pieces */
    island_piece *pieces; /* island by island */
    int32_t piece_count;
    const int32_t *of_row; /* on the device, as is the rest */
    const int32_t *members;
    const island_piece *pieces_there;
} islands;

risq_status find_islands(risq_context *context, const pruned_graph *graph, int64_t rows,
                         islands *found);

/* Centres, [island][dimension] on the host, are the principal components of the islands' mean
 * points. A radius is half the way to the nearest large island. */
risq_status arrange_islands(risq_context *context, const islands *all, const dense_matrix *points,
                            int32_t dimensions, double *centres, double *radii);

#endif
