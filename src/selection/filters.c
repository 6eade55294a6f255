/* The selectors that need no model. */
#include "linear/correlation.h"
#include "selection/scores.h"
#include "selection/selector.h"

static risq_status keep_varying(risq_context *context, const selecting *work, int64_t rows)
{
    column_choice *choice = work->choice;
    bool keeps_some = false;
    for (int32_t i = 0; i < choice->width; i++) {
        choice->ranks[i] = choice->scores[i] > choice->threshold ? KEPT : DROPPED;
        keeps_some |= choice->ranks[i] == KEPT;
    }
    if (!keeps_some)
        return FAIL(context, RISQ_INVALID, "No feature in X meets the variance threshold %g%s",
                    choice->threshold, rows == 1 ? " (X contains only one sample)" : "");
    return RISQ_OK;
}

static void keep_informative(column_choice *choice)
{
    for (int32_t i = 0; i < choice->width; i++)
        choice->ranks[i] = choice->scores[i] >= choice->threshold ? KEPT : DROPPED;
}

static risq_status keep_best(risq_context *context, const selecting *work)
{
    column_choice *choice = work->choice;
    ranked_item *sorted;
    TRY(sort_scores(context, choice->scores, choice->width, LOWEST_FIRST, &sorted));
    for (int64_t i = choice->width - count_to_keep(context, work); i < choice->width; i++)
        choice->ranks[sorted[i].item] = KEPT;
    return RISQ_OK;
}

/* As in scikit-learn: all that are above the percentile, and then the first that equal it. */
static risq_status keep_percentile(risq_context *context, const selecting *work)
{
    column_choice *choice = work->choice;
    double percentile = work->options->percentile;
    ranked_item *sorted;
    TRY(sort_scores(context, choice->scores, choice->width, HIGHEST_FIRST, &sorted));
    double level = (100 - percentile) / 100 * (choice->width - 1);
    double below =
        comparable_score(choice->scores[sorted[choice->width - 1 - (int64_t)level].item]);
    int64_t most = (int64_t)(choice->width * percentile / 100);
    for (int64_t i = 0; percentile > 0 && i < choice->width; i++)
        if (comparable_score(choice->scores[sorted[i].item]) > below || i < most)
            choice->ranks[sorted[i].item] = KEPT;
    return RISQ_OK;
}

/* The columns of numbers, and each feature's place among them, or -1. */
static risq_status pick_numbers(risq_context *context, const risq_frame *features,
                                const risq_frame **numbers, int32_t **places)
{
    risq_frame *made;
    TRY(HOST_SCRATCH(context, *places, features->width));
    TRY(frame_create(context, features->rows, features->device, &made));
    for (int64_t i = 0; i < features->width; i++) {
        bool is_number = type_is_number(features->columns[i]->view.type);
        (*places)[i] = is_number ? (int32_t)made->width : -1;
        if (is_number)
            TRY(frame_add(context, made, features->names[i], features->columns[i]));
    }
    *numbers = made;
    return RISQ_OK;
}

static risq_status keep_uncorrelated(risq_context *context, const selecting *work,
                                     const risq_examples *examples)
{
    column_choice *choice = work->choice;
    const risq_frame *numbers;
    training_set set;
    int32_t *places, *kept, kept_count = 0;
    double *matrix;
    ranked_item *sorted;
    TRY(read_labels_and_weights(context, LABELS_NONE, examples, &set));
    TRY(pick_numbers(context, examples->features, &numbers, &places));
    TRY(correlate_columns(context, numbers, set.weights, &matrix));
    TRY(sort_scores(context, choice->scores, choice->width, HIGHEST_FIRST, &sorted));
    TRY(HOST_SCRATCH(context, kept, numbers->width));
    for (int32_t i = 0; i < choice->width; i++) {
        int32_t place = places[sorted[i].item];
        bool is_new = true;
        for (int32_t j = 0; place >= 0 && is_new && j < kept_count; j++)
            is_new = fabs(matrix[place * numbers->width + kept[j]]) <= choice->threshold;
        if (is_new && place >= 0)
            kept[kept_count++] = place;
        choice->ranks[sorted[i].item] = is_new ? KEPT : DROPPED;
    }
    return RISQ_OK;
}

