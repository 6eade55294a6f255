/* Outcomes that have not been reported yet. Results are on the current device, as is any input. */
#ifndef SCORER_OUTCOMES_H
#define SCORER_OUTCOMES_H

#include "scorer/recipe.h"

/* Refuses a default that does not suit its column's type, as scoring would. */
risq_status check_defaults(risq_context *context, const recipe *plan, const risq_frame *events);

/* Whether scoring these events could fill in anything. */
bool defaults_would_apply(const recipe *plan, const risq_frame *events);

/* NULL if the column has none. */
const risq_outcome_default *find_default(const recipe *plan, const char *name);

/* Replaces the column's nulls by its default, if it has one. */
risq_status apply_default(risq_context *context, const recipe *plan, const char *name,
                          const risq_column **column);

#endif
