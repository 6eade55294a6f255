/* Sets of features from inside. */
#ifndef FEATURES_FEATURES_H
#define FEATURES_FEATURES_H

#include "column/frame.h"
#include "expr/binding.h"
#include "risq/features.h"

struct risq_features {
    object base;
    graph *graph; /* feature i is its expression i */
    int64_t count;
    const char **names;
    const char *time; /* may be NULL */
    risq_type type;
    bool has_windows;
    bool may_be_text;
    risq_input *inputs; /* with the time only if there are windows */
    int64_t input_count;
    risq_source_inputs *sources; /* table i + 1 of the graph is source i */
    int64_t source_count;
};

/* The name of a table's time column. */
static inline const char *features_time(const risq_features *features, int32_t table)
{
    return table == EVENTS_TABLE ? features->time : features->sources[table - 1].time;
}

/* In the scope. Messages call an expression `noun "name"`, or just `name` if `noun` is NULL; only
 * with a noun may their values be text. */
risq_status features_create(risq_context *context, const char *noun,
                            const risq_named_text *expressions, int64_t count,
                            const risq_features_options *options, const risq_features **features);

/* Computes them on the current device. `events` may be anywhere: each column that is read moves
 * when it is first needed. */
risq_status features_compute(risq_context *context, const risq_features *features,
                             const risq_frame *events, const risq_frame **result);

risq_status features_compute_with(risq_context *context, const risq_features *features,
                                  const risq_frame *events, const risq_source *sources,
                                  int64_t source_count, const risq_frame **result);

/* The windows alone, as compute_windows supplies them to a binding of the features' graph. */
risq_status features_run_windows(risq_context *context, const risq_features *features,
                                 binding *bound);

/* For choose_device. */
double features_cpu_seconds(const risq_features *features, int64_t rows);

/* The start of a public call: checks its tables, arranges them, and chooses its device. */
risq_status start_transform(risq_context *context, const risq_features *features,
                            const risq_frame *events, const risq_source *sources,
                            int64_t source_count, const risq_frame ***tables);

/* Refuses features that could see one of the `outcomes` before `delay` has passed. */
risq_status features_guard_outcomes(risq_context *context, const risq_features *features,
                                    const char *const *outcomes, int64_t count, duration delay);

/* The columns that the features read, in a list that lives as long as `owner`. `value_uses` says
 * how each feature's own value is used, or is NULL while that is open. */
risq_status list_inputs(risq_context *context, const risq_features *features,
                        const int32_t *value_uses, void *owner, risq_input **inputs,
                        int64_t *count);

/* The same for any table. */
risq_status list_table_inputs(risq_context *context, const risq_features *features, int32_t table,
                              const int32_t *value_uses, void *owner, risq_input **inputs,
                              int64_t *count);

/* Fills in the inputs of a set that is being made, and those of its sources. */
risq_status describe_inputs(risq_context *context, risq_features *features);

#endif
