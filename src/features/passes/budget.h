/* How large a pass's pieces may be on the current device. */
#ifndef FEATURES_PASSES_BUDGET_H
#define FEATURES_PASSES_BUDGET_H

#include "features/passes/run.h"

/* The pieces that fit in memory_room, in the scope, or RISQ_OUT_OF_MEMORY with what would. */
risq_status cut_to_fit(risq_context *context, const pass_input *input, const piece_list **list);

/* About how many rows of its first table, with none of the others, a piece of `room` bytes has. */
risq_status estimate_piece_rows(risq_context *context, const pass *step, int64_t room,
                                int64_t *rows);

#endif
