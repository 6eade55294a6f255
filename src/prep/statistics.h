/* Statistics of all the columns of a dense frame at once, with the same bits on any backend and
 * whatever the columns' scales. Missing values and rows of weight 0 are passed over. Each pass is
 * one launch and one wait. Results are on the host, in the scope, an item a column.
 * In a collective call they are those of all workers' rows. */
#ifndef PREP_STATISTICS_H
#define PREP_STATISTICS_H

#include "column/frame.h"
#include "prep/number_math.h"

typedef struct column_statistics {
    int64_t present;
    double least, most; /* NaN if none is present, as are the mean and the variance */
    bool has_fractions; /* it may also be set by a value beyond 2^51 */
    double weight;
    double mean;
    double variance; /* over the weight */
} column_statistics;

typedef enum statistics_depth {
    UP_TO_RANGE,        /* for columns of any type, where text is its codes */
    UP_TO_FINITE_RANGE, /* from here on an infinite value is an error */
    UP_TO_MEAN,
    UP_TO_VARIANCE
} statistics_depth;

/* `weights` are checked, or NULL. All is on the current device. */
risq_status measure_columns(risq_context *context, const risq_frame *frame,
                            const risq_column *weights, statistics_depth depth,
                            column_statistics **statistics);

/* The same for one column, with no weights. */
risq_status measure_column(risq_context *context, const risq_column *column, const char *name,
                           statistics_depth depth, column_statistics *statistics);

/* For summing a column's distances from a centre, which needs its finite range. */
sum_cells_rule rule_about(const column_statistics *column, double centre);

#endif
