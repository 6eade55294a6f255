/* From ids to the numbers of nodes. Columns and arrays are on the current device. */
#ifndef GRAPH_NODES_H
#define GRAPH_NODES_H

#include "column/column.h"

/* Numbers the distinct values of a column from 0, in ascending order, and writes each row's number,
 * or NO_NODE if it is missing. `distinct` is in the scope. */
risq_status number_ids(risq_context *context, const risq_column *ids, int32_t *numbers,
                       const risq_column **distinct);

/* The same for int32 labels, in place. `distinct` gets how many there are. */
risq_status renumber_labels(risq_context *context, int32_t *labels, int64_t count,
                            int32_t *distinct);

#endif
