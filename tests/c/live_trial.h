/* A live engine beside a plain log of all that it was told. Each answer is compared, features and
 * score, with the batch engine's over that log on the CPU. */
#ifndef TESTS_LIVE_TRIAL_H
#define TESTS_LIVE_TRIAL_H

#include "live_payments.h"
#include "model/model.h"

enum { TRAINING_ROWS = 100, MOST_LOGGED = 12000, MOST_IN_A_SOURCE = 2000 };

/* The rows of sources are payments with no outcomes. The time of the first is also its "seen". */
typedef enum trial_source { LOGINS, VISITS, SOURCES } trial_source;

HELPER const risq_named_text source_times[SOURCES] = {{"logins", "seen"}, {"visits", "time"}};

typedef struct source_log {
    payment *rows; /* as a trial's `log` */
    int64_t count;
} source_log;

typedef struct trial {
    object base;
    risq_context *host;   /* the batch engine's */
    risq_context *caller; /* the live engine's */
    source from;
    risq_scorer *scorer;
    risq_features *columns; /* all that its model reads */
    risq_live *live;
    payment *log; /* what has joined, in order of arrival; and then room for the next call's */
    int64_t count;
    source_log sources[SOURCES];
    int64_t latest;
    int64_t failure;  /* the allocation that is to fail in each live call, or 0 */
    bool was_stopped; /* the last call, by that failure */
} trial;

typedef enum call_kind { SCORE, PEEK, OBSERVE, SCORE_FRAME, OBSERVE_FRAME } call_kind;

/* A call on the live engine that must succeed. If the trial's failure stops it instead, the calling
 * function returns. */
#define ATTEMPT(t, call)                                               \
    do {                                                               \
        fail_allocation((t)->failure);                                 \
        risq_status attempted = (call);                                \
        (t)->was_stopped = fail_allocation(0) && attempted != RISQ_OK; \
        if ((t)->was_stopped) {                                        \
            CHECK_FAILS(attempted, RISQ_OUT_OF_MEMORY, "memory");      \
            return RISQ_OK;                                            \
        }                                                              \
        CHECK_OK(attempted);                                           \
    } while (0)

HELPER void end_trial(void *self)
{
    trial *t = self;
    risq_live_free(t->live);
    risq_context_free(t->host);
}

/* In the scope, with no scorer yet. */
HELPER risq_status new_trial(risq_context *context, risq_context *caller, uint64_t seed,
                             trial **made)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.device = "cpu";
    options.threads = 1;
    TRY(NEW_OBJECT(context, *made));
    trial *t = *made;
    t->base.finalize = end_trial;
    t->caller = caller;
    t->from = (source){seed, .users = 4, .time_step = SECOND};
    t->latest = START;
    CHECK(!risq_context_create(&t->host) && !risq_context_configure(t->host, &options));
    for (int i = 0; i < SOURCES; i++)
        TRY(OWNED_ARRAY(context, t, t->sources[i].rows, MOST_IN_A_SOURCE));
    return OWNED_ARRAY(context, t, t->log, MOST_LOGGED);
}

HELPER bool reads_source(const risq_named_text *features, int64_t count, trial_source which)
{
    bool is_read = false;
    for (int64_t i = 0; i < count; i++)
        is_read |= strstr(features[i].text, source_times[which].name) != NULL;
    return is_read;
}

/* On the host, in the scope. With `from`, the types of its columns vary. */
HELPER risq_status source_frame(risq_context *context, const trial *t, source *from,
                                const source_log *log, const risq_frame **frame)
{
    risq_frame *made;
    const risq_frame *plain;
    risq_column *levels;
    TRY(as_frame(context, t->host, from, log->rows, log->count, FRAUD, &plain));
    TRY(as_column(context, t->host, log->rows, log->count, LEVEL, RISQ_TEXT, &levels));
    TRY(frame_create(context, log->count, RISQ_HOST, &made));
    for (int field = 0; field < FRAUD; field++)
        TRY(frame_add(context, made, plain->names[field],
                      field == LEVEL && !from ? levels : plain->columns[field]));
    *frame = made;
    return frame_add(context, made, source_times[LOGINS].text, plain->columns[TIME]);
}

typedef struct source_list {
    risq_source each[SOURCES];
    int64_t count;
} source_list;

