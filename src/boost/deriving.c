#include "boost/deriving.h"

#include "boost/ops.h"

bool derives_pairs(const boosting *b)
{
    const risq_boost_options *options = b->options;
    bool samples_by_gradient =
        options->subsample < 1 && options->sampling_method == RISQ_SAMPLING_GRADIENT_BASED;
    return b->training.page.lean && b->goal.outputs == 1 && b->goal.loss.kind != LOSS_CUSTOM &&
           !fits_quantiles(&b->goal) && !samples_by_gradient;
}

risq_status keep_byte_labels(risq_context *context, boosting *b)
{
    if (b->options->objective != RISQ_OBJECTIVE_LOGISTIC)
        return RISQ_OK;
    TRY(SCRATCH(context, b->byte_labels, b->given.count));
    return RUN(context, boost, narrow_labels, .labels = b->given.wanted.labels,
               .bytes = b->byte_labels, .count = b->given.count);
}

static row_slopes slopes_of(const boosting *b)
{
    return (row_slopes){b->goal.loss, b->given.wanted, b->byte_labels, b->training.margins};
}

risq_status start_derived_round(risq_context *context, const boosting *b)
{
    return RUN(context, boost, advance_margins, .slopes = slopes_of(b), .count = b->given.count,
               .result = b->state->gathered);
}

risq_status derive_run(risq_context *context, const void *state, int64_t first, int64_t rows,
                       gradient_pair *pairs, coarse_pair *coarse)
{
    const boosting *b = state;
    own_rows run = {first, rows};
    TRY(RUN(context, boost, derive_pairs, .slopes = slopes_of(b), .first = first, .pairs = pairs,
            .count = rows));
    return RUN(context, boost, round_gradients, .pairs = pairs, .coarse = coarse, .outputs = 1,
               .parts = b->parts, .own = run, .largest = b->state->gathered, .round = b->state,
               .seed = (uint64_t)b->options->random_state, .share = b->options->subsample,
               .count = draws_over(run));
}
