/* Events as examples. Everything is on the current device. */
#ifndef SCORER_EXAMPLES_H
#define SCORER_EXAMPLES_H

#include "scorer/split.h"

/* Makes text of the columns that the recipe declares to be categories. */
risq_status spell_categories(risq_context *context, const recipe *plan, const risq_frame **events);

/* Sets the labels and weights of `all`, and checks them. */
risq_status label_events(risq_context *context, const recipe *plan, const risq_frame *events,
                         risq_examples *all, targets_view *view);

/* `all` may have no features. */
risq_status take_examples(risq_context *context, const risq_examples *all, selection chosen,
                          risq_examples *taken);

/* The `rows` of risq_scorer_examples, for the chosen ones, which are `taken`. */
risq_status describe_rows(risq_context *context, const risq_examples *taken, selection chosen,
                          const risq_column *scores, const risq_frame **rows);

/* Makes text of the whole numbers that scoring leaves for the model to match with its categories.
 */
risq_status spell_features(risq_context *context, const risq_model *model,
                           const risq_frame **features);

#endif
