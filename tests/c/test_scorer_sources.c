#include <stdio.h>

#include "risq/live.h"
#include "scoring.h"

enum { ROWS = 1500, TODAY = 300 };

static int warning_count;
static char warning[MESSAGE_SIZE];

static void note_warning(void *user, const risq_notice *heard)
{
    (void)user;
    warning_count++;
    snprintf(warning, sizeof warning, "%s", heard->message);
}

/* The source is the payments again under other names. */
typedef struct fixture {
    const risq_frame *events;
    risq_source source;
    risq_scorer_options job;
    risq_scorer *unfitted;
} fixture;

static risq_status make_tables(risq_context *context, risq_context *caller, int64_t rows,
                               fixture *f)
{
    static const char *const names[][2] = {{"time", "at"},
                                           {"card", "holder"},
                                           {"amount", "fraud"},
                                           {"terminal", "place"},
                                           {"id", "unread"}};
    risq_frame *source;
    TRY(host_payments(context, caller, rows, &f->events));
    TRY(frame_create(context, rows, RISQ_HOST, &source));
    for (int i = 0; i < COUNT_OF(names); i++)
        TRY(frame_add(context, source, names[i][1], frame_find(f->events, names[i][0])));
    f->source = (risq_source){"earlier", source};
    return RISQ_OK;
}

static risq_status set_up(risq_context *context, risq_context *caller, int64_t rows, fixture *f)
{
    /* The source's "fraud" is no outcome, whatever its name. */
    static const risq_named_text features[] = {
        {"surprise", "amount / mean(fraud, from=earlier, by=holder, of=card, over=30d)"},
        {"place", "last(place, from=earlier, by=holder, of=card, over=30d)"},
        {"seen", "count(by=card, over=7d)"},
    };
    static const risq_named_text times[] = {{"earlier", "at"}};
    static const char *const categories[] = {"place"};
    void *model;
    TRY(make_tables(context, caller, rows, f));
    TRY(small_model(context, caller, "4", &model));
    risq_scorer_defaults(&f->job, sizeof f->job);
    SET_LIST(f->job.features, f->job.feature_count, features);
    SET_LIST(f->job.source_times, f->job.source_time_count, times);
    SET_LIST(f->job.categories, f->job.category_count, categories);
    f->job.label = "fraud";
    f->job.time = "time";
    f->job.model_options = model;
    caller->options.warning = note_warning;
    warning_count = 0;
    CHECK_OK(risq_scorer_create(caller, &f->job, &f->unfitted));
    return keep(context, f->unfitted);
}

static risq_status fit(risq_context *context, risq_context *caller, const fixture *f,
                       risq_scorer **fitted, risq_column **scores)
{
    CHECK_OK(
        risq_scorer_fit_with(caller, f->unfitted, f->events, &f->source, 1, fitted, NULL, scores));
    TRY(keep(context, *fitted));
    return keep(context, *scores);
}

static risq_status a_saved_scorer_reads_its_source_as_in_training(risq_context *context,
                                                                  risq_context *caller)
{
    fixture f;
    risq_scorer *fitted, *loaded;
    risq_column *all, *later;
    risq_bytes *bytes;
    const risq_frame *past, *today;
    int64_t count;
    TRY(set_up(context, caller, ROWS, &f));
    TRY(fit(context, caller, &f, &fitted, &all));
    CHECK_OK(risq_scorer_to_bytes(caller, fitted, &bytes));
    TRY(keep(context, bytes));
    record_for_parity(risq_bytes_data(bytes), risq_bytes_size(bytes));
    CHECK_OK(
        risq_scorer_from_bytes(caller, risq_bytes_data(bytes), risq_bytes_size(bytes), &loaded));
    TRY(keep(context, loaded));
    const risq_source_inputs *read = risq_scorer_sources(loaded, &count);
    CHECK(count == 1 && strcmp(read->time, "at") == 0 && read->input_count == 4);
    CHECK(risq_model_categories(risq_scorer_model(loaded), 1, &count) && count > 1);
    TRY(frame_slice(context, f.events, 0, ROWS - TODAY, &past));
    TRY(frame_slice(context, f.events, ROWS - TODAY, TODAY, &today));
    CHECK_OK(risq_scorer_predict_with(caller, loaded, today, past, &f.source, 1, &later));
    TRY(keep(context, later));
    CHECK(same_scores((const double *)all->view.values + ROWS - TODAY, later->view.values, TODAY));
    CHECK(warning_count == 0);
    record_for_parity(all->view.values, ROWS * (int64_t)sizeof(double));
    return RISQ_OK;
}

static risq_status a_source_goes_to_the_device_once(risq_context *context, risq_context *caller)
{
    /* time, card, amount and fraud; and at, holder and fraud */
    const int64_t needed = 8 + 4 + 8 + 1 + 8 + 4 + 8;
    int64_t fitting[2], scoring[2];
    for (int i = 0; i < 2; i++) {
        fixture f;
        risq_scorer *fitted;
        risq_column *scores;
        TRY(set_up(context, caller, (int64_t)4 * ROWS << i, &f));
        f.job.feature_count = 1;
        f.job.category_count = 0;
        CHECK_OK(risq_scorer_create(caller, &f.job, &f.unfitted));
        TRY(keep(context, f.unfitted));
        TRY(fit(context, caller, &f, &fitted, &scores));
        fitting[i] = risq_context_usage(caller)->bytes_uploaded;
        CHECK_OK(risq_scorer_predict_with(caller, fitted, f.events, NULL, &f.source, 1, &scores));
        TRY(keep(context, scores));
        scoring[i] = risq_context_usage(caller)->bytes_uploaded;
    }
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    CHECK(llround((double)(fitting[1] - fitting[0]) / (4 * ROWS)) == needed);
    CHECK(llround((double)(scoring[1] - scoring[0]) / (4 * ROWS)) == needed - 1);
    return RISQ_OK;
}

