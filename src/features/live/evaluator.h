/* The interpreter, set up to run on one record: a program for each stage, which computes the keys,
 * conditions and arguments of its ledgers, and a last one for the features. */
#ifndef FEATURES_LIVE_EVALUATOR_H
#define FEATURES_LIVE_EVALUATOR_H

#include "features/features.h"
#include "features/live/fields.h"
#include "features/live/plan.h"

/* What is computed, from what. */
typedef struct live_design {
    const risq_features *features; /* lowered */
    field_list fields;
    field_list *tables;
    int32_t table_count;
    const bool *are_categories; /* by feature: its word is of text, and not a real */
    const int64_t *text_words;  /* for bind_graph */
} live_design;

/* A feature that is a window's word as it is, which most are, needs no instructions. */
typedef struct copied_window {
    int32_t node;
    int32_t feature;
} copied_window;

typedef struct evaluator {
    const field_list *fields;
    int64_t *record;
    uint8_t *valid;        /* a bitmap of one bit for each field */
    int64_t *values;       /* by node: windows, and what the stages' programs write */
    uint8_t *valid_values; /* as `valid`, by node */
    int32_t *picks;        /* the windows whose words are not reals, and so need those bitmaps */
    int32_t pick_count;
    int64_t *features; /* what the last program writes */
    program *programs;
    copied_window *copies;
    int32_t copy_count;
    int32_t last_stage;
} evaluator;

/* Plans the design too, since both come from binding it. Everything is in the scope. */
risq_status evaluator_create(risq_context *context, const live_design *design, live_plan *plan,
                             evaluator *made);

void evaluator_load(const evaluator *row, const int64_t *record, int32_t width);

/* A stage's program, or after the last stage the features'. */
void evaluator_run(const evaluator *row, int32_t stage);

/* The term of a feature's word. */
int32_t feature_term(const live_design *design, const binding *bound, int32_t feature);

#endif