static risq_feature_score score_of(const risq_selector_options *options)
{
    if (options->method == RISQ_SELECT_VARIANCE)
        return RISQ_SCORE_VARIANCE;
    return options->method == RISQ_SELECT_INFORMATION_VALUE ? RISQ_SCORE_INFORMATION_VALUE
                                                            : (risq_feature_score)options->score;
}

/* Chooses the device. Features that are read twice are moved there first. */
static risq_status place(risq_context *context, const risq_selector_options *options,
                         risq_examples *examples)
{
    static const double PRODUCT_SECONDS = 3e-11;
    const risq_frame *features = examples->features;
    if (options->method != RISQ_SELECT_CORRELATION)
        return choose_device(context, features->device,
                             scoring_seconds(score_of(options), features));
    double cells = (double)features->rows * (double)features->width;
    TRY(choose_device(context, features->device,
                      scoring_seconds(score_of(options), features) +
                          cells * (double)features->width * PRODUCT_SECONDS));
    return frame_move(context, features, context->device, &examples->features);
}

static risq_status find_scores(risq_context *context, const selecting *work,
                               const risq_examples *examples, const double *scores,
                               const double *p_values)
{
    column_choice *choice = work->choice;
    risq_feature_score score = score_of(work->options);
    if (score != RISQ_SCORE_GIVEN) {
        if (scores || p_values)
            return FAIL(context, RISQ_INVALID, "scores are only taken with RISQ_SCORE_GIVEN");
        if (work->options->method == RISQ_SELECT_CORRELATION && !examples->labels &&
            score != RISQ_SCORE_VARIANCE)
            return RISQ_OK;
        return score_features(context, score, examples, choice->scores, choice->p_values);
    }
    REQUIRE(context, scores);
    memcpy(choice->scores, scores, (size_t)choice->width * sizeof *scores);
    if (p_values)
        memcpy(choice->p_values, p_values, (size_t)choice->width * sizeof *p_values);
    return RISQ_OK;
}

static risq_status check_threshold(risq_context *context, const selecting *work)
{
    const risq_selector_options *options = work->options;
    if (options->method == RISQ_SELECT_K_BEST || options->method == RISQ_SELECT_PERCENTILE)
        return RISQ_OK;
    bool has_end = options->method == RISQ_SELECT_CORRELATION;
    if (options->threshold < 0 || (has_end && options->threshold > 1))
        return FAIL(context, RISQ_INVALID, "threshold must be %s, not %g",
                    has_end ? "from 0 to 1" : "0 or more", options->threshold);
    work->choice->threshold = options->threshold;
    return RISQ_OK;
}

static risq_status filter(risq_context *context, const selecting *work,
                          const risq_examples *examples)
{
    switch (work->options->method) {
    case RISQ_SELECT_VARIANCE:
        return keep_varying(context, work, examples->features->rows);
    case RISQ_SELECT_K_BEST:
        return keep_best(context, work);
    case RISQ_SELECT_PERCENTILE:
        return keep_percentile(context, work);
    case RISQ_SELECT_INFORMATION_VALUE:
        keep_informative(work->choice);
        return RISQ_OK;
    default:
        return keep_uncorrelated(context, work, examples);
    }
}

static risq_status fit(risq_context *context, const risq_selector_options *options,
                       const risq_examples *examples, const double *scores, const double *p_values,
                       risq_transformer **selector)
{
    risq_examples given;
    selecting work;
    TRY(read_examples(context, examples, &given));
    TRY(require_dense(context, given.features));
    TRY(selector_begin(context, options, RISQ_SELECT_VARIANCE, RISQ_SELECT_CORRELATION,
                       given.features->names, given.features->width, &work));
    TRY(check_threshold(context, &work));
    TRY(place(context, work.options, &given));
    TRY(find_scores(context, &work, &given, scores, p_values));
    TRY(filter(context, &work, &given));
    return selector_hand_over(context, &work, selector);
}

risq_status risq_selector_fit(risq_context *context, const risq_selector_options *options,
                              const risq_examples *examples, const double *scores,
                              const double *p_values, risq_transformer **selector)
{
    return PUBLIC_CALL(context, fit(context, options, examples, scores, p_values, selector));
}
