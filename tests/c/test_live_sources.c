/* Live scoring with other tables: which rows a source takes, and what is kept of them.
 * test_live_random.c compares the answers of random jobs. */
#include "live_trial.h"

#define HOUR (3600 * SECOND)

static const risq_named_text recent[] = {
    {"logins", "count(from=logins, by=user, over=1m)"},
    {"busiest", "max(count(from=logins, by=user, over=1m), over=1h)"},
};

static const risq_named_text endless[] = {
    {"shop", "last(shop, from=logins, by=user, over=all)"},
    {"visits", "sum(amount, from=visits, by=shop, over=1m)"},
};

static payment of_user_1(trial *t, int64_t time)
{
    payment made = draw_payment(&t->from, time);
    made.fields[USER] = whole(1);
    return made;
}

static risq_status offer_row(risq_context *context, trial *t, trial_source which, int64_t time)
{
    risq_status status;
    *next_rows(t, which) = of_user_1(t, time);
    TRY(offer_rows(context, t, which, OBSERVE, 1, &status));
    return status;
}

static risq_status score_at(risq_context *context, trial *t, int64_t time)
{
    *next_payments(t) = of_user_1(t, time);
    return send(context, t, SCORE, 1);
}

/* Of an event of user 1, which does not join. */
static risq_status check_features(risq_context *context, trial *t, int64_t time, double first,
                                  double second)
{
    risq_context *caller = t->caller;
    risq_event *event;
    double found[3];
    *next_payments(t) = of_user_1(t, time);
    TRY(as_events(context, &t->from, next_payments(t), 1, &event));
    CHECK_OK(risq_live_peek(caller, t->live, event, 1, &found[2], found));
    CHECK(found[0] == first && found[1] == second);
    return RISQ_OK;
}

static risq_status a_source_ahead_makes_no_event_late_and_is_not_seen_early(risq_context *context,
                                                                            risq_context *caller)
{
    trial *t;
    TRY(start_trial(context, caller, recent, COUNT_OF(recent), NULL, &t));
    CHECK_OK(offer_row(context, t, LOGINS, START + HOUR));
    CHECK_OK(offer_row(context, t, LOGINS, START));
    CHECK(state_of(t).latest_time == INT64_MIN && state_of(t).events == 0);
    TRY(check_features(context, t, START, 0, 0));
    TRY(score_at(context, t, START + 1));
    TRY(check_features(context, t, START + 60 * SECOND - 1, 1, 1));
    TRY(check_features(context, t, START + 60 * SECOND, 0, 1));
    TRY(check_features(context, t, START + HOUR + 1, 1, 1));
    CHECK_FAILS(offer_row(context, t, LOGINS, 4 * START), RISQ_INVALID,
                "source \"logins\": field \"seen\": 2190");
    return RISQ_OK;
}

static risq_status with_durations_alone_a_row_may_be_of_any_age(risq_context *context,
                                                                risq_context *caller)
{
    trial *t;
    TRY(start_trial(context, caller, recent, COUNT_OF(recent), NULL, &t));
    TRY(score_at(context, t, START));
    TRY(score_at(context, t, START + HOUR / 2));
    CHECK_OK(offer_row(context, t, LOGINS, START - SECOND));
    CHECK_OK(offer_row(context, t, LOGINS, START - 100 * HOUR));
    TRY(check_features(context, t, START + HOUR / 2, 0, 1));
    *next_payments(t) = of_user_1(t, START + HOUR / 2);
    return send(context, t, SCORE_FRAME, 1);
}

static risq_status
an_endless_window_holds_only_its_own_source_to_the_lateness(risq_context *context,
                                                            risq_context *caller)
{
    const risq_live_options options = with_lateness("5s");
    trial *t;
    TRY(start_trial(context, caller, endless, COUNT_OF(endless), &options, &t));
    TRY(score_at(context, t, START));
    CHECK_OK(offer_row(context, t, LOGINS, START - 5 * SECOND));
    CHECK_FAILS(offer_row(context, t, LOGINS, START - 5 * SECOND - 1), RISQ_INVALID,
                "lateness is 5s");
    CHECK_OK(offer_row(context, t, VISITS, START - HOUR));
    CHECK(state_of(t).source_rows == 2 && state_of(t).events == 1);
    return score_at(context, t, START);
}

static bool has_names(const risq_field *fields, int64_t count, const char *first,
                      const char *second, const char *third)
{
    const char *names[] = {first, second, third};
    bool agree = count == COUNT_OF(names);
    for (int64_t i = 0; agree && i < count; i++)
        agree = strcmp(fields[i].name, names[i]) == 0;
    return agree;
}

static risq_status each_table_has_its_own_fields(risq_context *context, risq_context *caller)
{
    trial *t;
    int64_t count;
    TRY(start_trial(context, caller, endless, COUNT_OF(endless), NULL, &t));
    const risq_field *fields = risq_live_fields(t->live, &count);
    CHECK(has_names(fields, count, "time", "user", "shop"));
    fields = risq_live_source_fields(t->live, "logins", &count);
    CHECK(has_names(fields, count, "seen", "shop", "user") && fields[0].type == RISQ_TIME_NS);
    fields = risq_live_source_fields(t->live, "visits", &count);
    CHECK(has_names(fields, count, "time", "amount", "shop") && fields[1].type == RISQ_FLOAT64);
    CHECK(!risq_live_source_fields(t->live, "login", &count) && count == 0);
    CHECK(!risq_live_source_fields(t->live, NULL, &count));
    return RISQ_OK;
}

