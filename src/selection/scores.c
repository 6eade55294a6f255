#include "selection/scores.h"

#include "core/f_distribution.h"
#include "metrics/targets.h"
#include "prep/cells.h"
#include "prep/statistics.h"
#include "selection/ops.h"
#include "woe/woe.h"

/* An F-score on its way. Sums of squares are in the units of each column's rule. */
typedef struct f_test {
    cell_grid grid;
    row_weights labels;
    column_statistics *columns;
    column_statistics of_labels;
    fold_lanes lanes;
    double *scores;
    double *p_values;
} f_test;

double scoring_seconds(risq_feature_score score, const risq_frame *features)
{
    static const double CELL_SECONDS = 2e-9; /* beyond the time that an upload would take */
    return score == RISQ_SCORE_INFORMATION_VALUE
               ? woe_fit_seconds(features->rows, features->width)
               : CELL_SECONDS * (double)features->rows * (double)features->width;
}

static sum_cells_rule rule_for(const column_statistics *column)
{
    return rule_about(column, column->mean);
}

static double total_squares(const column_statistics *column)
{
    double scale = rule_for(column).scale;
    return column->variance * scale * scale * (double)column->present;
}

/* What the classes so far show of one column. */
typedef struct class_totals {
    double sum;
    double squares; /* of each class's sum, over its rows */
    int64_t classes;
} class_totals;

static void add_classes(const uint64_t *lanes, class_totals *totals)
{
    lanes += FOLD_MAXIMA;
    for (int i = 0; i < CLASSES_A_PASS; i++, lanes += CLASS_LANES) {
        if (!lanes[0])
            continue;
        double sum = sum_of_terms(lanes + 1);
        totals->sum += sum;
        totals->squares += sum * sum / (double)lanes[0];
        totals->classes++;
    }
}

static void compare_classes(const f_test *test, int64_t place, class_totals totals)
{
    const column_statistics *column = &test->columns[place];
    double rows = (double)column->present, classes = (double)totals.classes;
    double between = MAX(totals.squares - totals.sum * totals.sum / rows, 0);
    double within = MAX(total_squares(column) - between, 0);
    bool is_defined = classes > 1 && rows > classes && column->least < column->most;
    test->scores[place] =
        is_defined ? between / (classes - 1) / (within / (rows - classes)) : the_nan();
    test->p_values[place] = f_upper_tail(test->scores[place], classes - 1, rows - classes);
}

static risq_status test_classes(risq_context *context, const f_test *test,
                                const risq_column *labels)
{
    enum { MOST_CLASSES = 1 << 16 };
    int64_t width = test->grid.width;
    targets_view view = view_of_targets(labels, NULL);
    class_totals *totals;
    sum_class_values_rule *rules;
    TRY(check_classes(context, &view, labels, MOST_CLASSES, NULL));
    TRY(HOST_SCRATCH(context, totals, width));
    TRY(HOST_SCRATCH(context, rules, width));
    for (int first = 0; first <= test->of_labels.most; first += CLASSES_A_PASS) {
        scope_mark mark = scope_open(context);
        sum_class_values_args args = {test->grid, .weights = test->labels,
                                      .lanes = test->lanes.gathering};
        for (int64_t i = 0; i < width; i++)
            rules[i] = (sum_class_values_rule){rule_for(&test->columns[i]), first};
        TRY(check_cancelled(context));
        TRY(UPLOAD(context, args.rules, rules, width));
        TRY(RUN_WITH(context, selection, sum_class_values, &args));
        TRY(collect_lanes(context, &test->lanes));
        for (int64_t i = 0; i < width; i++)
            add_classes(&test->lanes.collected[i * FOLD_LANES], &totals[i]);
        scope_close(context, mark);
    }
    for (int64_t i = 0; i < width; i++)
        compare_classes(test, i, totals[i]);
    return RISQ_OK;
}

/* As in scikit-learn, an undefined F is 0 and a perfect line's is the largest number. */
static void judge_line(const f_test *test, int64_t place)
{
    const uint64_t *lanes = &test->lanes.collected[place * FOLD_LANES];
    double rows = (double)test->columns[place].present, sum = sum_of_terms(&lanes[PAIR_LABELS]);
    double label_squares = sum_of_terms(&lanes[PAIR_SQUARES]) - sum * sum / rows;
    double squares = total_squares(&test->columns[place]);
    double products = sum_of_terms(&lanes[PAIR_PRODUCTS]);
    test->scores[place] = 0;
    test->p_values[place] = 1;
    if (!(rows > 2 && squares > 0 && label_squares > 0))
        return;
    double explained = products * products / (squares * label_squares);
    test->scores[place] = explained < 1 ? explained / (1 - explained) * (rows - 2) : DBL_MAX;
    test->p_values[place] = explained < 1 ? f_upper_tail(test->scores[place], 1, rows - 2) : 0;
}

