#ifndef LINEAR_CORRELATION_H
#define LINEAR_CORRELATION_H

#include "column/frame.h"

/* Pearson's correlations between the columns of a frame of numbers on the current device, as
 * [width][width] on the host, in the scope. A missing value counts as its column's mean, and a
 * constant has 0 with every column. `weights` may be NULL. O(rows * width^2). */
risq_status correlate_columns(risq_context *context, const risq_frame *numbers,
                              const risq_column *weights, double **matrix);

#endif
