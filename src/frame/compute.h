/* Expressions as columns of their natural types: a bare column is itself, a condition is bool, and
 * a time keeps the zone of the column that it comes from. */
#ifndef FRAME_COMPUTE_H
#define FRAME_COMPUTE_H

#include "expr/binding.h"

/* Every expression of a binding whose windows are supplied. A bare column stays on its device, and
 * the others are on the current one. */
risq_status compute_naturally(risq_context *context, binding *bound, const risq_column **columns);

/* The same in two steps, of which the first serves any expressions over the graph's nodes. */
typedef struct nature nature;
risq_status find_natures(risq_context *context, const binding *bound, const nature **found);
risq_status compute_by_natures(risq_context *context, binding *bound, const nature *natures,
                               const risq_column **columns);

/* The column named `text`, or else that row-wise expression, which messages call `title`. */
risq_status compute_column(risq_context *context, const risq_frame *frame, const char *title,
                           const char *text, const risq_column **column);

#endif