/* Those of `logs` that the job reads. */
HELPER risq_status list_sources(risq_context *context, const trial *t,
                                const risq_scorer_options *job, const source_log *logs,
                                source_list *list)
{
    list->count = 0;
    for (int i = 0; i < SOURCES; i++) {
        if (reads_source(job->features, job->feature_count, i)) {
            list->each[list->count].name = source_times[i].name;
            TRY(source_frame(context, t, NULL, &logs[i], &list->each[list->count++].rows));
        }
    }
    return RISQ_OK;
}

/* With no model; `features` must outlive it. */
HELPER risq_scorer_options live_job(const risq_named_text *features, int64_t count)
{
    static const char *const outcomes[] = {"loss", "verdict"}, *const categories[] = {"level"};
    static const risq_outcome_default defaults[] = {{"fraud", 0, NULL}, {"verdict", 0, "open"}};
    risq_scorer_options job;
    risq_scorer_defaults(&job, sizeof job);
    job.features = features;
    job.feature_count = count;
    SET_LIST(job.outcome_columns, job.outcome_column_count, outcomes);
    SET_LIST(job.outcome_defaults, job.outcome_default_count, defaults);
    SET_LIST(job.categories, job.category_count, categories);
    job.label = "fraud";
    job.time = "time";
    job.id = "id";
    job.source_times = source_times;
    job.source_time_count = reads_source(features, count, LOGINS);
    return job;
}

/* Fits a small model of the job's kind on new payments. It is in the scope. */
HELPER risq_status train(risq_context *context, trial *t, risq_scorer_options job,
                         risq_scorer **scorer)
{
    risq_context *caller = t->host;
    const risq_option_table *table = risq_model_options(job.model_kind);
    void *options;
    TRY(object_allocate(context, scope_owner(context), 1, table->struct_size, &options));
    risq_options_defaults(table, options, table->struct_size);
    CHECK_OK(risq_options_set(caller, table, options, "n_estimators", "3"));
    job.model_options = options;
    static const char *const keys[] = {"user", "shop"};
    if (job.keep_columns || job.feature_count == 0)
        SET_LIST(job.ignore, job.ignore_count, keys);

    source from = {next_random(&t->from.random), .users = 4, .time_step = SECOND};
    payment *payments;
    const risq_frame *frame;
    TRY(HOST_SCRATCH(context, payments, TRAINING_ROWS));
    for (int64_t row = 0, time = START; row < TRAINING_ROWS; row++) {
        time += draw_pause(&from);
        payments[row] = draw_payment(&from, time);
        for (int field = FRAUD; field < FIELDS; field++)
            payments[row].fields[field] = draw_outcome(&from, field);
    }
    TRY(as_frame(context, caller, NULL, payments, TRAINING_ROWS, FIELDS, &frame));
    const source_log logs[SOURCES] = {{payments, TRAINING_ROWS}, {payments, TRAINING_ROWS}};
    source_list sources;
    risq_scorer *unfitted;
    TRY(list_sources(context, t, &job, logs, &sources));
    CHECK_OK(risq_scorer_create(caller, &job, &unfitted));
    TRY(keep(context, unfitted));
    CHECK_OK(risq_scorer_fit_with(caller, unfitted, frame, sources.each, sources.count, scorer,
                                  NULL, NULL));
    return keep(context, *scorer);
}

/* The scorer's features, and its kept columns as features too. */
HELPER risq_status use_scorer(risq_context *context, trial *t, risq_scorer *scorer)
{
    risq_context *caller = t->host;
    const risq_scorer_options *job = risq_scorer_settings(scorer);
    const risq_model *model = risq_scorer_model(scorer);
    const risq_features_options options = {sizeof options, "time", RISQ_FLOAT64,
                                           .source_times = job->source_times,
                                           .source_time_count = job->source_time_count};
    risq_named_text *columns;
    TRY(HOST_SCRATCH(context, columns, model->width));
    for (int64_t i = 0; i < model->width; i++)
        columns[i] = i < job->feature_count ? job->features[i]
                                            : (risq_named_text){model->names[i], model->names[i]};
    CHECK_OK(risq_features_create(caller, columns, model->width, &options, &t->columns));
    TRY(keep(context, t->columns));
    TRY(adopt(context, t, t->columns));
    t->scorer = scorer;
    return adopt(context, t, scorer);
}

HELPER risq_live_options with_lateness(const char *lateness)
{
    risq_live_options options;
    risq_live_defaults(&options, sizeof options);
    options.lateness = lateness;
    return options;
}

