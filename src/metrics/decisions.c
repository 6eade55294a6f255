/* Predicted classes against the true ones. */
#include "frame/distinct.h"
#include "frame/known_values.h"
#include "metrics/parts.h"

typedef struct outcomes {
    targets_view targets; /* its labels are class numbers */
    column_view predicted;
    int64_t rows;
    int32_t classes;
} outcomes;

static risq_status weigh_outcomes(risq_context *context, const outcomes *o, outcome_layout layout,
                                  int64_t count, double *sums)
{
    int32_t *places;
    TRY(SCRATCH(context, places, o->rows));
    TRY(RUN(context, curves, place_outcomes, .labels = o->targets.labels, .predicted = o->predicted,
            .classes = o->classes, .layout = layout, .places = places, .count = o->rows));
    return weigh_places(context, &o->targets, places, NULL, o->rows, count, sums);
}

static risq_status count_outcomes(risq_context *context, const outcomes *o,
                                  risq_class_count *counts)
{
    int64_t classes = o->classes;
    double *by_label, *by_prediction;
    TRY(HOST_SCRATCH(context, by_label, 2 * classes));
    TRY(HOST_SCRATCH(context, by_prediction, classes));
    TRY(weigh_outcomes(context, o, OUTCOME_LABEL, 2 * classes, by_label));
    TRY(weigh_outcomes(context, o, OUTCOME_PREDICTION, classes, by_prediction));
    for (int64_t i = 0; i < classes; i++)
        counts[i] = (risq_class_count){.labelled = by_label[2 * i] + by_label[2 * i + 1],
                                       .predicted = by_prediction[i],
                                       .correct = by_label[2 * i + 1]};
    return RISQ_OK;
}

static double class_ratio(risq_class_count c, risq_metric metric, double undefined)
{
    double whole = metric == RISQ_PRECISION ? c.predicted
                   : metric == RISQ_RECALL  ? c.labelled
                                            : (c.predicted + c.labelled) / 2;
    return whole > 0 ? c.correct / whole : undefined;
}

static double class_score(const risq_class_count *counts, int64_t count, risq_metric metric,
                          risq_class_averaging average, double undefined)
{
    risq_class_count all = {0};
    double plain = 0, weighted = 0, classes = 0, weight = 0;
    for (int64_t i = 0; i < count; i++) {
        all.labelled += counts[i].labelled;
        all.predicted += counts[i].predicted;
        all.correct += counts[i].correct;
        double ratio = class_ratio(counts[i], metric, undefined);
        if (is_nan(ratio))
            continue;
        plain += ratio;
        classes++;
        weighted += ratio * counts[i].labelled;
        weight += counts[i].labelled;
    }
    if (average == RISQ_AVERAGE_MICRO)
        return class_ratio(all, metric, undefined);
    if (average == RISQ_AVERAGE_WEIGHTED && weight > 0)
        return weighted / weight;
    return classes > 0 ? plain / classes : the_nan();
}

double risq_class_score(const risq_class_count *counts, int64_t count, risq_metric metric,
                        risq_class_averaging average, double undefined)
{
    bool is_known =
        metric >= RISQ_PRECISION && metric <= RISQ_F1 && (unsigned)average <= RISQ_AVERAGE_WEIGHTED;
    return counts && is_known ? class_score(counts, count, metric, average, undefined) : the_nan();
}

/* `seen` has the classes that are labels or decisions. */
static double decision_metric(risq_metric metric, risq_class_count positive,
                              const risq_class_count *seen, int64_t count)
{
    switch (metric) {
    case RISQ_ACCURACY:
        return class_score(seen, count, RISQ_RECALL, RISQ_AVERAGE_MICRO, 0);
    case RISQ_BALANCED_ACCURACY:
        return class_score(seen, count, RISQ_RECALL, RISQ_AVERAGE_MACRO, the_nan());
    case RISQ_MACRO_PRECISION:
        return class_score(seen, count, RISQ_PRECISION, RISQ_AVERAGE_MACRO, 0);
    case RISQ_MACRO_RECALL:
        return class_score(seen, count, RISQ_RECALL, RISQ_AVERAGE_MACRO, 0);
    case RISQ_MACRO_F1:
        return class_score(seen, count, RISQ_F1, RISQ_AVERAGE_MACRO, 0);
    case RISQ_WEIGHTED_F1:
        return class_score(seen, count, RISQ_F1, RISQ_AVERAGE_WEIGHTED, 0);
    default:
        return class_ratio(positive, metric, 0);
    }
}

risq_status judge_decisions(risq_context *context, const targets_view *view, column_view scores,
                            int64_t rows, int32_t outputs, const risq_metric *metrics, int count,
                            double *values)
{
    risq_column *decisions;
    risq_class_count *counts;
    TRY(column_allocate(context, RISQ_INT32, rows, &decisions));
    TRY(RUN(context, curves, decide_classes, .scores = scores, .outputs = outputs,
            .decisions = decisions->values->memory, .count = rows));
    const outcomes o = {*view, decisions->view, rows, MAX(outputs, 2)};
    TRY(HOST_SCRATCH(context, counts, o.classes));
    TRY(count_outcomes(context, &o, counts));
    risq_class_count positive = counts[1];
    int64_t seen = 0;
    for (int32_t i = 0; i < o.classes; i++)
        if (counts[i].labelled > 0 || counts[i].predicted > 0)
            counts[seen++] = counts[i];
    for (int i = 0; i < count; i++)
        if (judges_decisions(metrics[i]))
            values[i] = decision_metric(metrics[i], positive, counts, seen);
    return RISQ_OK;
}

static bool are_alike(risq_type a, risq_type b)
{
    return a == b || (type_is_number(a) && type_is_number(b));
}

