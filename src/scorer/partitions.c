/* A scorer's steps before and after its features, for a caller that computes those itself. */
#include "scorer/examples.h"
#include "scorer/predict.h"
#include "scorer/reasons.h"
#include "scorer/sources.h"

const risq_features *risq_scorer_features(const risq_scorer *scorer)
{
    return scorer->plan->features;
}

/* Scoring can do without outcomes. */
static risq_status prepare_events(risq_context *context, const risq_scorer *scorer,
                                  const risq_frame **events)
{
    const risq_features *features = scorer->plan->features;
    risq_frame *picked;
    TRY(require_dense(context, *events));
    TRY(frame_create(context, (*events)->rows, (*events)->device, &picked));
    for (int64_t i = 0; features && i < features->input_count; i++) {
        const char *name = features->inputs[i].name;
        const risq_column *column;
        if (scorer->model && !frame_find(*events, name) && find_outcome(scorer->plan, name) >= 0)
            continue;
        TRY(frame_require(context, *events, name, &column));
        TRY(frame_add(context, picked, name, column));
    }
    TRY(frame_move(context, picked, RISQ_HOST, events));
    if (scorer->model)
        return make_log(context, scorer, NULL, *events, false, events);
    return spell_categories(context, scorer->plan, events);
}

static risq_status prepare(risq_context *context, const risq_scorer *scorer, int64_t table,
                           const risq_frame *partition, risq_frame **prepared)
{
    REQUIRE(context, scorer);
    REQUIRE(context, partition);
    if (table < 0 || table > scorer->source_count)
        return FAIL(context, RISQ_INVALID, "table must be from 0 to %lld, not %lld",
                    (long long)scorer->source_count, (long long)table);
    TRY(table == EVENTS_TABLE ? prepare_events(context, scorer, &partition)
                              : prepare_source(context, scorer, table - 1, &partition));
    return hand_over(context, partition, prepared);
}

risq_status risq_scorer_prepare(risq_context *context, const risq_scorer *scorer, int64_t table,
                                const risq_frame *partition, risq_frame **prepared)
{
    return PUBLIC_CALL(context, prepare(context, scorer, table, partition, prepared));
}

/* All of the model's features, on the host. */
static risq_status join_computed(risq_context *context, const risq_scorer *scorer,
                                 const risq_frame *events, const risq_frame *computed,
                                 const risq_frame **joined)
{
    const risq_frame *kept;
    TRY(require_dense(context, events));
    TRY(pick_kept(context, scorer, events, &kept));
    TRY(frame_move(context, kept, RISQ_HOST, &kept));
    if (scorer->plan->features) {
        REQUIRE(context, computed);
        TRY(require_dense(context, computed));
        if (computed->rows != events->rows)
            return FAIL(context, RISQ_INVALID, "there are %lld events, and features for %lld",
                        (long long)events->rows, (long long)computed->rows);
        TRY(frame_move(context, computed, RISQ_HOST, &computed));
    }
    return join_features(context, scorer->plan, scorer->plan->features ? computed : NULL, 0, kept,
                         joined);
}

static risq_status reasons_from(risq_context *context, const risq_scorer *scorer,
                                const risq_frame *events, const risq_frame *computed, int64_t most,
                                risq_frame **result)
{
    scoring_step step;
    const risq_frame *joined, *made;
    TRY(require_fitted(context, scorer));
    REQUIRE(context, events);
    TRY(explaining(context, scorer->model, most, &step));
    TRY(join_computed(context, scorer, events, computed, &joined));
    if (joined->rows == 0) {
        TRY(step.run(context, &step, joined, &made));
        return hand_over(context, made, result);
    }
    TRY(choose_device(context, RISQ_HOST,
                      model_predict_seconds(scorer->model, joined->rows) *
                          (most > 0 ? CONTRIBUTIONS_COST : 1)));
    TRY(score_in_pieces(context, scorer, &(scored_rows){.log = joined, .kept = joined}, &step,
                        &made));
    return hand_over(context, made, result);
}

risq_status risq_scorer_reasons_from(risq_context *context, const risq_scorer *scorer,
                                     const risq_frame *events, const risq_frame *computed,
                                     int64_t most, risq_frame **result)
{
    return PUBLIC_CALL(context, reasons_from(context, scorer, events, computed, most, result));
}
