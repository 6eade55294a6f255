/* Building the tables that come from a source's values in the order in which they stand. They are
 * in the scope. `functions` has bit f set for each window_function f that will be asked. */
#ifndef FEATURES_TABLES_H
#define FEATURES_TABLES_H

#include "features/extreme_table.h"
#include "features/partition.h"
#include "features/product_table.h"
#include "features/sequence_table.h"

/* The window functions that need each table, besides those of aggregate/moments.h. */
enum {
    NEED_ORDER = 1 << WINDOW_QUANTILE | 1 << WINDOW_RANK,
    NEED_SUM_TABLE = NEED_SUMS | NEED_ORDER | 1 << WINDOW_COUNT,
    NEED_SEQUENCE = 1 << WINDOW_CHANGES | 1 << WINDOW_FIRST | 1 << WINDOW_LAST,
    NEED_REPEATS = 1 << WINDOW_DISTINCT | 1 << WINDOW_IS_NEW
};

risq_status build_sum_table(risq_context *context, const window_source *source,
                            const risq_column *values, unsigned functions, sum_table *table);

risq_status build_cube_table(risq_context *context, const risq_column *values,
                             const sum_table *sums, product_table *table);

risq_status build_pair_table(risq_context *context, const window_source *source,
                             const risq_column *const values[2], product_table *table);

risq_status build_extreme_table(risq_context *context, const risq_column *values, bool is_min,
                                extreme_table *table);

risq_status build_sequence_table(risq_context *context, const risq_column *values,
                                 unsigned functions, sequence_table *table);

#endif
