/* A transformer's outputs: the kind's own, and the inputs that pass through, in order. */
#ifndef PREP_OUTPUTS_H
#define PREP_OUTPUTS_H

#include "prep/kind.h"

enum { PASSED_THROUGH = -1 };

typedef struct planned_output {
    int32_t input;
    int32_t own; /* its place among the kind's outputs, or PASSED_THROUGH */
    const char *prefix, *suffix;
} planned_output;

typedef struct output_plan {
    object base;
    int32_t *features; /* for each input, its place among the features, or PASSED_THROUGH */
    planned_output *columns;
    const char **names;
    int64_t count;
    int64_t own_count;
} output_plan;

/* For a transformer that has its `fitted`. Refuses two outputs of one name. */
risq_status plan_outputs(risq_context *context, const risq_transformer *transformer,
                         const output_plan **plan);

#endif
