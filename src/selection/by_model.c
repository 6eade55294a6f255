/* The selectors that go by a model's importances. */
#include "core/container.h"
#include "model/calibration.h"
#include "model/trees.h"
#include "selection/importances.h"
#include "selection/selector.h"

/* `power` is that of the norm over a linear model's coefficients for one feature. */
static risq_status weigh_features(risq_context *context, const selecting *work,
                                  const risq_model *model, int power, double *values)
{
    _Static_assert(RISQ_WEIGH_BY_IMPURITY - RISQ_WEIGH_BY_WEIGHT == RISQ_IMPORTANCE_IMPURITY,
                   "the two lists run in step");
    int64_t weighing = work->options->importance;
    if (weighing != RISQ_WEIGH_AS_USUAL)
        return tree_importances(context, model, (risq_importance)(weighing - RISQ_WEIGH_BY_WEIGHT),
                                true, values);
    if (!has_raw_coefficients(model))
        return model_importances(context, model, values);
    coefficient_sizes(model, power, values);
    return RISQ_OK;
}

static risq_status keep_model(risq_context *context, const risq_model *model, column_choice *choice)
{
    const archive *stored;
    risq_bytes *bytes;
    TRY(model_to_archive(context, model, &stored));
    TRY(container_wrap(context, stored, &bytes));
    return choice_set_model(context, choice, bytes->data, bytes->size);
}

static double threshold_for(const selecting *work, const risq_model *model,
                            const ranked_item *sorted)
{
    static const double NEARLY_ZERO = 1e-5;
    int64_t unit = work->options->unit, width = model->width;
    const double *scores = work->choice->scores;
    double size = 0;
    if (unit == RISQ_THRESHOLD_ONE)
        size = 1;
    else if (unit == RISQ_THRESHOLD_USUAL && has_only_l1_penalty(model))
        size = NEARLY_ZERO;
    else if (unit == RISQ_THRESHOLD_MEDIAN)
        size = (scores[sorted[width / 2].item] + scores[sorted[(width - 1) / 2].item]) / 2;
    else
        for (int64_t i = 0; i < width; i++) /* a running mean, which is exact for equal ones */
            size += (scores[sorted[i].item] - size) / (double)(i + 1);
    return work->options->threshold * size;
}

static risq_status from_model(risq_context *context, const risq_selector_options *options,
                              const risq_model *model, risq_transformer **selector)
{
    REQUIRE(context, model);
    TRY(require_one_member(context, model, "importances"));
    selecting work;
    ranked_item *sorted;
    TRY(selector_begin(context, options, RISQ_SELECT_FROM_MODEL, RISQ_SELECT_FROM_MODEL,
                       model->names, model->width, &work));
    column_choice *choice = work.choice;
    TRY(weigh_features(context, &work, model, 1, choice->scores));
    TRY(sort_scores(context, choice->scores, model->width, HIGHEST_FIRST, &sorted));
    choice->threshold = threshold_for(&work, model, sorted);
    int64_t most = count_to_keep(context, &work);
    for (int64_t i = 0; i < most && choice->scores[sorted[i].item] >= choice->threshold; i++)
        choice->ranks[sorted[i].item] = KEPT;
    TRY(keep_model(context, model, choice));
    return selector_hand_over(context, &work, selector);
}

risq_status risq_selector_from_model(risq_context *context, const risq_selector_options *options,
                                     const risq_model *model, risq_transformer **selector)
{
    return PUBLIC_CALL(context, from_model(context, options, model, selector));
}

typedef struct elimination {
    selecting work;
    const model_kind *kind;
    const void *model_options;
    risq_examples examples; /* of all the features, on the current device */
} elimination;

static risq_status move_examples(risq_context *context, risq_examples *examples)
{
    risq_device device = context->device;
    examples->bins = NULL; /* they are of all the features */
    if (examples->labels)
        TRY(column_move(context, examples->labels, device, &examples->labels));
    if (examples->weights)
        TRY(column_move(context, examples->weights, device, &examples->weights));
    if (examples->base_margin)
        TRY(frame_move(context, examples->base_margin, device, &examples->base_margin));
    return frame_move(context, examples->features, device, &examples->features);
}

