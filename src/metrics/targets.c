#include "metrics/targets.h"

#include "core/numbers.h"

#include <stdio.h>

#include "core/workers.h"

const value_rule binary_labels = {{0, 1, .are_whole = true}, "labels must be 0 or 1"};
const value_rule share_labels = {{.least = 0, .most = 1}, "labels must be from 0 to 1"};
const value_rule count_labels = {{.least = 0, .most = DBL_MAX}, "labels must not be negative"};
const value_rule positive_labels = {{0, DBL_MAX, .excludes_zero = true}, "labels must be above 0"};

risq_status require_numbers(risq_context *context, const risq_column *column, const char *noun,
                            int64_t rows)
{
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID, "%s must be numbers, not %s", noun,
                    type_name(column->view.type));
    if (column->rows != rows)
        return FAIL(context, RISQ_INVALID, "there are %lld %s for %lld rows",
                    (long long)column->rows, noun, (long long)rows);
    return RISQ_OK;
}

/* `rule_if_missing` is the one that a null or NaN breaks. */
static risq_status report_row(risq_context *context, const risq_column *column, uint64_t lane,
                              const char *rule, const char *rule_if_missing)
{
    if (lane == 0)
        return RISQ_OK;
    long long row = first_faulty_row(lane);
    TRY(column_slice(context, column, row, 1, &column));
    TRY(column_move(context, column, RISQ_HOST, &column));
    double value = view_real(&column->view, 0);
    if (is_nan(value))
        return FAIL_AT_ROW(context, row, "%s, but row {row} is null or NaN", rule_if_missing);
    return FAIL_AT_ROW(context, row, "%s, but row {row} has %.15g", rule, value);
}

risq_status report_fault(risq_context *context, const risq_column *column, uint64_t lane,
                         const char *rule)
{
    return report_row(context, column, lane, rule, rule);
}

risq_status check_values(risq_context *context, const targets_view *view, const risq_column *column,
                         const value_rule *rule, double *largest)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, metrics, examine_values, .targets = *view, .values = column->view,
           .allowed = rule->allowed, .count = column->rows);
    TRY(report_fault(context, column, lanes[LANE_BAD_VALUE], rule->text));
    if (largest) {
        TRY(most_on_host(context, &lanes[LANE_LARGEST_VALUE], 1));
        *largest = real_of(lanes[LANE_LARGEST_VALUE]);
    }
    return RISQ_OK;
}

risq_status check_classes(risq_context *context, const targets_view *view,
                          const risq_column *labels, int32_t classes, double *largest)
{
    char text[80];
    snprintf(text, sizeof text, "labels must be whole numbers from 0 to %d", classes - 1);
    const value_rule rule = {{0, classes - 1, .are_whole = true}, text};
    return check_values(context, view, labels, &rule, largest);
}

static risq_status move_numbers(risq_context *context, const risq_column **column, const char *noun,
                                int64_t rows, column_view *view)
{
    TRY(require_numbers(context, *column, noun, rows));
    TRY(column_move(context, *column, context->device, column));
    *view = (*column)->view;
    return RISQ_OK;
}

static risq_status require_rows(risq_context *context, int64_t rows)
{
    TRY(sum_on_host(context, &rows, 1));
    return rows ? RISQ_OK : FAIL(context, RISQ_INVALID, "there are no rows");
}

risq_status prepare_targets(risq_context *context, targets *given, int64_t rows, targets_view *view)
{
    *view = (targets_view){0};
    TRY(move_numbers(context, &given->labels, "labels", rows, &view->labels));
    if (given->weights)
        TRY(move_numbers(context, &given->weights, "weights", rows, &view->weights));
    TRY(require_rows(context, rows));
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, metrics, examine_targets, .targets = *view, .binary = given->binary,
           .skips_unlabelled = given->skips_unlabelled, .count = rows);
    if (given->weights)
        TRY(report_fault(context, given->weights, lanes[LANE_BAD_WEIGHT],
                         "weights must be finite and not negative"));
    TRY(report_row(context, given->labels, lanes[LANE_BAD_LABEL],
                   given->binary ? binary_labels.text : "labels must be finite",
                   "labels must not be missing"));
    TRY(most_on_host(context, &lanes[LANE_HEAVIEST], 1));
    if (lanes[LANE_HEAVIEST] == 0)
        return FAIL(context, RISQ_INVALID, "no row has a label%s",
                    given->weights ? " and a weight above zero" : "");
    view->weight_scale = fixed_scale(real_of(lanes[LANE_HEAVIEST]));
    return RISQ_OK;
}

risq_status prepare_weights(risq_context *context, const risq_column **weights, int64_t rows)
{
    TRY(require_rows(context, rows));
    if (!*weights)
        return RISQ_OK;
    targets_view view;
    uint64_t lanes[REDUCTION_LANES];
    TRY(move_numbers(context, weights, "weights", rows, &view.weights));
    REDUCE(context, lanes, metrics, examine_targets, .targets = {view.weights, view.weights, 0},
           .count = rows);
    TRY(report_fault(context, *weights, lanes[LANE_BAD_WEIGHT],
                     "weights must be finite and not negative"));
    TRY(most_on_host(context, &lanes[LANE_HEAVIEST], 1));
    if (lanes[LANE_HEAVIEST] == 0)
        return FAIL(context, RISQ_INVALID, "no row has a weight above zero");
    return RISQ_OK;
}

risq_status require_finite(risq_context *context, const risq_column *column, const char *noun,
                           int64_t rows)
{
    char rule[100];
    uint64_t lanes[REDUCTION_LANES];
    TRY(require_numbers(context, column, noun, rows));
    REDUCE(context, lanes, metrics, examine_targets, .targets = {.labels = column->view},
           .count = rows);
    snprintf(rule, sizeof rule, "%s must be finite", noun);
    return report_fault(context, column, lanes[LANE_BAD_LABEL], rule);
}

risq_status parse_class_weights(risq_context *context, const char *text, int32_t classes,
                                const char *words, double **weights)
{
    real_list listed;
    TRY(parse_reals(context, text, classes, &listed));
    bool is_sound = listed.count == classes;
    for (int32_t i = 0; i < listed.count; i++)
        is_sound &= listed.values[i] >= 0;
    *weights = listed.values;
    return is_sound ? RISQ_OK
                    : FAIL(context, RISQ_INVALID,
                           "class_weight must be %s or a finite weight, 0 or more, for each of "
                           "the %d classes, not \"%.80s\"",
                           words, classes, text);
}
