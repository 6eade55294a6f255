/* The steps on either side of a kind's `transform`. */
#ifndef PREP_APPLY_H
#define PREP_APPLY_H

#include "prep/transformer.h"

/* Starts a public call on so many of a table's columns. */
risq_status place_transformer(risq_context *context, const transformer_kind *kind,
                              const risq_frame *table, int64_t width);

/* Some columns of a dense table by their names, where they are. */
risq_status pick_columns(risq_context *context, const risq_frame *table, const char *const *names,
                         int64_t count, const risq_frame **picked);

/* Moves picked columns to the current device, refusing types that the kind does not read. */
risq_status admit_columns(risq_context *context, const transformer_kind *kind,
                          const risq_frame **columns);

/* The whole result, on the table's device, from the kind's own outputs. */
risq_status assemble_outputs(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *table, const risq_frame *own,
                             const risq_frame **result);

#endif
