/* What the tests of scorers share: a small main job, and public calls whose results are handed to
 * the test's scope, so that a test frees nothing. */
#ifndef TESTS_SCORING_H
#define TESTS_SCORING_H

#include "check.h"
#include "column/frame.h"
#include "risq/risq.h"

#define HELPER static __attribute__((unused))

/* Sets a list in a risq_scorer_options, and its count, from an array. */
#define SET_LIST(list, count, array) ((list) = (array), (count) = COUNT_OF(array))

/* One of a model's matrices, on the host and in the scope. */
HELPER risq_status matrix_on_host(risq_context *context, risq_context *caller,
                                  const risq_model *model, const char *name,
                                  const risq_frame **matrix)
{
    risq_frame *there;
    CHECK_OK(risq_model_matrix(caller, model, name, &there));
    TRY(keep(context, there));
    TRY(frame_move(context, there, RISQ_HOST, matrix));
    return use_device(context, RISQ_HOST);
}

/* Simulated payments, on the host. */
HELPER risq_status host_payments(risq_context *context, risq_context *caller, int64_t rows,
                                 const risq_frame **payments)
{
    risq_frame *simulated;
    CHECK_OK(risq_simulate_payments(caller, rows, 3, &simulated));
    TRY(keep(context, simulated));
    return frame_move(context, simulated, RISQ_HOST, payments);
}

/* Boosting with `trees` shallow trees, in the scope. */
HELPER risq_status small_model(risq_context *context, risq_context *caller, const char *trees,
                               void **options)
{
    const risq_option_table *table = risq_model_options("boost");
    TRY(object_allocate(context, scope_owner(context), 1, table->struct_size, options));
    risq_options_defaults(table, *options, table->struct_size);
    CHECK_OK(risq_options_set(caller, table, *options, "n_estimators", trees));
    CHECK_OK(risq_options_set(caller, table, *options, "max_depth", "3"));
    return RISQ_OK;
}

/* A job on simulated payments that uses every option but the expressions of a split. */
HELPER risq_scorer_options payments_job(const void *model_options)
{
    static const risq_named_text features[] = {
        {"surprise", "amount / mean(amount, by=card, over=30d, self=false)"},
        {"device_uses", "count(by=device, over=30d)"},
        {"devices", "distinct(device, by=card, over=7d)"},
        {"largest", "max(amount, by=card, over=3)"},
        {"terminal_risk", "mean(fraud, by=terminal, over=7d, delay=2d)"},
    };
    static const char *const ignore[] = {"card", "terminal", "device"};
    static const risq_outcome_default defaults[] = {{"fraud", 0, NULL}};
    static const risq_named_text notes[] = {{"delimiter", ";"}, {"skip", ""}};
    risq_scorer_options job;
    risq_scorer_defaults(&job, sizeof job);
    SET_LIST(job.features, job.feature_count, features);
    SET_LIST(job.ignore, job.ignore_count, ignore);
    SET_LIST(job.outcome_defaults, job.outcome_default_count, defaults);
    SET_LIST(job.notes, job.note_count, notes);
    job.keep_columns = job.hold_out = true;
    job.label = "fraud";
    job.time = "time";
    job.id = "id";
    job.outcome_delay = "2d";
    job.model_options = model_options;
    return job;
}

/* Leaves any message in `caller`. `report` may be NULL. */
HELPER risq_status fit_scorer(risq_context *context, risq_context *caller,
                              const risq_scorer_options *job, const risq_frame *events,
                              risq_scorer **fitted, risq_report *report)
{
    risq_scorer *unfitted;
    if (report)
        report->size = sizeof *report;
    TRY(risq_scorer_create(caller, job, &unfitted));
    TRY(keep(context, unfitted));
    TRY(risq_scorer_fit(caller, unfitted, events, fitted, report, NULL));
    return keep(context, *fitted);
}

/* Leaves any message in `caller`. The events are on the host. */
HELPER risq_status score(risq_context *context, risq_context *caller, const risq_scorer *scorer,
                         const risq_frame *events, const risq_frame *history, const double **scores)
{
    risq_column *column;
    TRY(risq_scorer_predict(caller, scorer, events, history, &column));
    *scores = column->view.values;
    return keep(context, column);
}

HELPER bool same_scores(const double *a, const double *b, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (bits_of(a[i]) != bits_of(b[i]))
            return false;
    return true;
}

HELPER bool same_bytes(const risq_bytes *a, const risq_bytes *b)
{
    return risq_bytes_size(a) == risq_bytes_size(b) &&
           memcmp(risq_bytes_data(a), risq_bytes_data(b), (size_t)risq_bytes_size(a)) == 0;
}

/* Records a host frame for parity. */
HELPER void record_frame(const risq_frame *frame)
{
    for (int64_t i = 0; i < frame->width; i++)
        for (int64_t row = 0; row < frame->rows; row++)
            record_for_parity(&(double){view_real(&frame->columns[i]->view, row)}, sizeof(double));
}

/* A column as doubles, which are recorded for parity. NULL if it cannot be read. */
HELPER const double *values_of(risq_context *context, risq_context *caller, const risq_frame *table,
                               const char *name)
{
    double *values;
    if (HOST_SCRATCH(context, values, table->rows) ||
        risq_column_read(caller, frame_find(table, name), values))
        return NULL;
    record_for_parity(values, table->rows * (int64_t)sizeof *values);
    return values;
}

#endif
