/* Cutting a set of features into passes.
 *
 * A pass is the windows that one table asks under one key, or under longer keys that include it,
 * and the features that are then complete. So a group of whole keys can be computed by itself. No
 * window reads another of its own pass: whatever a later pass needs is kept as a column of the
 * asking table, under a name that no input has. The plan goes by the text alone. */
#ifndef FEATURES_PASSES_PLAN_H
#define FEATURES_PASSES_PLAN_H

#include "features/features.h"
#include "features/schedule.h"

/* Says in which group a table's row is needed. */
typedef struct route {
    int32_t table;     /* the pass's own number for it */
    const graph *keys; /* an expression of that table for each part of the pass's key */
} route;

typedef struct pass {
    /* Its outputs, with tables numbered so that the one that asks is the events. The first
     * `feature_count` are features, and the rest are windows, in their own types. */
    const risq_features *outputs;
    int32_t feature_count;
    schedule order;
    int32_t *tables; /* the whole set's number for each */
    int32_t table_count;
    route *routes; /* the first is where a row asks; none without a key */
    int32_t route_count;
} pass;

typedef struct pass_plan {
    object base;
    const risq_features *features;
    pass *passes; /* the last has the most windows, and the features that have none */
    int32_t count;
    const char **kept_names; /* by feature: its name among its pass's outputs */
} pass_plan;

risq_status plan_passes(risq_context *context, const risq_features *features,
                        const pass_plan **plan);

/* The columns that a pass reads of one of its tables. */
risq_status narrow_table(risq_context *context, const pass *step, int32_t table,
                         const risq_frame *given, risq_frame **narrow);

/* The features in order and under their own names, from a frame with every pass's outputs. */
risq_status name_features(risq_context *context, const pass_plan *plan, const risq_frame *kept,
                          const risq_frame **features);

#endif
