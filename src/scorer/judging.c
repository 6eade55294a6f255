/* What a fit does with the rows that its model did not learn from: calibrating and testing. Both
 * need all their scores in one order, so workers gather those, and each finds the same. */
#include "column/matrix.h"
#include <stdlib.h>

#include "core/workers.h"
#include "frame/sample.h"
#include "metrics/metrics.h"
#include "model/calibration.h"
#include "scorer/fitting.h"

risq_status score_fitted_events(fitting *f)
{
    if (f->scores)
        return RISQ_OK;
    return f->is_in_pieces ? score_fit_pieces(f)
                           : model_predict(f->context, f->model, f->all.features, &f->scores);
}

static risq_status score_chosen(fitting *f, selection chosen, risq_examples *taken,
                                const risq_column **scores)
{
    risq_examples all = f->all;
    if (f->is_in_pieces)
        TRY(score_fitted_events(f));
    all.features = f->scores ? NULL : all.features;
    TRY(take_examples(f->context, &all, chosen, taken));
    if (f->scores)
        return column_take(f->context, f->scores, chosen.rows, chosen.count, scores);
    return model_predict(f->context, f->model, taken->features, scores);
}

/* `*column` may be NULL. */
static risq_status gather_column(risq_context *context, const risq_column **column)
{
    if (!*column || !has_workers(context))
        return RISQ_OK;
    int64_t rows = (*column)->rows, size;
    dense_matrix reals;
    double *own;
    const void *all;
    buffer *uploaded;
    risq_column *whole;
    TRY(matrix_of_column(context, *column, &reals));
    TRY(HOST_SCRATCH(context, own, rows));
    TRY(DOWNLOAD(context, own, reals.cells, rows));
    TRY(gather_bytes(context, own, rows * (int64_t)sizeof *own, &all, &size));
    TRY(buffer_upload(context, all, size, &uploaded));
    TRY(column_wrap(context, RISQ_FLOAT64, size / (int64_t)sizeof *own, uploaded, &whole));
    *column = whole;
    return RISQ_OK;
}

typedef struct judged_rows {
    risq_examples examples;
    const risq_column *scores;
} judged_rows;

static risq_status gather_scored(fitting *f, selection chosen, judged_rows *scored)
{
    TRY(score_chosen(f, chosen, &scored->examples, &scored->scores));
    TRY(gather_column(f->context, &scored->scores));
    TRY(gather_column(f->context, &scored->examples.labels));
    return gather_column(f->context, &scored->examples.weights);
}

risq_status check_judged_rows(const fitting *f)
{
    int64_t rows = MAX(f->sets.test.total, f->training.test.total);
    if (rows <= MOST_ROWS)
        return RISQ_OK;
    return FAIL(f->context, RISQ_INVALID,
                "%lld rows would test or calibrate the model, and each worker must hold them all, "
                "which it can up to 2^31 - 1. Give a smaller test set or calibration share.",
                (long long)rows);
}

risq_status calibrate_fit(fitting *f)
{
    risq_context *context = f->context;
    judged_rows held;
    TRY(gather_scored(f, f->training.test.chosen, &held));
    risq_workers workers = leave_workers(context);
    TRY(model_calibrate(context, f->model, (risq_calibration)f->plan->options.calibration,
                        held.scores, held.examples.labels, held.examples.weights, &f->model));
    context->workers = workers;
    f->scores = NULL;
    return RISQ_OK;
}

static risq_status measure(fitting *f, const risq_metric *metrics, int count, double *values)
{
    risq_context *context = f->context;
    judged_rows tested;
    TRY(gather_scored(f, f->sets.test.chosen, &tested));
    risq_workers workers = leave_workers(context);
    TRY(IN_STAGE(context, "metrics",
                 compute_metrics(context, tested.examples.labels, tested.scores,
                                 tested.examples.weights, metrics, count, values)));
    context->workers = workers;
    return RISQ_OK;
}

risq_status test_fit(fitting *f, risq_report *report)
{
    static const risq_metric metrics[] = {
        RISQ_AUC, RISQ_AVERAGE_PRECISION, RISQ_KS, RISQ_LOG_LOSS, RISQ_RMSE, RISQ_MAE};
    enum { CLASSIFIER_METRICS = 4 };
    double values[COUNT_OF(metrics)];
    for (int i = 0; i < COUNT_OF(metrics); i++)
        values[i] = the_nan();
    int first = f->plan->is_classifier ? 0 : CLASSIFIER_METRICS;
    int end = f->plan->is_classifier ? CLASSIFIER_METRICS : COUNT_OF(metrics);
    if (f->sets.test.total > 0)
        TRY(measure(f, metrics + first, end - first, values + first));
    *report = (risq_report){.train_rows = f->sets.train.total,
                            .train_positives = f->sets.train.positives,
                            .test_rows = f->sets.test.total,
                            .test_positives = f->sets.test.positives,
                            .auc = values[0],
                            .average_precision = values[1],
                            .ks = values[2],
                            .log_loss = values[3],
                            .rmse = values[4],
                            .mae = values[5],
                            .model_rows = f->training.train.total,
                            .calibration_rows = f->training.test.total};
    return RISQ_OK;
}

/* Every worker makes the draw over all workers' rows and keeps its own, so their samples, one after
 * another, are that of one process. */
static risq_status sample_chosen(risq_context *context, int64_t sample, selection *chosen)
{
    worker_share share;
    if (sample == RISQ_ALL_ROWS)
        return RISQ_OK;
    TRY(find_share(context, chosen->count, &share));
    if (sample >= share.total)
        return RISQ_OK;
    if (sample == 0) {
        chosen->count = 0;
        return RISQ_OK;
    }
    int32_t *drawn, *places, *rows;
    int64_t count = 0;
    TRY(locate(context, check_rows(context, share.total), "a part's sample"));
    TRY(draw_distinct_rows(context, share.total, sample, 0, &drawn));
    TRY(HOST_SCRATCH(context, places, sample));
    TRY(DOWNLOAD(context, places, drawn, sample));
    for (int64_t i = 0; i < sample; i++)
        if (places[i] >= share.first && places[i] < share.first + chosen->count)
            places[count++] = (int32_t)(places[i] - share.first);
    qsort(places, (size_t)count, sizeof *places, compare_indices);
    TRY(UPLOAD(context, drawn, places, count));
    TRY(SCRATCH(context, rows, count));
    TRY(GATHER(context, rows, chosen->rows, drawn, count));
    *chosen = (selection){rows, count};
    return RISQ_OK;
}

risq_status describe_fitted_part(fitting *f, selection chosen, int64_t sample,
                                 const risq_frame **features, const risq_frame **rows)
{
    risq_context *context = f->context;
    risq_examples taken;
    const risq_column *scores;
    selection drawn = chosen;
    TRY(sample_chosen(context, sample, &drawn));
    if (drawn.count == 0) {
        TRY(frame_create(context, 0, context->device, (risq_frame **)features));
    } else {
        TRY(f->is_in_pieces
                ? collect_features(f, drawn, features)
                : frame_take(context, f->all.features, drawn.rows, drawn.count, features));
        TRY(spell_features(context, f->model, features));
    }
    TRY(score_fitted_events(f));
    TRY(score_chosen(f, chosen, &taken, &scores));
    return describe_rows(context, &taken, chosen, scores, rows);
}
