/* Using a fitted scorecard. */
#include "model/scorecard.h"

#include "frame/call.h"
#include "model/calibration.h"

static const double CELL_SECONDS = 4e-9;

risq_status scorecard_create(risq_context *context, const risq_scorecard_options *options,
                             const woe_bins *bins, scorecard **card)
{
    scorecard *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, bins));
    TRY(OWNED_ARRAY(context, made, made->coefficients, bins->width + 1));
    TRY(OWNED_ARRAY(context, made, made->points, bins->count + 1));
    TRY(OWNED_ARRAY(context, made, made->contributions, bins->count));
    TRY(OWNED_ARRAY(context, made, made->information_values, bins->width));
    made->bins = bins;
    double per_log_odds = options->pdo / (LOG2_HIGH + LOG2_LOW);
    made->scale = (points_scale){options->base_score - per_log_odds * exact_log(options->base_odds),
                                 per_log_odds};
    *card = made;
    return RISQ_OK;
}

void scorecard_seal(scorecard *card)
{
    const woe_bins *bins = card->bins;
    const double *points = card->points + 1;
    double mean_score = card->points[0];
    for (int32_t feature = 0; feature < bins->width; feature++) {
        int32_t first = bins->first_bins[feature], end = bins->first_bins[feature + 1];
        double mean = 0;
        for (int32_t bin = first; bin < end; bin++)
            mean += share_of_bin(bins, bin) * points[bin];
        for (int32_t bin = first; bin < end; bin++)
            card->contributions[bin] = (mean - points[bin]) / card->scale.per_log_odds;
        mean_score += mean;
        card->information_values[feature] = feature_information(bins, feature);
    }
    card->bias = margin_of_score(card->scale, mean_score);
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    return (double)rows * ((const scorecard *)fitted)->bins->width * CELL_SECONDS;
}

static int64_t result_width(const void *fitted, const risq_request *request, int64_t features)
{
    (void)fitted;
    return output_width((risq_output)request->output, 1, features);
}

static risq_status look_up(risq_context *context, const scorecard *card, const risq_frame *features,
                           const double *values, valued_cells *cells)
{
    binned_rows binned;
    TRY(bin_for_woe(context, card->bins, features, &binned));
    return value_cells(context, card->bins, &binned, values, cells);
}

/* A column a feature of the `values` of its bins, and then one of `last`. */
static risq_status itemise(risq_context *context, const scorecard *card, const risq_frame *features,
                           const double *values, double last, double *matrix)
{
    valued_cells cells;
    TRY(look_up(context, card, features, values, &cells));
    return RUN(context, woe, write_cell_values, .cells = cells, .matrix = matrix,
               .width = cells.features + 1, .last = last, .count = features->rows);
}

/* `args` says where the result goes. */
static risq_status add_up(risq_context *context, const scorecard *card, const risq_frame *features,
                          add_up_points_args args)
{
    TRY(look_up(context, card, features, card->points + 1, &args.cells));
    args.base_points = card->points[0];
    args.scale = card->scale;
    args.count = features->rows;
    return RUN_WITH(context, woe, add_up_points, &args);
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    const scorecard *card = fitted;
    if (request->output == RISQ_OUTPUT_LEAVES)
        return FAIL(context, RISQ_INVALID, "a \"scorecard\" model has no trees, and so no leaves");
    if (request->output == RISQ_OUTPUT_CONTRIBUTIONS)
        return itemise(context, card, features, card->contributions, card->bias, result);
    result_writer to = {.wanted = (risq_output)request->output,
                        .link = LINK_LOGISTIC,
                        .outputs = 1,
                        .result = result};
    return add_up(context, card, features, (add_up_points_args){.to = to});
}

static double predict_row(const void *fitted, const double *features)
{
    const scorecard *card = fitted;
    double score = card->points[0];
    for (int32_t feature = 0; feature < card->bins->width; feature++)
        score += card->points[1 + find_woe_bin(card->bins, feature, features[feature])];
    return logistic(margin_of_score(card->scale, score));
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    const scorecard *card = fitted;
    TRY(woe_put(context, card->bins, fields));
    TRY(archive_put(context, fields, "coefficients", ARCHIVE_FLOAT64, card->coefficients,
                    card->bins->width + 1));
    TRY(archive_put(context, fields, "iterations", ARCHIVE_INT64, &card->iterations, 1));
    return archive_put(context, fields, "points", ARCHIVE_FLOAT64, card->points,
                       card->bins->count + 1);
}

const fitted_methods scorecard_methods = {
    .predict_seconds = predict_seconds,
    .result_width = result_width,
    .evaluate = evaluate,
    .predict_row = predict_row,
    .put = put,
};

static const scorecard *card_of(const risq_model *model)
{
    return model->kind == &scorecard_kind && risq_model_members(model) == 1 ? model->fitted : NULL;
}

static risq_status require_card(risq_context *context, const risq_model *model,
                                const scorecard **card)
{
    REQUIRE(context, model);
    TRY(require_one_member(context, model, "points"));
    *card = card_of(model);
    if (!*card)
        return FAIL(context, RISQ_INVALID, "a \"%s\" model has no points", model->kind->name);
    return RISQ_OK;
}

static risq_status tabulate(risq_context *context, const risq_model *model, risq_frame **table)
{
    const scorecard *card;
    risq_frame *made;
    TRY(require_card(context, model, &card));
    TRY(tabulate_woe(context, card->bins, model->schema, card->points, &made));
    return hand_over(context, made, table);
}

risq_status risq_scorecard_table(risq_context *context, const risq_model *model, risq_frame **table)
{
    return PUBLIC_CALL(context, tabulate(context, model, table));
}

static risq_status award(risq_context *context, const risq_model *model, const risq_frame *features,
                         bool by_feature, risq_frame **points)
{
    const scorecard *card;
    const risq_frame *read, *made;
    void *matrix;
    TRY(require_card(context, model, &card));
    REQUIRE(context, features);
    TRY(choose_device(context, features->device, predict_seconds(card, features->rows)));
    TRY(schema_read(context, model->schema, features, &read));
    TRY(frame_of_matrix(context, RISQ_FLOAT64, read->rows, by_feature ? model->width + 1 : 1, &made,
                        &matrix));
    TRY(by_feature ? itemise(context, card, read, card->points + 1, card->points[0], matrix)
                   : add_up(context, card, read, (add_up_points_args){.scores = matrix}));
    return finish_frame_call(context, made, features->device, points);
}

risq_status risq_scorecard_points(risq_context *context, const risq_model *model,
                                  const risq_frame *features, bool by_feature, risq_frame **points)
{
    return PUBLIC_CALL(context, award(context, model, features, by_feature, points));
}

const double *risq_scorecard_coefficients(const risq_model *model, int64_t *count)
{
    *count = card_of(model) ? model->width + 1 : 0;
    return *count ? card_of(model)->coefficients : NULL;
}

const double *risq_scorecard_information_values(const risq_model *model, int64_t *count)
{
    *count = card_of(model) ? model->width : 0;
    return *count ? card_of(model)->information_values : NULL;
}

int64_t risq_scorecard_iterations(const risq_model *model)
{
    return card_of(model) ? card_of(model)->iterations : 0;
}
