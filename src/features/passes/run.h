/* Computing one pass over tables on the host, a piece at a time. */
#ifndef FEATURES_PASSES_RUN_H
#define FEATURES_PASSES_RUN_H

#include "features/passes/cut.h"
#include "features/sweep.h"

typedef struct pass_input {
    const pass *step; /* NULL for no outputs at all */
    /* By the pass's table, with only what it reads. The first may also have the `extras`. */
    const risq_frame *const *tables;
    /* Columns that are not read, and that each piece's outputs are followed by. */
    const char *const *extras;
    int64_t extra_count;
    /* By table, or NULL: the number by which messages are to call each row. */
    const int64_t *const *row_numbers;
    sweep_reserve reserve;
} pass_input;

typedef struct pass_run pass_run;

/* In the scope, for the current device. It borrows what `input` points to. */
risq_status run_create(risq_context *context, const pass_input *input, const pass_run **created);

/* As sweep_features, with the pass's outputs. Computing them gives no warnings. */
risq_status run_visit(risq_context *context, const pass_run *run, sweep_visitor *visitor,
                      void *state);

/* Both, for every row's outputs on the host. */
risq_status run_whole(risq_context *context, const pass_input *input, const risq_frame **outputs);

#endif
