/* Building the tables that come from sorting a source's values. They are in the scope. `probes` is
 * each place's own value for is_new or rank, or NULL if that is `values` or is not needed. */
#ifndef FEATURES_SORTED_TABLES_H
#define FEATURES_SORTED_TABLES_H

#include "column/column.h"
#include "features/order_table.h"

/* The links of distinct_marks.h, and the table of is_new. Either may be NULL. */
risq_status build_repeat_tables(risq_context *context, const risq_column *values,
                                const risq_column *probes, int32_t **previous,
                                occurrence_table *occurrences);

risq_status build_order_table(risq_context *context, const risq_column *values,
                              const risq_column *probes, order_table *table);

#endif
