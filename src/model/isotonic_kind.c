/* Isotonic regression as a kind of model. */
#include "metrics/maps.h"
#include "model/calibration.h"

typedef struct isotonic_model {
    object base;
    score_map map;
    int64_t out_of_bounds;
} isotonic_model;

static const char *const beyond_knots[] = {[RISQ_OUT_OF_BOUNDS_NAN] = "nan",
                                           [RISQ_OUT_OF_BOUNDS_CLIP] = "clip",
                                           [RISQ_OUT_OF_BOUNDS_RAISE] = "raise",
                                           NULL};

static const risq_option isotonic_options[] = {
    REAL_OPTION(risq_isotonic_options, y_min, -DBL_MAX, -DBL_MAX, DBL_MAX),
    REAL_OPTION(risq_isotonic_options, y_max, DBL_MAX, -DBL_MAX, DBL_MAX),
    FLAG_OPTION(risq_isotonic_options, increasing, 1),
    CHOICE_OPTION(risq_isotonic_options, out_of_bounds, RISQ_OUT_OF_BOUNDS_NAN, beyond_knots),
};

static const risq_option_table table = {sizeof(risq_isotonic_options), COUNT_OF(isotonic_options),
                                        isotonic_options};

static const value_rule finite_values = {{.least = -DBL_MAX, .most = DBL_MAX}, "X must be finite"};

/* Rough times a row on one core. */
static const double FIT_SECONDS = 2e-7;
static const double PREDICT_SECONDS = 3e-8;

void risq_isotonic_defaults(risq_isotonic_options *options, size_t size)
{
    risq_options_defaults(&table, options, size);
}

static double fit_seconds(const void *options, int64_t rows, int64_t width)
{
    (void)options;
    return (double)rows * (double)width * FIT_SECONDS;
}

static risq_status create(risq_context *context, const risq_isotonic_options *options,
                          int64_t width, isotonic_model **made)
{
    if (width != 1)
        return FAIL(context, RISQ_INVALID, "isotonic regression takes one feature, not %lld",
                    (long long)width);
    TRY(NEW_OBJECT(context, *made));
    (*made)->out_of_bounds = options->out_of_bounds;
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const void *settings, const training_set *set,
                       const void **fitted)
{
    const risq_isotonic_options *options = settings;
    const risq_frame *features = set->features;
    isotonic_model *made;
    targets_view view;
    double largest;
    TRY(create(context, options, features->width, &made));
    if (options->y_min > options->y_max)
        return FAIL(context, RISQ_INVALID, "y_min is above y_max");
    if (features->sparse || set->category_counts[0])
        return FAIL(context, RISQ_INVALID, "isotonic regression needs a dense column of numbers");
    TRY(prepare_targets(context, &(targets){.labels = set->labels, .weights = set->weights},
                        features->rows, &view));
    TRY(check_values(context, &view, features->columns[0], &finite_values, NULL));
    TRY(check_values(context, &view, set->labels, &finite_values, &largest));
    *fitted = made;
    return fit_isotonic(context, &view, features->columns[0], largest,
                        (isotonic_rules){!options->increasing, options->y_min, options->y_max},
                        made, &made->map);
}

static risq_status get(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted)
{
    isotonic_model *made;
    TRY(create(context, options, width, &made));
    TRY(map_get(context, fields, "map", made, &made->map));
    if (made->map.count == 0)
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: it has no knots");
    *fitted = made;
    return RISQ_OK;
}

static risq_status put(risq_context *context, const void *fitted, archive *fields)
{
    return map_put(context, &((const isotonic_model *)fitted)->map, fields, "map");
}

static double predict_seconds(const void *fitted, int64_t rows)
{
    (void)fitted;
    return (double)rows * PREDICT_SECONDS;
}

static risq_status evaluate(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result)
{
    const isotonic_model *model = fitted;
    if (request->output != RISQ_OUTPUT_PREDICTION && request->output != RISQ_OUTPUT_MARGIN)
        return FAIL(context, RISQ_INVALID, "isotonic regression gives only predictions");
    TRY(require_dense(context, features));
    const risq_column *column = features->columns[0];
    score_map map = model->map;
    uint64_t lanes[REDUCTION_LANES];
    TRY(upload_map(context, &map));
    REDUCE(context, lanes, curves, map_values, .map = map, .values = column->view,
           .clips = model->out_of_bounds == RISQ_OUT_OF_BOUNDS_CLIP, .mapped = result,
           .count = features->rows);
    TRY(report_fault(context, column, lanes[0], finite_values.text));
    return report_fault(context, column,
                        model->out_of_bounds == RISQ_OUT_OF_BOUNDS_RAISE ? lanes[1] : 0,
                        "X must be within the range of the fit");
}

static double predict_row(const void *fitted, const double *features)
{
    const isotonic_model *model = fitted;
    double prediction;
    map_values_row(&(map_values_args){model->map,
                                      {.values = features, .stride = 1, .type = RISQ_FLOAT64},
                                      .clips = model->out_of_bounds == RISQ_OUT_OF_BOUNDS_CLIP,
                                      .mapped = &prediction},
                   0, (uint64_t[REDUCTION_LANES]){0});
    return prediction;
}

static const fitted_methods methods = {.predict_seconds = predict_seconds,
                                       .evaluate = evaluate,
                                       .predict_row = predict_row,
                                       .put = put};

const model_kind isotonic_kind = {
    .name = "isotonic",
    .version = 1,
    .options = &table,
    .feature_type = RISQ_FLOAT64,
    .reads_values = true,
    .labels = needs_finite_labels,
    .fit_seconds = fit_seconds,
    .fit = fit,
    .get = get,
    .methods = &methods,
};

const double *risq_isotonic_knots(const risq_model *model, const double **values, int64_t *count)
{
    score_map map = {0};
    if (model->kind == &isotonic_kind)
        map = ((const isotonic_model *)model->fitted)->map;
    *values = map.values;
    *count = map.count;
    return map.knots;
}
