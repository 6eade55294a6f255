/* What a scorer is before it has seen data: its options, checked and parsed. */
#ifndef SCORER_RECIPE_H
#define SCORER_RECIPE_H

#include "features/features.h"
#include "risq/scorer.h"
#include "search/search.h"

#define ONE_SCORE "a scorer gives each event one score"

typedef struct recipe {
    object base;
    risq_scorer_options options; /* all that they point to belongs to the recipe */
    const model_kind *kind;
    bool is_classifier; /* or has no use for labels but to be judged by them */
    duration delay;
    const risq_grid *grid; /* the candidates of a search; NULL if there is none */
    risq_metric metric;    /* that judges them */

    /* Each but the label may be NULL. */
    const risq_features *features;
    const risq_features *label;
    const risq_features *train_where;
    const risq_features *test_where;

    const char **outcomes;
    int64_t outcome_count;
    dictionary *unkept; /* the names that are never kept as features; the outcomes come first */
} recipe;

/* In the scope. */
risq_status recipe_create(risq_context *context, const risq_scorer_options *options,
                          const recipe **created);

/* Has the recipe hold its own copy of all that its options point to, but the model's options. */
risq_status recipe_own_options(risq_context *context, recipe *plan);

/* The column's place among the outcomes, or -1. */
int64_t find_outcome(const recipe *plan, const char *column);

bool keeps_column(const recipe *plan, const char *column);
bool declares_category(const recipe *plan, const char *column);

/* Whether fitting chooses the test rows itself. */
bool holds_out(const recipe *plan);

/* Whether fitting divides any rows by their time. */
bool splits_by_time(const recipe *plan);

/* Parses one expression whose values have the given type. Messages call it `title`. */
risq_status parse_single(risq_context *context, const char *title, const char *text,
                         const char *time, risq_type type, const risq_features **single);

/* Its values, on the current device. */
risq_status compute_single(risq_context *context, const risq_features *single,
                           const risq_frame *events, const risq_column **values);

#endif
