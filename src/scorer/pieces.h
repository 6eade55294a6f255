/* What a scorer's model reads, a piece at a time, for events on the host that no device could hold.
 */
#ifndef SCORER_PIECES_H
#define SCORER_PIECES_H

#include "features/sweep.h"
#include "scorer/scorer.h"

typedef struct model_sweep {
    const recipe *plan;
    const sweep *computed;
    const risq_frame *kept; /* the events' kept columns, on the host */
    int64_t first;          /* rows of the log before the events, which are history */
} model_sweep;

/* As sweep_create, for the recipe's features over a `log` that ends with the rows of `kept`. */
risq_status model_sweep_create(risq_context *context, const recipe *plan, const risq_frame *log,
                               const risq_frame *kept, const risq_source *sources,
                               int64_t source_count, sweep_reserve reserve, model_sweep *created);

/* As sweep_features, with the model's features and without the history. Rows keep their numbers in
 * the log. */
risq_status sweep_model_features(risq_context *context, const model_sweep *pieces,
                                 sweep_visitor *visitor, void *state);

/* What predicting allocates for a row of this many features. */
int64_t scoring_row_bytes(int64_t width);

/* The prediction for each event, of which there is at least one, on the host. */
risq_status score_sweep(risq_context *context, const model_sweep *pieces, const risq_model *model,
                        const risq_column **scores);

#endif
