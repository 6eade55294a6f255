/* Tiny tables on the host, to fit seeds to and to try what an input made on. */
#ifndef FUZZ_SAMPLES_H
#define FUZZ_SAMPLES_H

#include "fuzz.h"

enum { PAYMENT_ROWS = 24, EXAMPLE_ROWS = 20, PROBE_ROWS = 5 };

typedef struct samples {
    /* In order of time, with the fields of live_payments.h, "seen", and a few narrow types. */
    const risq_frame *payments;
    const risq_panel *panel; /* of those too, by "bar" and "symbol" */

    /* The features a, b and c are finite, d has holes, and e is text. The rest are labels. */
    const risq_frame *examples;
} samples;

const samples *make_samples(const fuzzing *f);

typedef enum probe { PLAIN_NUMBERS, NARROW_NUMBERS, ODD_NUMBERS, SOME_TEXTS, PROBES } probe;

/* These give what is in the scope. */
const risq_column *probe_column(const fuzzing *f, probe sort, int64_t place);
const risq_frame *sample_columns(const fuzzing *f, const risq_frame *table,
                                 const char *const *names, int count);
risq_frame *new_frame(const fuzzing *f, int64_t rows);

/* Passes over a name that the frame has. */
void offer_column(const fuzzing *f, risq_frame *frame, const char *name, const risq_column *column);

/* Payments under the names that expressions read, and of types that suit their uses. */
const risq_frame *payments_for(const fuzzing *f, const risq_input *inputs, int64_t count);
const risq_source *sources_for(const fuzzing *f, const risq_source_inputs *read, int64_t count);

#endif