/* An engine with no history for these features. `options` may be NULL. */
HELPER risq_status start_trial(risq_context *context, risq_context *caller,
                               const risq_named_text *features, int64_t count,
                               const risq_live_options *options, trial **made)
{
    risq_scorer *scorer;
    TRY(new_trial(context, caller, 1, made));
    TRY(train(context, *made, live_job(features, count), &scorer));
    TRY(use_scorer(context, *made, scorer));
    CHECK_OK(risq_live_create(caller, scorer, NULL, options, &(*made)->live));
    return RISQ_OK;
}

/* Where the payments of the next call go. */
HELPER payment *next_payments(const trial *t)
{
    return t->log + t->count;
}

HELPER void draw_in_order(trial *t, int64_t count)
{
    for (int64_t row = 0, time = t->latest; row < count; row++) {
        time += draw_pause(&t->from);
        next_payments(t)[row] = draw_payment(&t->from, time);
    }
}

HELPER void log_as_joined(trial *t, int64_t count)
{
    for (int64_t end = t->count + count; t->count < end; t->count++)
        t->latest = MAX(t->latest, time_of(&t->log[t->count]));
}

/* A feature's value as the model reads it, before it is narrowed. */
HELPER double model_input(const risq_model *model, int64_t feature, const risq_column *column,
                          int64_t row)
{
    const dictionary *numbers = model->schema->categories[feature].numbers;
    if (column->view.type != RISQ_TEXT || !view_is_valid(&column->view, row))
        return view_real(&column->view, row);
    int64_t size;
    const char *text =
        dictionary_entry(column->dictionary, (int32_t)view_integer(&column->view, row), &size);
    int32_t number = dictionary_find(numbers, text, size);
    return number < 0 ? the_nan() : number;
}

/* The first `count` of the log as features see it: with defaults, and categories as text. */
HELPER risq_status completed_log(risq_context *context, const trial *t, int64_t count,
                                 const risq_frame **frame)
{
    const datum defaults[FIELDS] = {[FRAUD] = whole(0), [VERDICT] = word("open")};
    payment *copy;
    risq_frame *made;
    TRY(HOST_SCRATCH(context, copy, count));
    TRY(frame_create(context, count, RISQ_HOST, &made));
    for (int field = 0; field < FIELDS; field++) {
        risq_column *column;
        for (int64_t row = 0; field >= FRAUD && row < count; row++)
            copy[row].fields[field] =
                t->log[row].fields[field].is_set ? t->log[row].fields[field] : defaults[field];
        TRY(as_column(context, t->host, field >= FRAUD ? copy : t->log, count, field,
                      field == LEVEL ? RISQ_TEXT : payment_fields[field].type, &column));
        TRY(frame_add(context, made, payment_fields[field].name, column));
    }
    *frame = made;
    return RISQ_OK;
}

/* Checks the answers to the next `count` payments, received together. `features` may be NULL. */
HELPER risq_status check_answers(risq_context *context, const trial *t, int64_t count,
                                 const double *scores, const double *features)
{
    risq_context *caller = t->host;
    const risq_model *model = risq_scorer_model(t->scorer);
    const risq_frame *log;
    risq_frame *computed;
    risq_column *expected;
    source_list sources;
    TRY(list_sources(context, t, risq_scorer_settings(t->scorer), t->sources, &sources));
    TRY(completed_log(context, t, t->count + count, &log));
    CHECK_OK(risq_features_transform_with(caller, t->columns, log, sources.each, sources.count,
                                          &computed));
    TRY(keep(context, computed));
    for (int64_t at = 0; features && at < count * model->width; at++) {
        int64_t row = t->count + at / model->width, i = at % model->width;
        double value = model_input(model, i, computed->columns[i], row);
        if (bits_of(value) != bits_of(features[at]))
            return FAIL(context, RISQ_INVALID, "row %lld: %s is %.17g live and %.17g in a batch",
                        (long long)row, model->names[i], features[at], value);
    }
    CHECK_OK(risq_scorer_predict_with(caller, t->scorer, log, NULL, sources.each, sources.count,
                                      &expected));
    TRY(keep(context, expected));
    CHECK(same_scores(scores, (const double *)expected->view.values + t->count, count));
    return RISQ_OK;
}

