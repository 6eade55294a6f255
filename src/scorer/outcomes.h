/* Outcomes that have not been reported yet. Results are on the current device, as is any input. */
#ifndef SCORER_OUTCOMES_H
#define SCORER_OUTCOMES_H

#include "scorer/recipe.h"

/* Stands in for an outcome column that is absent. */
risq_status null_column(risq_context *context, risq_type type, int64_t rows,
                        const risq_column **column);

/* Replaces the column's nulls by its default, if it has one. */
risq_status apply_default(risq_context *context, const recipe *plan, const char *name,
                          const risq_column **column);

#endif