/* Starts a public call, and moves the pair to its device. */
static risq_status begin_pair(risq_context *context, const risq_column *pair[2])
{
    const risq_column *labels = pair[0], *predicted = pair[1];
    REQUIRE(context, labels);
    REQUIRE(context, predicted);
    if (predicted->rows != labels->rows)
        return FAIL(context, RISQ_INVALID, "there are %lld predictions for %lld labels",
                    (long long)predicted->rows, (long long)labels->rows);
    if (labels->rows == 0)
        return FAIL(context, RISQ_INVALID, "there are no rows");
    TRY(place_metric(context, MAX(labels->device, predicted->device), labels->rows));
    TRY(move_present(context, &pair[0], "labels"));
    TRY(move_present(context, &pair[1], "predictions"));
    if (!are_alike(labels->view.type, predicted->view.type))
        return FAIL(context, RISQ_INVALID,
                    "the labels are %s and the predictions %s. Convert one to the other.",
                    type_name(labels->view.type), type_name(predicted->view.type));
    return RISQ_OK;
}

static risq_status classes_among(risq_context *context, const risq_column *labels,
                                 const risq_column *predicted, risq_column **classes)
{
    const risq_column *pair[] = {labels, predicted}, *both;
    TRY(begin_pair(context, pair));
    TRY(locate(context, distinct_values(context, pair[0], &pair[0]),
               "labels must be classes, not continuous values"));
    TRY(locate(context, distinct_values(context, pair[1], &pair[1]),
               "predictions must be classes, not continuous values"));
    TRY(use_device(context, RISQ_HOST));
    TRY(column_concatenate(context, pair, 2, &both));
    TRY(distinct_values(context, both, &both));
    return hand_over(context, both, classes);
}

risq_status risq_classes_among(risq_context *context, const risq_column *labels,
                               const risq_column *predicted, risq_column **classes)
{
    return PUBLIC_CALL(context, classes_among(context, labels, predicted, classes));
}

static risq_status begin_outcomes(risq_context *context, const risq_column *labels,
                                  const risq_column *predicted, const risq_column *weights,
                                  const risq_column *classes, int64_t most_classes, outcomes *o)
{
    REQUIRE(context, classes);
    const risq_column *pair[] = {labels, predicted};
    const dictionary *known;
    risq_column *numbers[2];
    TRY(begin_pair(context, pair));
    if (classes->rows == 0 || classes->rows > most_classes)
        return FAIL(context, RISQ_INVALID, "there must be 1 to %lld classes, not %lld",
                    (long long)most_classes, (long long)classes->rows);
    if (!are_alike(labels->view.type, classes->view.type))
        return FAIL(context, RISQ_INVALID,
                    "the labels are %s and the classes %s. Convert one to the other.",
                    type_name(labels->view.type), type_name(classes->view.type));
    TRY(column_move(context, classes, RISQ_HOST, &classes));
    TRY(locate(context, spell_values(context, classes, &known), "classes"));
    for (int i = 0; i < 2; i++)
        TRY(match_values(context, pair[i], known, RISQ_INT32, &numbers[i]));
    *o = (outcomes){.predicted = numbers[1]->view, .rows = labels->rows, .classes = known->count};
    TRY(view_weights(context, weights, o->rows, &o->targets));
    o->targets.labels = numbers[0]->view;
    return RISQ_OK;
}

static risq_status count_classes(risq_context *context, const risq_column *labels,
                                 const risq_column *predicted, const risq_column *weights,
                                 const risq_column *classes, risq_class_count *counts)
{
    REQUIRE(context, counts);
    outcomes o;
    TRY(begin_outcomes(context, labels, predicted, weights, classes, INT32_MAX / 2, &o));
    return count_outcomes(context, &o, counts);
}

risq_status risq_classes_count(risq_context *context, const risq_column *labels,
                               const risq_column *predicted, const risq_column *weights,
                               const risq_column *classes, risq_class_count *counts)
{
    return PUBLIC_CALL(context,
                       count_classes(context, labels, predicted, weights, classes, counts));
}

static void scale_to_one(double *cells, int64_t count, int64_t stride)
{
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        total += cells[i * stride];
    for (int64_t i = 0; total > 0 && i < count; i++)
        cells[i * stride] /= total;
}

static risq_status confuse(risq_context *context, const risq_column *labels,
                           const risq_column *predicted, const risq_column *weights,
                           const risq_column *classes, risq_normalization normalization,
                           double *cells)
{
    REQUIRE(context, cells);
    if ((unsigned)normalization > RISQ_NORMALIZE_BY_ALL)
        return FAIL(context, RISQ_INVALID, "%d is not a risq_normalization", (int)normalization);
    outcomes o;
    TRY(begin_outcomes(context, labels, predicted, weights, classes, RISQ_MOST_CONFUSED_CLASSES,
                       &o));
    int64_t side = o.classes;
    TRY(weigh_outcomes(context, &o, OUTCOME_CELL, side * side, cells));
    if (normalization == RISQ_NORMALIZE_BY_ALL)
        scale_to_one(cells, side * side, 1);
    for (int64_t i = 0; normalization == RISQ_NORMALIZE_BY_LABEL && i < side; i++)
        scale_to_one(cells + i * side, side, 1);
    for (int64_t i = 0; normalization == RISQ_NORMALIZE_BY_PREDICTION && i < side; i++)
        scale_to_one(cells + i, side, side);
    return RISQ_OK;
}

risq_status risq_confusion_matrix(risq_context *context, const risq_column *labels,
                                  const risq_column *predicted, const risq_column *weights,
                                  const risq_column *classes, risq_normalization normalization,
                                  double *cells)
{
    return PUBLIC_CALL(context,
                       confuse(context, labels, predicted, weights, classes, normalization, cells));
}
