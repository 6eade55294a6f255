/* Events as examples. Everything is on the current device. */
#ifndef SCORER_EXAMPLES_H
#define SCORER_EXAMPLES_H

#include "scorer/split.h"

/* Makes text of the columns that the recipe declares to be categories. */
risq_status spell_categories(risq_context *context, const recipe *plan, const risq_frame **events);

/* Sets the labels and weights of `all`, and checks them. */
risq_status label_events(risq_context *context, const recipe *plan, const risq_frame *events,
                         risq_examples *all, targets_view *view);

risq_status take_examples(risq_context *context, const risq_examples *all, selection chosen,
                          risq_examples *taken);

/* The two frames of risq_scorer_examples, for the chosen rows of `all`. */
risq_status describe_part(risq_context *context, const risq_model *model, const risq_examples *all,
                          selection chosen, const risq_frame **features, const risq_frame **rows);

#endif