static risq_status a_bad_source_or_row_is_named_and_changes_nothing(risq_context *context,
                                                                    risq_context *caller)
{
    risq_value values[] = {{"time", RISQ_TIME_NS, .integer = START},
                           {"shop", RISQ_TEXT, .text = "7"},
                           {"amount", RISQ_FLOAT64, .real = 1e19}};
    const risq_event rows[] = {{values, 3}, {values, 2}};
    trial *t;
    const risq_frame *frame;
    risq_live *other;
    TRY(start_trial(context, caller, endless, COUNT_OF(endless), NULL, &t));
    CHECK_FAILS(risq_live_observe_source(caller, t->live, "visit", rows, 1), RISQ_INVALID,
                "Did you mean \"visits\"");
    CHECK_FAILS(risq_live_observe_source(caller, t->live, NULL, rows, 1), RISQ_INVALID, "source");
    CHECK_FAILS(risq_live_observe_source(caller, t->live, "visits", rows, 2), RISQ_INVALID,
                "source \"visits\": row 2: field \"amount\" is missing");
    CHECK_FAILS(risq_live_observe_source(caller, t->live, "visits", rows, 1), RISQ_INVALID,
                "too large");
    CHECK_FAILS(risq_live_observe_source_frame(caller, t->live, "visits", NULL), RISQ_INVALID,
                "rows");
    draw_in_order(t, 2);
    TRY(as_frame(context, t->host, NULL, next_payments(t), 2, FIELDS, &frame));
    const risq_source sources[] = {{"visits", frame}, {"visits", frame}, {"logins", frame}};
    CHECK_FAILS(risq_live_create_with(caller, t->scorer, NULL, sources, 2, NULL, &other),
                RISQ_INVALID, "twice");
    CHECK_FAILS(risq_live_create_with(caller, t->scorer, NULL, sources + 1, 2, NULL, &other),
                RISQ_INVALID, "source \"logins\": no column \"seen\"");
    CHECK(state_of(t).source_rows == 0 && state_of(t).held_source_rows == 0);
    return send_new(context, t, SCORE, 3);
}

static risq_status a_sources_rows_go_as_the_events_move_on(risq_context *context,
                                                           risq_context *caller)
{
    trial *t;
    TRY(start_trial(context, caller, endless, COUNT_OF(endless), NULL, &t));
    for (int64_t second = 0; second < 10; second++)
        CHECK_OK(offer_row(context, t, LOGINS, START + second * SECOND));
    TRY(score_at(context, t, START + 65 * SECOND + 1));
    bool keeps_all = context->device != RISQ_HOST;
    CHECK(state_of(t).held_source_rows == (keeps_all ? 10 : 4) && state_of(t).held_events == 1);
    TRY(restore(context, t, caller));
    CHECK(state_of(t).held_source_rows == (keeps_all ? 10 : 4) && state_of(t).source_rows == 10);
    return score_at(context, t, START + HOUR);
}

static risq_status the_memory_limit_refuses_a_sources_rows_too(risq_context *context,
                                                               risq_context *caller)
{
    risq_live_options options = with_lateness("0s");
    trial *t;
    TRY(start_trial(context, caller, recent, COUNT_OF(recent), NULL, &t));
    TRY(score_at(context, t, START));
    options.memory_limit = state_of(t).bytes;
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    CHECK_FAILS(offer_row(context, t, LOGINS, START + 5 * HOUR), RISQ_OUT_OF_MEMORY,
                "memory_limit");
    CHECK_OK(risq_live_configure(caller, t->live, NULL));
    CHECK_OK(offer_row(context, t, LOGINS, START));
    return score_at(context, t, START + 1);
}

static risq_status a_scorer_with_another_time_for_a_source_does_not_suit(risq_context *context,
                                                                         risq_context *caller)
{
    risq_scorer_options job = live_job(recent, COUNT_OF(recent));
    risq_scorer *other;
    trial *t;
    TRY(start_trial(context, caller, recent, COUNT_OF(recent), NULL, &t));
    TRY(train(context, t, job, &other));
    CHECK(risq_live_suits(t->live, other));
    job.source_time_count = 0;
    TRY(train(context, t, job, &other));
    CHECK(!risq_live_suits(t->live, other));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_source_ahead_makes_no_event_late_and_is_not_seen_early),
        TEST(with_durations_alone_a_row_may_be_of_any_age),
        TEST(an_endless_window_holds_only_its_own_source_to_the_lateness),
        TEST(each_table_has_its_own_fields),
        TEST(a_bad_source_or_row_is_named_and_changes_nothing),
        TEST(a_sources_rows_go_as_the_events_move_on),
        TEST(the_memory_limit_refuses_a_sources_rows_too),
        TEST(a_scorer_with_another_time_for_a_source_does_not_suit),
    };
    return run_tests(tests, COUNT_OF(tests));
}
