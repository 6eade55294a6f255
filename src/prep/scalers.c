/* The two scalers. Each keeps three numbers for a feature, from which its map follows. */
#include <float.h>

#include "core/workers.h"
#include "prep/cells.h"
#include "prep/kind.h"
#include "prep/statistics.h"
#include "risq/preprocessing.h"

/* A standard scaler's are the mean, the variance and the weight. A min-max scaler's are the least
 * value, the greatest and the rows. The first two are NaN for a feature that had no values. */
enum { FIRST, SECOND, SEEN, SCALER_FIELDS };

typedef struct fitted_scaler {
    object base;
    double *fields[SCALER_FIELDS];
} fitted_scaler;

static const char *const standard_fields[] = {"mean", "variance", "weight"};
static const char *const min_max_fields[] = {"min", "max", "rows"};

static const risq_option standard_options[] = {
    FLAG_OPTION(risq_standard_scaler_options, with_mean, 1),
    FLAG_OPTION(risq_standard_scaler_options, with_std, 1),
};

static const risq_option min_max_options[] = {
    REAL_OPTION(risq_min_max_scaler_options, least, 0, -DBL_MAX, DBL_MAX),
    REAL_OPTION(risq_min_max_scaler_options, most, 1, -DBL_MAX, DBL_MAX),
    FLAG_OPTION(risq_min_max_scaler_options, clip, 0),
};

static const risq_option_table standard_table = {sizeof(risq_standard_scaler_options),
                                                 COUNT_OF(standard_options), standard_options};
static const risq_option_table min_max_table = {sizeof(risq_min_max_scaler_options),
                                                COUNT_OF(min_max_options), min_max_options};

void risq_standard_scaler_defaults(risq_standard_scaler_options *options, size_t size)
{
    risq_options_defaults(&standard_table, options, size);
}

void risq_min_max_scaler_defaults(risq_min_max_scaler_options *options, size_t size)
{
    risq_options_defaults(&min_max_table, options, size);
}

static bool is_standard(const risq_transformer *scaler)
{
    return scaler->kind == &standard_scaler_kind;
}

static const char *field_name(const risq_transformer *scaler, int field)
{
    return (is_standard(scaler) ? standard_fields : min_max_fields)[field];
}

static risq_status create(risq_context *context, int64_t width, fitted_scaler **scaler)
{
    TRY(NEW_OBJECT(context, *scaler));
    for (int field = 0; field < SCALER_FIELDS; field++)
        TRY(OWNED_ARRAY(context, *scaler, (*scaler)->fields[field], width));
    return RISQ_OK;
}

static risq_status fit(risq_context *context, const risq_transformer *scaler,
                       const transformer_lesson *lesson, const void **fitted)
{
    const risq_min_max_scaler_options *range = scaler->options;
    bool standard = is_standard(scaler);
    if (!standard && range->least >= range->most)
        return FAIL(context, RISQ_INVALID,
                    "Minimum of desired feature range must be smaller than maximum. Got (%g, %g).",
                    range->least, range->most);
    column_statistics *columns;
    fitted_scaler *made;
    worker_share share;
    TRY(find_share(context, lesson->set.features->rows, &share));
    TRY(measure_columns(context, lesson->set.features, lesson->set.weights,
                        standard ? UP_TO_VARIANCE : UP_TO_FINITE_RANGE, &columns));
    TRY(create(context, scaler->schema->width, &made));
    for (int64_t i = 0; i < scaler->schema->width; i++) {
        made->fields[FIRST][i] = standard ? columns[i].mean : columns[i].least;
        made->fields[SECOND][i] = standard ? columns[i].variance : columns[i].most;
        made->fields[SEEN][i] = standard ? columns[i].weight : (double)share.total;
    }
    *fitted = made;
    return RISQ_OK;
}

/* The deviation or the range, but 1 if that is no more than the rounding of the values. */
static double divisor_of(const risq_transformer *scaler, int64_t feature)
{
    const fitted_scaler *fitted = scaler->fitted;
    double first = fitted->fields[FIRST][feature], second = fitted->fields[SECOND][feature];
    double spread = is_standard(scaler) ? sqrt(second) : second - first;
    return spread <= 4 * DBL_EPSILON * fabs(first) ? 1 : spread;
}

static rescale_cells_rule forward_rule(const risq_transformer *scaler, int64_t feature)
{
    double first = ((const fitted_scaler *)scaler->fitted)->fields[FIRST][feature];
    rescale_cells_rule rule = {first, divisor_of(scaler, feature), 1, 0, -INFINITY, INFINITY};
    if (is_standard(scaler)) {
        const risq_standard_scaler_options *options = scaler->options;
        rule.from = options->with_mean ? rule.from : 0;
        rule.divisor = options->with_std ? rule.divisor : 1;
        return rule;
    }
    const risq_min_max_scaler_options *options = scaler->options;
    rule.factor = options->most - options->least;
    rule.to = options->least;
    if (options->clip) {
        rule.least = options->least;
        rule.most = options->most;
    }
    return rule;
}

