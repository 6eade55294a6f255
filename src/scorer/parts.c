/* What a fitted scorer's model sees of a part of some events, for judging it. */
#include "scorer/examples.h"

#include "metrics/targets.h"
#include "scorer/predict.h"

/* For each row's label, weight and place in the split. */
enum { SPLIT_BYTES = 96 };

/* `name` may be NULL. */
static risq_status pick(risq_context *context, const risq_frame *events, const char *name,
                        risq_frame *picked)
{
    const risq_column *column;
    if (!name || frame_find(picked, name))
        return RISQ_OK;
    TRY(frame_require(context, events, name, &column));
    TRY(column_move(context, column, context->device, &column));
    return frame_add(context, picked, name, column);
}

/* `single` may be NULL. */
static risq_status pick_inputs_of(risq_context *context, const risq_frame *events,
                                  const risq_features *single, risq_frame *picked)
{
    for (int64_t i = 0; single && i < single->input_count; i++)
        TRY(pick(context, events, single->inputs[i].name, picked));
    return RISQ_OK;
}

static bool has_inputs_of(const risq_frame *events, const risq_features *single)
{
    for (int64_t i = 0; i < single->input_count; i++)
        if (!frame_find(events, single->inputs[i].name))
            return false;
    return true;
}

/* New events may have no labels yet, and no weights. */
static risq_status choose_all(risq_context *context, const recipe *plan, const risq_frame *events,
                              risq_examples *all, selection *chosen)
{
    const char *weight = plan->options.weight;
    chosen->count = events->rows;
    TRY(SCRATCH(context, chosen->rows, chosen->count));
    TRY(enumerate_rows(context, chosen->rows, chosen->count));
    if (weight && frame_find(events, weight)) {
        TRY(column_move(context, frame_find(events, weight), context->device, &all->weights));
        TRY(require_numbers(context, all->weights, "weights", events->rows));
    }
    if (!has_inputs_of(events, plan->label)) {
        risq_column *unknown;
        TRY(column_of_nulls(context, events->rows, &unknown));
        all->labels = unknown;
        return RISQ_OK;
    }
    risq_frame *picked;
    TRY(frame_create(context, events->rows, context->device, &picked));
    TRY(pick_inputs_of(context, events, plan->label, picked));
    events = picked;
    TRY(spell_categories(context, plan, &events));
    return compute_single(context, plan->label, events, &all->labels);
}

static risq_status choose_part(risq_context *context, const recipe *plan, const risq_frame *events,
                               risq_split_part part, risq_examples *all, selection *chosen)
{
    risq_frame *picked;
    targets_view view;
    row_split sets;
    TRY(frame_create(context, events->rows, context->device, &picked));
    TRY(pick_inputs_of(context, events, plan->label, picked));
    TRY(pick_inputs_of(context, events, plan->train_where, picked));
    TRY(pick_inputs_of(context, events, plan->test_where, picked));
    TRY(pick(context, events, plan->options.weight, picked));
    TRY(pick(context, events, holds_out(plan) ? plan->options.time : NULL, picked));
    events = picked;
    TRY(spell_categories(context, plan, &events));
    TRY(label_events(context, plan, events, all, &view));
    TRY(split_rows(context, plan, events, &view, &sets));
    *chosen = part == RISQ_PART_TRAIN ? sets.train.chosen : sets.test.chosen;
    return RISQ_OK;
}

static risq_status describe_part(risq_context *context, const risq_model *model,
                                 const risq_examples *all, selection chosen,
                                 const risq_frame **features, const risq_frame **rows)
{
    risq_examples taken;
    const risq_column *scores;
    TRY(take_examples(context, all, chosen, &taken));
    TRY(model_predict(context, model, taken.features, &scores));
    TRY(describe_rows(context, &taken, chosen, scores, rows));
    *features = taken.features;
    return spell_features(context, model, features);
}

static risq_status keep_features(risq_context *context, const scoring_step *step,
                                 const risq_frame *features, const risq_frame **result)
{
    (void)context;
    (void)step;
    *result = features;
    return RISQ_OK;
}

static risq_status examples(risq_context *context, const risq_scorer *scorer, scoring_input input,
                            risq_split_part part, risq_frame **features, risq_frame **rows)
{
    REQUIRE(context, features);
    REQUIRE(context, rows);
    if (part != RISQ_PART_ALL && part != RISQ_PART_TRAIN && part != RISQ_PART_TEST)
        return FAIL(context, RISQ_INVALID, "part must be a risq_split_part, not %d", (int)part);
    risq_examples all = {.size = sizeof all}, taken;
    selection chosen;
    const risq_frame *described;
    TRY(require_fitted(context, scorer));
    scoring_step step = predicting(scorer->model);
    step.run = keep_features;
    step.row_bytes += scorer->model->width * (int64_t)sizeof(double) + SPLIT_BYTES;
    TRY(score_input(context, scorer, &input, &step, &all.features));
    TRY(part == RISQ_PART_ALL
            ? choose_all(context, scorer->plan, input.events, &all, &chosen)
            : choose_part(context, scorer->plan, input.events, part, &all, &chosen));
    TRY(describe_part(context, scorer->model, &all, chosen, &taken.features, &described));
    TRY(frame_move(context, taken.features, input.events->device, &taken.features));
    TRY(frame_move(context, described, input.events->device, &described));
    TRY(hand_over(context, taken.features, features));
    /* The device has finished, so this cannot fail. */
    return hand_over(context, described, rows);
}

risq_status risq_scorer_examples(risq_context *context, const risq_scorer *scorer,
                                 const risq_frame *events, const risq_frame *history,
                                 const risq_source *sources, int64_t source_count,
                                 risq_split_part part, risq_frame **features, risq_frame **rows)
{
    scoring_input input = {events, history, sources, source_count,
                           .as_fitted = part != RISQ_PART_ALL};
    return PUBLIC_CALL(context, examples(context, scorer, input, part, features, rows));
}
