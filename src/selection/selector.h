/* What the ways of making a selector share. */
#ifndef SELECTION_SELECTOR_H
#define SELECTION_SELECTOR_H

#include "prep/select_kind.h"
#include "primitives/ranking.h"
#include "risq/selection.h"

#include <float.h>

/* A selector that is being made. */
typedef struct selecting {
    risq_transformer *transformer;
    const risq_selector_options *options;
    column_choice *choice;
} selecting;

/* Checks the options, and refuses a method outside [first, last]. */
risq_status selector_begin(risq_context *context, const risq_selector_options *options,
                           risq_selector_method first, risq_selector_method last,
                           const char *const *names, int64_t width, selecting *work);

/* The last step of a public call. */
risq_status selector_hand_over(risq_context *context, const selecting *work,
                               risq_transformer **selector);

/* NaN is the lowest. */
static inline double comparable_score(double score)
{
    return is_nan(score) ? -DBL_MAX : score;
}

typedef enum score_order { LOWEST_FIRST, HIGHEST_FIRST } score_order;

/* The scores' places, as items in the scope. Ties stay in the order of their places. */
risq_status sort_scores(risq_context *context, const double *scores, int64_t count,
                        score_order order, ranked_item **sorted);

/* The option `count`, or all if it is -1. More than all gives a warning. */
int64_t count_to_keep(risq_context *context, const selecting *work);

#endif