static risq_status scoring_again_for_defaults_repeats_no_warning(risq_context *context,
                                                                 risq_context *caller)
{
    static const char *const outcomes[] = {"amount"};
    static const risq_outcome_default defaults[] = {{"amount", 0, NULL}};
    static const risq_named_text features[] = {
        {"usual", "mean(amount, by=card, over=7d, self=false)"},
        {"seen", "count(from=earlier, by=holder, of=card, over=7d)"},
    };
    fixture f;
    risq_scorer *fitted;
    risq_column *scores;
    TRY(set_up(context, caller, ROWS, &f));
    SET_LIST(f.job.features, f.job.feature_count, features);
    SET_LIST(f.job.outcome_columns, f.job.outcome_column_count, outcomes);
    SET_LIST(f.job.outcome_defaults, f.job.outcome_default_count, defaults);
    f.job.category_count = 0;
    CHECK_OK(risq_scorer_create(caller, &f.job, &f.unfitted));
    TRY(keep(context, f.unfitted));
    TRY(frame_slice(context, f.source.rows, 0, ROWS / 2, &f.source.rows));
    TRY(fit(context, caller, &f, &fitted, &scores));
    CHECK(warning_count == 1 && strstr(warning, "past the end of the source \"earlier\""));
    return RISQ_OK;
}

static risq_status wrong_sources_are_refused(risq_context *context, risq_context *caller)
{
    fixture f;
    risq_scorer *made;
    TRY(set_up(context, caller, TODAY, &f));
    const risq_source twice[] = {f.source, f.source}, narrow = {"earlier", f.events};
    CHECK_FAILS(risq_scorer_fit(caller, f.unfitted, f.events, &made, NULL, NULL), RISQ_INVALID,
                "from=earlier");
    CHECK_FAILS(risq_scorer_fit_with(caller, f.unfitted, f.events, twice, 2, &made, NULL, NULL),
                RISQ_INVALID, "twice");
    CHECK_FAILS(risq_scorer_fit_with(caller, f.unfitted, f.events, &narrow, 1, &made, NULL, NULL),
                RISQ_INVALID, "source \"earlier\": no column \"at\"");
    CHECK_FAILS(risq_scorer_fit_with(caller, f.unfitted, f.events, twice, -1, &made, NULL, NULL),
                RISQ_INVALID, "negative");
    f.job.train_where = "count(from=earlier, over=1d) > 0";
    CHECK_FAILS(risq_scorer_create(caller, &f.job, &made), RISQ_INVALID,
                "train_where reads from=earlier");
    f.job.feature_count = 0;
    CHECK_FAILS(risq_scorer_create(caller, &f.job, &made), RISQ_INVALID,
                "no features to read the source");
    return RISQ_OK;
}

static risq_status any_allocation_may_fail(risq_context *context, risq_context *caller)
{
    fixture f;
    risq_scorer *fitted = NULL;
    risq_column *scores = NULL;
    TRY(set_up(context, caller, 80, &f));
    f.job.label = "amount > 30";
    f.job.features++; /* the first reads the amount */
    f.job.feature_count = 1;
    f.unfitted = NULL;
    SWEEP(f.unfitted, risq_scorer_create(caller, &f.job, &f.unfitted));
    SWEEP(fitted,
          risq_scorer_fit_with(caller, f.unfitted, f.events, &f.source, 1, &fitted, NULL, NULL));
    SWEEP(scores, risq_scorer_predict_with(caller, fitted, f.events, NULL, &f.source, 1, &scores));
    risq_live *live = NULL;
    SWEEP(live, risq_live_create_with(caller, fitted, f.events, &f.source, 1, NULL, &live));
    return RISQ_OK;
}

static risq_status
features_alone_check_their_sources_and_may_fail_to_allocate(risq_context *context,
                                                            risq_context *caller)
{
    static const risq_named_text expressions[] = {
        {"a", "rank(fraud, from=earlier, by=holder, of=card, over=30d)"},
        {"b", "corr(amount, time, by=card, of=terminal, over=9) + skew(amount, over=all)"},
        {"c", "is_new(lag(device, by=card), over=1d) + changes(device, over=1d)"},
    };
    risq_features_options options = {sizeof options, "time", RISQ_FLOAT64,
                                     .source_times = &(risq_named_text){"earlier", "at"},
                                     .source_time_count = -1};
    fixture f;
    risq_features *features = NULL;
    risq_frame *computed = NULL;
    risq_bytes *text = NULL;
    TRY(make_tables(context, caller, 40, &f));
    CHECK_FAILS(risq_features_create(caller, expressions, 3, &options, &features), RISQ_INVALID,
                "negative");
    options.source_time_count = 1;
    SWEEP(features, risq_features_create(caller, expressions, 3, &options, &features));
    CHECK_FAILS(risq_features_explain(caller, features, NULL, &f.source, 1, &text), RISQ_INVALID,
                "needs the events");
    SWEEP(text, risq_features_explain(caller, features, f.events, &f.source, 1, &text));
    SWEEP(computed,
          risq_features_transform_with(caller, features, f.events, &f.source, 1, &computed));
    return RISQ_OK;
}

int main(void)
{
    static const test tests[] = {
        TEST(a_saved_scorer_reads_its_source_as_in_training),
        TEST(a_source_goes_to_the_device_once),
        TEST(scoring_again_for_defaults_repeats_no_warning),
        TEST(wrong_sources_are_refused),
        TEST(any_allocation_may_fail),
        TEST(features_alone_check_their_sources_and_may_fail_to_allocate),
    };
    return run_tests(tests, COUNT_OF(tests));
}