static risq_status test_lines(risq_context *context, const f_test *test)
{
    sum_label_pairs_args args = {test->grid, .weights = test->labels,
                                 .lanes = test->lanes.gathering};
    sum_label_pairs_rule *rules;
    TRY(HOST_SCRATCH(context, rules, test->grid.width));
    for (int64_t i = 0; i < test->grid.width; i++)
        rules[i] = (sum_label_pairs_rule){rule_for(&test->columns[i]), rule_for(&test->of_labels)};
    TRY(UPLOAD(context, args.rules, rules, test->grid.width));
    TRY(RUN_WITH(context, selection, sum_label_pairs, &args));
    TRY(collect_lanes(context, &test->lanes));
    for (int64_t i = 0; i < test->grid.width; i++)
        judge_line(test, i);
    return RISQ_OK;
}

static risq_status read_numbers(risq_context *context, label_rule rule,
                                const risq_examples *examples, training_set *set)
{
    const risq_frame *features = examples->features;
    for (int64_t i = 0; i < features->width; i++)
        if (!type_is_number(features->columns[i]->view.type))
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" is %s, and this score reads only numbers. Encode it, "
                        "leave it out, or use the information value.",
                        features->names[i], type_name(features->columns[i]->view.type));
    TRY(read_labels_and_weights(context, rule, examples, set));
    return frame_move(context, features, context->device, &set->features);
}

static risq_status score_by_f(risq_context *context, risq_feature_score score,
                              const risq_examples *examples, double *scores, double *p_values)
{
    if (examples->weights)
        return FAIL(context, RISQ_INVALID, "an F-score takes no weights");
    training_set set;
    TRY(read_numbers(context, LABELS_FINITE, examples, &set));
    f_test test = {.labels = {set.labels->view, 1}, .scores = scores, .p_values = p_values};
    TRY(measure_columns(context, set.features, NULL, UP_TO_VARIANCE, &test.columns));
    TRY(measure_column(context, set.labels, "labels", UP_TO_MEAN, &test.of_labels));
    TRY(grid_of_frame(context, set.features, &test.grid));
    TRY(lanes_create(context, &test.grid, &test.lanes));
    return score == RISQ_SCORE_F_CLASSIF ? test_classes(context, &test, set.labels)
                                         : test_lines(context, &test);
}

static risq_status score_by_variance(risq_context *context, const risq_examples *examples,
                                     double *scores)
{
    training_set set;
    column_statistics *columns;
    TRY(read_numbers(context, LABELS_NONE, examples, &set));
    TRY(measure_columns(context, set.features, set.weights, UP_TO_VARIANCE, &columns));
    for (int64_t i = 0; i < set.features->width; i++)
        scores[i] = columns[i].variance;
    return RISQ_OK;
}

static risq_status score_by_information(risq_context *context, const risq_examples *examples,
                                        double *scores)
{
    training_set set;
    const feature_schema *schema;
    TRY(read_labels_and_weights(context, LABELS_BINARY, examples, &set));
    set.features = examples->features;
    TRY(schema_learn(context, NULL, set.weights, &set.features, &schema));
    set.category_counts = schema->category_counts;
    return information_values(context, &set, scores);
}

risq_status score_features(risq_context *context, risq_feature_score score,
                           const risq_examples *examples, double *scores, double *p_values)
{
    TRY(require_dense(context, examples->features));
    if (examples->features->width == 0)
        return FAIL(context, RISQ_INVALID, "there are no features");
    if (examples->base_margin)
        return FAIL(context, RISQ_INVALID, "a feature's score takes no base_margin");
    for (int64_t i = 0; i < examples->features->width; i++)
        p_values[i] = the_nan();
    switch (score) {
    case RISQ_SCORE_F_CLASSIF:
    case RISQ_SCORE_F_REGRESSION:
        return score_by_f(context, score, examples, scores, p_values);
    case RISQ_SCORE_VARIANCE:
        return score_by_variance(context, examples, scores);
    case RISQ_SCORE_INFORMATION_VALUE:
        return score_by_information(context, examples, scores);
    default:
        return FAIL(context, RISQ_INVALID, "%d is not a score that risq computes", (int)score);
    }
}

static risq_status score_all(risq_context *context, risq_feature_score score,
                             const risq_examples *examples, double *scores, double *p_values)
{
    risq_examples given;
    TRY(read_examples(context, examples, &given));
    REQUIRE(context, scores);
    if (!p_values)
        TRY(HOST_SCRATCH(context, p_values, given.features->width));
    TRY(choose_device(context, given.features->device, scoring_seconds(score, given.features)));
    return score_features(context, score, &given, scores, p_values);
}

risq_status risq_feature_scores(risq_context *context, risq_feature_score score,
                                const risq_examples *examples, double *scores, double *p_values)
{
    return PUBLIC_CALL(context, score_all(context, score, examples, scores, p_values));
}