static rescale_cells_rule backward_rule(const risq_transformer *scaler, int64_t feature)
{
    rescale_cells_rule rule = forward_rule(scaler, feature);
    return (rescale_cells_rule){rule.to, rule.factor, rule.divisor, rule.from, -INFINITY, INFINITY};
}

static risq_status rescale(risq_context *context, const risq_transformer *scaler,
                           rescale_cells_rule (*rule_of)(const risq_transformer *, int64_t),
                           const risq_frame *given, const risq_frame **result)
{
    cell_work work;
    rescale_cells_rule *rules;
    TRY(begin_cells(context, given->rows, is_row_major(given), given->width, &work));
    TRY(HOST_SCRATCH(context, rules, given->width));
    for (int64_t i = 0; i < given->width; i++) {
        add_cells(&work, given->columns[i], real_type_for(given->columns[i]));
        rules[i] = rule_of(scaler, i);
    }
    RUN_CELLS(context, &work, rescale_cells, rules);
    return frame_of_cells(context, &work, result);
}

static risq_status transform(risq_context *context, const risq_transformer *scaler,
                             const risq_frame *given, const risq_frame **result)
{
    return rescale(context, scaler, forward_rule, given, result);
}

static risq_status invert(risq_context *context, const risq_transformer *scaler,
                          const risq_frame *given, const risq_frame **result)
{
    return rescale(context, scaler, backward_rule, given, result);
}

static risq_status read_statistics(risq_context *context, const risq_transformer *scaler,
                                   int64_t feature, risq_frame **table)
{
    (void)feature;
    const fitted_scaler *fitted = scaler->fitted;
    int64_t width = scaler->schema->width;
    double *scales, *offsets, *ranges;
    for (int field = 0; field < SCALER_FIELDS; field++)
        TRY(attribute_add_values(context, table, field_name(scaler, field), RISQ_FLOAT64,
                                 fitted->fields[field], width));
    TRY(HOST_SCRATCH(context, scales, width));
    TRY(HOST_SCRATCH(context, offsets, width));
    TRY(HOST_SCRATCH(context, ranges, width));
    for (int64_t i = 0; i < width; i++) {
        rescale_cells_rule rule = forward_rule(scaler, i);
        scales[i] = is_standard(scaler) ? divisor_of(scaler, i) : rule.factor / rule.divisor;
        offsets[i] = rule.to - rule.from * scales[i];
        ranges[i] = fitted->fields[SECOND][i] - fitted->fields[FIRST][i];
    }
    TRY(attribute_add_values(context, table, "scale", RISQ_FLOAT64, scales, width));
    if (is_standard(scaler))
        return RISQ_OK;
    TRY(attribute_add_values(context, table, "offset", RISQ_FLOAT64, offsets, width));
    return attribute_add_values(context, table, "range", RISQ_FLOAT64, ranges, width);
}

static risq_status put(risq_context *context, const risq_transformer *scaler, archive *fields)
{
    const fitted_scaler *fitted = scaler->fitted;
    for (int field = 0; field < SCALER_FIELDS; field++)
        TRY(archive_put(context, fields, field_name(scaler, field), ARCHIVE_FLOAT64,
                        fitted->fields[field], scaler->schema->width));
    return RISQ_OK;
}

static risq_status get(risq_context *context, const risq_transformer *scaler, const archive *fields,
                       const void **fitted)
{
    int64_t width = scaler->schema->width;
    fitted_scaler *made;
    TRY(NEW_OBJECT(context, made));
    for (int field = 0; field < SCALER_FIELDS; field++)
        TRY(archive_get(context, fields, field_name(scaler, field), ARCHIVE_FLOAT64,
                        &made->fields[field], &width));
    *fitted = made;
    return adopt(context, made, fields);
}

static const transformer_attribute attributes[] = {{"statistics", false, read_statistics}, {0}};

const transformer_kind standard_scaler_kind = {
    .name = "standard_scaler",
    .version = 1,
    .options = &standard_table,
    .features = FEATURES_NUMBERS,
    .takes_weights = true,
    .spreads = true,
    .cell_seconds = 4e-9,
    .fit = fit,
    .transform = transform,
    .invert = invert,
    .attributes = attributes,
    .put = put,
    .get = get,
};

const transformer_kind min_max_scaler_kind = {
    .name = "min_max_scaler",
    .version = 1,
    .options = &min_max_table,
    .features = FEATURES_NUMBERS,
    .spreads = true,
    .cell_seconds = 2e-9,
    .fit = fit,
    .transform = transform,
    .invert = invert,
    .attributes = attributes,
    .put = put,
    .get = get,
};