static risq_status fit_kept(risq_context *context, const elimination *state,
                            const risq_model **model)
{
    risq_examples examples = state->examples;
    TRY(take_kept(context, state->work.choice, examples.features, &examples.features));
    return model_fit(context, state->kind, state->model_options, &examples, model);
}

/* A dropped feature's score stays as it was in its last model. Those of the kept ones are listed
 * from the lowest, by their places among all features. */
static risq_status score_kept(risq_context *context, const elimination *state,
                              const risq_model *model, ranked_item **sorted)
{
    column_choice *choice = state->work.choice;
    double *values;
    int32_t *places;
    TRY(HOST_SCRATCH(context, values, model->width));
    TRY(HOST_SCRATCH(context, places, model->width));
    TRY(weigh_features(context, &state->work, model, 2, values));
    for (int32_t i = 0, kept = 0; i < choice->width; i++) {
        if (choice->ranks[i] == KEPT) {
            choice->scores[i] = values[kept];
            places[kept++] = i;
        }
    }
    TRY(sort_scores(context, values, model->width, LOWEST_FIRST, sorted));
    for (int64_t i = 0; i < model->width; i++)
        (*sorted)[i].item = places[(*sorted)[i].item];
    return RISQ_OK;
}

/* With a `count` of 0 it is the last round, whose model the selector keeps. */
static risq_status drop_least(risq_context *context, const elimination *state, int64_t count)
{
    column_choice *choice = state->work.choice;
    scope_mark mark = scope_open(context);
    const risq_model *model;
    ranked_item *sorted;
    TRY(fit_kept(context, state, &model));
    TRY(score_kept(context, state, model, &sorted));
    if (count == 0)
        TRY(keep_model(context, model, choice));
    for (int32_t i = 0; count > 0 && i < choice->width; i++)
        choice->ranks[i] += choice->ranks[i] != KEPT;
    for (int64_t i = 0; i < count; i++)
        choice->ranks[sorted[i].item] = DROPPED;
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status run_rounds(risq_context *context, const elimination *state)
{
    const risq_selector_options *options = state->work.options;
    int32_t width = state->work.choice->width;
    if (options->count == 0 || (options->count < 0 && options->share == 0))
        return FAIL(context, RISQ_INVALID,
                    "the features to select must be 1 or more, or a share above 0 and at most 1");
    int64_t wanted = options->count < 0 ? MAX((int64_t)(width * options->share), 1)
                                        : count_to_keep(context, &state->work);
    double step = options->step < 1 ? MAX(options->step * width, 1) : MIN(options->step, width);
    for (int32_t i = 0; i < width; i++)
        state->work.choice->ranks[i] = KEPT;
    for (int64_t left = width, count = 1; count > 0; left -= count) {
        count = MIN((int64_t)step, left - wanted);
        TRY(report_progress(context, "eliminating", width - left, width - wanted));
        TRY(drop_least(context, state, count));
    }
    return RISQ_OK;
}

static risq_status eliminate(risq_context *context, const risq_selector_options *options,
                             const char *kind, const void *model_options,
                             const risq_examples *examples, risq_transformer **selector)
{
    REQUIRE(context, kind);
    elimination state = {.model_options = model_options};
    TRY(find_model_kind(context, kind, &state.kind));
    TRY(read_examples(context, examples, &state.examples));
    const risq_frame *features = state.examples.features;
    TRY(require_dense(context, features));
    TRY(selector_begin(context, options, RISQ_SELECT_RECURSIVE, RISQ_SELECT_RECURSIVE,
                       features->names, features->width, &state.work));
    if (context->options.workers)
        return FAIL(context, RISQ_INVALID, "features cannot be selected across workers");
    TRY(place_fit(context, state.kind, examples, &state.model_options));
    TRY(move_examples(context, &state.examples));
    TRY(run_rounds(context, &state));
    return selector_hand_over(context, &state.work, selector);
}

risq_status risq_selector_eliminate(risq_context *context, const risq_selector_options *options,
                                    const char *kind, const void *model_options,
                                    const risq_examples *examples, risq_transformer **selector)
{
    return PUBLIC_CALL(context,
                       eliminate(context, options, kind, model_options, examples, selector));
}
