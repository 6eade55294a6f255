/* A table's leading singular values and right singular vectors. */
#ifndef EMBED_AXES_H
#define EMBED_AXES_H

#include "embed/operand.h"

/* On the host and in the scope. There may be more of them than were asked for. */
typedef struct axes {
    int32_t count;
    double *squares; /* of the singular values, descending */
    double *vectors; /* [count][width] */
} axes;

/* From the products of the columns. Those square the table's condition, so if it `refines` and
 * finds that small values matter, it goes over the rows again. `total` is the sum of all the
 * squares. O(rows * width^2 + width^3). */
risq_status find_exact_axes(risq_context *context, const operand *table, int32_t wanted,
                            double total, bool refines, axes *found);

/* Turns axes of the transposed table into the first `count` of the table's own. */
risq_status cross_axes(risq_context *context, const operand *table, int32_t count, axes *found);

/* The best `count` in a random subspace, after `iterations` more than one multiplication by the
 * products of the columns. */
risq_status find_random_axes(risq_context *context, const operand *table, int32_t count,
                             int64_t iterations, uint64_t seed, axes *found);

#endif
