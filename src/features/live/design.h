/* Laying out the fields that a set of features reads. */
#ifndef FEATURES_LIVE_DESIGN_H
#define FEATURES_LIVE_DESIGN_H

#include "features/live/evaluator.h"

/* Gives a design that has its categories the rest, in the scope. `inputs` are as for
 * engine_create. */
risq_status complete_design(risq_context *context, const risq_features *written,
                            const live_field *const *inputs, const char *id, live_design *design);

#endif
