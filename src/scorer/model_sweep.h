/* What a scorer's model reads, a piece at a time, for events on the host that no device could hold.
 */
#ifndef SCORER_MODEL_SWEEP_H
#define SCORER_MODEL_SWEEP_H

#include "features/sweep.h"
#include "scorer/scorer.h"

typedef struct model_sweep {
    const recipe *plan;
    const sweep *computed;
    const risq_frame *kept; /* the events' kept columns, on the host */
    int64_t first;          /* rows of the log before the events, which are history */
} model_sweep;

/* As sweep_create, over a `log` that ends with the rows of `kept`. `features` are the recipe's, or
 * NULL if they are among `kept` already. */
risq_status model_sweep_create(risq_context *context, const recipe *plan,
                               const risq_features *features, const risq_frame *log,
                               const risq_frame *kept, const risq_source *sources,
                               int64_t source_count, sweep_reserve reserve, model_sweep *created);

/* As sweep_features, with the model's features and without the history. Rows keep their numbers in
 * the log. */
risq_status sweep_model_features(risq_context *context, const model_sweep *pieces,
                                 sweep_visitor *visitor, void *state);

#endif
