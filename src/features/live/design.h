/* Laying out the fields that a set of features reads. */
#ifndef FEATURES_LIVE_DESIGN_H
#define FEATURES_LIVE_DESIGN_H

#include "features/live/evaluator.h"

/* Gives a design that has its features its fields and its quoted texts, in the scope. `inputs` are
 * as for engine_create. */
risq_status complete_design(risq_context *context, const live_field *inputs, const char *id,
                            live_design *design);

#endif
