/* Transformers from inside. Functions work on the current device, move their inputs there, and
 * leave their results in the scope. */
#ifndef PREP_TRANSFORMER_H
#define PREP_TRANSFORMER_H

#include "prep/kind.h"

/* An unknown name gets the nearest one suggested. */
risq_status find_transformer_kind(risq_context *context, const char *name,
                                  const transformer_kind **kind);

/* NULL if there is no such kind. */
const transformer_kind *transformer_kind_named(const char *name);

/* A transformer with nothing fitted. `options` may be NULL, and `inputs` may be `schema`. */
risq_status transformer_create(risq_context *context, const transformer_kind *kind,
                               const void *options, const feature_schema *schema,
                               const feature_schema *inputs, risq_transformer **transformer);

/* Completes a transformer that is not shared yet. */
risq_status transformer_set_fitted(risq_context *context, risq_transformer *transformer,
                                   const void *fitted);

#endif