HELPER risq_status check_peeks(risq_context *context, const trial *t, int64_t count,
                               const double *scores, const double *features)
{
    for (int64_t row = 0; row < count; row++) {
        *next_payments(t) = next_payments(t)[row];
        TRY(check_answers(context, t, 1, scores + row,
                          features + row * risq_scorer_model(t->scorer)->width));
    }
    return RISQ_OK;
}

HELPER risq_status room_for_answers(risq_context *context, const trial *t, int64_t count,
                                    double **scores, double **features)
{
    TRY(HOST_SCRATCH(context, *scores, count));
    return HOST_SCRATCH(context, *features, count * risq_scorer_model(t->scorer)->width);
}

HELPER risq_status call_with_events(const trial *t, call_kind kind, const risq_event *events,
                                    int64_t count, double *scores, double *features)
{
    if (kind == OBSERVE)
        return risq_live_observe(t->caller, t->live, events, count);
    return (kind == PEEK ? risq_live_peek : risq_live_score)(t->caller, t->live, events, count,
                                                             scores, features);
}

HELPER risq_status send_events(risq_context *context, trial *t, call_kind kind, int64_t count)
{
    risq_context *caller = t->caller;
    risq_event *events;
    double *scores, *features;
    TRY(as_events(context, &t->from, next_payments(t), count, &events));
    TRY(room_for_answers(context, t, count, &scores, &features));
    ATTEMPT(t, call_with_events(t, kind, events, count, scores, features));
    if (kind == PEEK)
        return check_peeks(context, t, count, scores, features);
    if (kind == SCORE)
        TRY(check_answers(context, t, count, scores, features));
    log_as_joined(t, count);
    return RISQ_OK;
}

/* Row by row, as risq_live_score writes them. */
HELPER risq_status read_features(risq_context *context, const trial *t, const risq_frame *frame,
                                 double *features)
{
    const risq_model *model = risq_scorer_model(t->scorer);
    CHECK(frame->width == model->width);
    TRY(frame_move(context, frame, RISQ_HOST, &frame));
    for (int64_t at = 0; at < frame->rows * frame->width; at++) {
        int64_t i = at % frame->width;
        features[at] = model_input(model, i, frame->columns[i], at / frame->width);
    }
    return RISQ_OK;
}

/* `frame` holds the next payments. */
HELPER risq_status send_frame(risq_context *context, trial *t, call_kind kind,
                              const risq_frame *frame, const risq_frame *upcoming)
{
    risq_context *caller = t->caller;
    risq_column *column;
    risq_frame *computed = NULL;
    double *scores, *features;
    if (kind == OBSERVE_FRAME) {
        ATTEMPT(t, risq_live_observe_frame(caller, t->live, frame));
        log_as_joined(t, frame->rows);
        return RISQ_OK;
    }
    ATTEMPT(t, risq_live_score_frame(caller, t->live, frame, upcoming, &column,
                                     one_in(&t->from, 8) ? NULL : &computed));
    TRY(keep(context, column));
    TRY(keep(context, computed));
    TRY(room_for_answers(context, t, frame->rows, &scores, &features));
    CHECK(column->device == frame->device && column->rows == frame->rows);
    CHECK_OK(risq_column_read(caller, column, scores));
    if (computed)
        TRY(read_features(context, t, computed, features));
    TRY(check_answers(context, t, frame->rows, scores, computed ? features : NULL));
    log_as_joined(t, frame->rows);
    return RISQ_OK;
}

