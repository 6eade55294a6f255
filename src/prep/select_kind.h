/* What a transformer of the kind "select" holds. src/selection works it out. */
#ifndef PREP_SELECT_KIND_H
#define PREP_SELECT_KIND_H

#include "prep/kind.h"

enum { KEPT = 1, DROPPED = 2 }; /* ranks; features that were dropped earlier have higher ones */

typedef struct column_choice {
    object base;
    int32_t width;
    int32_t *ranks;
    double *scores;
    double *p_values;
    double threshold;
    /* A saved model, which this folder cannot read. */
    const char *model;
    int64_t model_size;
} column_choice;

/* In the scope, with every feature dropped, and NaN for each number. */
risq_status choice_create(risq_context *context, int64_t width, column_choice **choice);

/* Copies the bytes. */
risq_status choice_set_model(risq_context *context, column_choice *choice, const void *bytes,
                             int64_t size);

/* The kept columns of a dense frame of all the features, with no copy. */
risq_status take_kept(risq_context *context, const column_choice *choice, const risq_frame *given,
                      const risq_frame **kept);

#endif
