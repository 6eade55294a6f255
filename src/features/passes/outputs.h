/* Computing a pass on rows that fit, and saying of the whole what a piece cannot. */
#ifndef FEATURES_PASSES_OUTPUTS_H
#define FEATURES_PASSES_OUTPUTS_H

#include "features/passes/plan.h"

/* On the current device, with no warnings. `tables` are by the pass's table, and may be anywhere.
 * `step` may be NULL, for no outputs. `row_numbers` is NULL, or by table has the number by which
 * messages are to call each row. */
risq_status compute_outputs(risq_context *context, const pass *step,
                            const risq_frame *const *tables, int64_t *const *row_numbers,
                            risq_frame **made);

/* After a piece of these host tables has been refused: the error that names the first faulty row of
 * them all. */
risq_status find_first_fault(risq_context *context, const pass *step,
                             const risq_frame *const *tables, const int64_t *const *row_numbers);

/* The warnings that computing a schedule would give of its keys. */
void review_keys(risq_context *context, const binding *bound, const schedule *order);

#endif