/* Gives the engine the next `count` payments, and checks what it answers. */
HELPER risq_status send(risq_context *context, trial *t, call_kind kind, int64_t count)
{
    scope_mark mark = scope_open(context);
    if (kind < SCORE_FRAME) {
        TRY(send_events(context, t, kind, count));
    } else {
        const risq_frame *frame;
        TRY(as_frame(context, t->host, &t->from, next_payments(t), count, FIELDS, &frame));
        TRY(send_frame(context, t, kind, frame, NULL));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

HELPER risq_status send_new(risq_context *context, trial *t, call_kind kind, int64_t count)
{
    draw_in_order(t, count);
    return send(context, t, kind, count);
}

/* Where the rows of a source's next call go. */
HELPER payment *next_rows(const trial *t, trial_source which)
{
    return t->sources[which].rows + t->sources[which].count;
}

/* As as_events, with "seen" too. */
HELPER risq_status as_source_rows(risq_context *context, source *from, payment *payments,
                                  int64_t count, risq_event **rows)
{
    TRY(as_events(context, from, payments, count, rows));
    for (int64_t row = 0; row < count; row++) {
        risq_event *each = &(*rows)[row];
        risq_value *values;
        TRY(HOST_SCRATCH(context, values, each->count + 1));
        memcpy(values, each->values, (size_t)each->count * sizeof *values);
        values[each->count++] = (risq_value){source_times[LOGINS].text, RISQ_TIME_NS,
                                             .integer = time_of(&payments[row])};
        each->values = values;
    }
    return RISQ_OK;
}

/* Leaves any message in the trial's caller. */
HELPER risq_status offer_rows(risq_context *context, trial *t, trial_source which, call_kind kind,
                              int64_t count, risq_status *status)
{
    const char *name = source_times[which].name;
    const risq_frame *frame;
    risq_event *rows;
    if (kind == OBSERVE_FRAME)
        TRY(source_frame(context, t, &t->from, &(source_log){next_rows(t, which), count}, &frame));
    else
        TRY(as_source_rows(context, &t->from, next_rows(t, which), count, &rows));
    fail_allocation(t->failure);
    *status = kind == OBSERVE_FRAME
                  ? risq_live_observe_source_frame(t->caller, t->live, name, frame)
                  : risq_live_observe_source(t->caller, t->live, name, rows, count);
    t->was_stopped = fail_allocation(0) && *status != RISQ_OK;
    t->sources[which].count += *status == RISQ_OK ? count : 0;
    return RISQ_OK;
}

/* Gives the engine a source's next `count` rows. */
HELPER risq_status send_rows(risq_context *context, trial *t, trial_source which, call_kind kind,
                             int64_t count)
{
    risq_context *caller = t->caller;
    risq_status outcome;
    TRY(offer_rows(context, t, which, kind, count, &outcome));
    if (t->was_stopped)
        CHECK_FAILS(outcome, RISQ_OUT_OF_MEMORY, "memory");
    else
        CHECK_OK(outcome);
    return RISQ_OK;
}

typedef struct report {
    int64_t id;
    bool is_given[FIELDS];
    payment outcomes;
} report;

/* The log takes every report, held or not: one that was not must make no difference. */
HELPER risq_status send_reports(risq_context *context, trial *t, report *reports, int64_t count,
                                bool *were_held)
{
    risq_context *caller = t->caller;
    risq_event *events;
    TRY(HOST_SCRATCH(context, events, count));
    for (int64_t i = 0; i < count; i++) {
        risq_value *values;
        TRY(HOST_SCRATCH(context, values, FIELDS));
        events[i].values = values;
        reports[i].outcomes.fields[ID] = whole(reports[i].id);
        for (int field = 0; field < FIELDS; field++)
            if (field == ID || reports[i].is_given[field])
                values[events[i].count++] =
                    as_value(&t->from, field, &reports[i].outcomes.fields[field]);
    }
    ATTEMPT(t, risq_live_update(caller, t->live, events, count, were_held));
    for (int64_t i = 0; i < count; i++) {
        int64_t row = t->count - 1;
        while (row >= 0 &&
               !(t->log[row].fields[ID].is_set && t->log[row].fields[ID].integer == reports[i].id))
            row--;
        CHECK(row >= 0 || !were_held || !were_held[i]);
        for (int field = FRAUD; row >= 0 && field < FIELDS; field++)
            if (reports[i].is_given[field])
                t->log[row].fields[field] = reports[i].outcomes.fields[field];
    }
    return RISQ_OK;
}

HELPER risq_status report_fraud(risq_context *context, trial *t, int64_t id, bool *was_held)
{
    report fraud = {id, {[FRAUD] = true}, {{[FRAUD] = whole(1)}}};
    return send_reports(context, t, &fraud, 1, was_held);
}

/* Goes on with an engine that `reader` restores from a snapshot. */
HELPER risq_status restore(risq_context *context, trial *t, risq_context *reader)
{
    risq_context *caller = t->caller;
    risq_bytes *bytes;
    risq_live *restored;
    ATTEMPT(t, risq_live_to_bytes(caller, t->live, &bytes));
    TRY(keep(context, bytes));
    caller = reader;
    ATTEMPT(
        t, risq_live_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &restored));
    risq_live_free(t->live);
    t->live = restored;
    t->caller = reader;
    return RISQ_OK;
}

HELPER risq_live_state state_of(const trial *t)
{
    risq_live_state state = {.size = sizeof state};
    risq_live_measure(t->live, &state);
    return state;
}

#endif
