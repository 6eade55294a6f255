/* Scorecards as a kind of model: their options, fitting and loading. */
#include <stdio.h>

#include "linear/logistic.h"
#include "model/scorecard.h"

static const risq_option scorecard_options[] = {
    REAL_OPTION(risq_scorecard_options, base_score, 600, -1e9, 1e9),
    REAL_OPTION(risq_scorecard_options, base_odds, 50, 1e-9, 1e9),
    REAL_OPTION(risq_scorecard_options, pdo, 20, 1e-3, 1e9),
    FLAG_OPTION(risq_scorecard_options, whole_points, 0),
    WOE_OPTIONS(risq_scorecard_options),
    REAL_OPTION(risq_scorecard_options, C, 1, 0, INFINITY),
    REAL_OPTION(risq_scorecard_options, l1_ratio, 0, 0, 1),
    REAL_OPTION(risq_scorecard_options, tol, 1e-4, 0, DBL_MAX),
    INTEGER_OPTION(risq_scorecard_options, max_iter, 100, 0, INT32_MAX),
};

static const risq_option_table table = {sizeof(risq_scorecard_options), COUNT_OF(scorecard_options),
                                        scorecard_options};

void risq_scorecard_defaults(risq_scorecard_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static label_rule labels(const void *options)
{
    (void)options;
    return LABELS_BINARY;
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    enum { WITH_REGRESSION = 3 };
    (void)options;
    return WITH_REGRESSION * woe_fit_seconds(rows, width);
}

/* The rows that have weight, with their weights of evidence for features. */
static risq_status encode_set(risq_context *context, const risq_scorecard_options *options,
                              const training_set *set, const woe_bins **bins, training_set *encoded)
{
    const risq_woe_options binning = {.size = sizeof binning,
                                      .max_bins = options->max_bins,
                                      .min_bin_size = options->min_bin_size,
                                      .min_category_size = options->min_category_size,
                                      .monotone = options->monotone,
                                      .smoothing = options->smoothing};
    binned_rows binned;
    int32_t *no_categories;
    TRY(fit_woe(context, &binning, set, &binned, bins));
    TRY(HOST_SCRATCH(context, no_categories, (*bins)->width));
    *encoded = (training_set){
        .category_counts = no_categories, .labels = set->labels, .weights = set->weights};
    if (binned.rows) {
        TRY(column_take(context, set->labels, binned.rows, binned.page.rows, &encoded->labels));
        TRY(column_take(context, set->weights, binned.rows, binned.page.rows, &encoded->weights));
    }
    return encode_woe(context, *bins, &binned, &encoded->features);
}

static risq_status regress(risq_context *context, const risq_scorecard_options *options,
                           const training_set *encoded, scorecard *card)
{
    risq_logistic_options solving;
    const linear_model *fitted;
    int32_t width = card->bins->width;
    risq_logistic_defaults(&solving, sizeof solving);
    solving.C = options->C;
    solving.l1_ratio = options->l1_ratio;
    solving.tol = options->tol;
    solving.max_iter = options->max_iter;
    TRY(fit_logistic(context, &solving, encoded, &fitted));
    memcpy(card->coefficients, fitted->coefficients, (size_t)width * sizeof(double));
    card->coefficients[width] = fitted->intercepts[0];
    card->iterations = fitted->iterations[0];
    return RISQ_OK;
}

static void allot_points(const risq_scorecard_options *options, scorecard *card)
{
    const woe_bins *bins = card->bins;
    points_scale scale = card->scale;
    card->points[0] = scale.even_score - scale.per_log_odds * card->coefficients[bins->width];
    for (int32_t feature = 0; feature < bins->width; feature++)
        for (int32_t bin = bins->first_bins[feature]; bin < bins->first_bins[feature + 1]; bin++)
            card->points[1 + bin] =
                -scale.per_log_odds * card->coefficients[feature] * bins->evidence[bin];
    for (int32_t i = 0; i <= bins->count; i++) /* adding 0 leaves no -0 to be printed */
        card->points[i] = (options->whole_points ? round(card->points[i]) : card->points[i]) + 0.0;
}

static void warn_of_wrong_signs(risq_context *context, const scorecard *card,
                                const char *const *names)
{
    enum { MOST_NAMED = 8, NAME_SIZE = 100 };
    char list[MOST_NAMED * (NAME_SIZE + 4) + 32] = "";
    int count = 0, used = 0;
    for (int32_t feature = 0; feature < card->bins->width; feature++) {
        if (card->coefficients[feature] <= 0 || card->information_values[feature] == 0)
            continue;
        if (count < MOST_NAMED)
            used +=
                sprintf(list + used, "%s\"%.*s\"", count ? ", " : "", NAME_SIZE, names[feature]);
        count++;
    }
    if (count > MOST_NAMED)
        sprintf(list + used, " and %d more", count - MOST_NAMED);
    if (count)
        warn(context,
             "the scorecard's coefficient has the wrong sign for %s: riskier bins get more points. "
             "Such a feature mostly repeats others, so leave it out.",
             list);
}

static risq_status fit(risq_context *context, const void *options, const training_set *set,
                       const void **fitted)
{
    const woe_bins *bins;
    training_set encoded;
    scorecard *card;
    TRY(encode_set(context, options, set, &bins, &encoded));
    TRY(scorecard_create(context, options, bins, &card));
    TRY(regress(context, options, &encoded, card));
    allot_points(options, card);
    scorecard_seal(card);
    warn_of_wrong_signs(context, card, set->features->names);
    *fitted = card;
    return RISQ_OK;
}

static risq_status get(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted)
{
    const woe_bins *bins;
    scorecard *card;
    TRY(woe_get(context, fields, width, &bins));
    TRY(scorecard_create(context, options, bins, &card));
    TRY(get_finite_reals(context, fields, "coefficients", card->coefficients, width + 1));
    TRY(get_finite_reals(context, fields, "points", card->points, bins->count + 1));
    TRY(archive_get_one(context, fields, "iterations", ARCHIVE_INT64, &card->iterations));
    scorecard_seal(card);
    *fitted = card;
    return RISQ_OK;
}

const model_kind scorecard_kind = {
    .name = "scorecard",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT32,
    .labels = labels,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &scorecard_methods,
};
