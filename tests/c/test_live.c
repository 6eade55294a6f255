/* The live engine's rules, on cases small enough to work out by hand. */
#include "live_trial.h"

/* Scores a payment by one user at one shop, and gives the first feature. */
static risq_status pay(risq_context *context, trial *t, call_kind kind, int64_t second,
                       double amount, double *feature)
{
    risq_context *caller = t->caller;
    const risq_value values[] = {{"id", RISQ_INT64, .integer = t->from.drawn++},
                                 {"time", RISQ_TIME_S, .integer = START / SECOND + second},
                                 {"user", RISQ_INT64, .integer = 1},
                                 {"amount", RISQ_FLOAT64, .real = amount}};
    CHECK_OK(call_with_events(t, kind, &(risq_event){values, COUNT_OF(values)}, 1, &(double){0},
                              feature));
    return RISQ_OK;
}

static risq_status scored_and_observed_events_join_and_peeked_ones_do_not(risq_context *context,
                                                                          risq_context *caller)
{
    const risq_named_text spend = {"spend", "sum(amount, by=user, over=60s)"};
    const risq_live_options options = with_lateness("30s");
    const struct {
        call_kind kind;
        int64_t second;
        double amount, expected;
    } steps[] = {
        {SCORE, 0, 1, 1},    {OBSERVE, 10, 2, 0}, {PEEK, 10, 4, 7},     {PEEK, 5000, 8, 8},
        {SCORE, 60, 16, 18}, {SCORE, 30, 32, 35}, {SCORE, 60, 64, 114},
    };
    trial *t;
    TRY(start_trial(context, caller, &spend, 1, &options, &t));
    CHECK(state_of(t).latest_time == INT64_MIN);
    for (int i = 0; i < COUNT_OF(steps); i++) {
        double found = 0;
        TRY(pay(context, t, steps[i].kind, steps[i].second, steps[i].amount, &found));
        CHECK(found == steps[i].expected);
    }
    risq_live_state state = state_of(t);
    CHECK(state.events == 5 && state.keys == 1 && state.latest_time == START + 60 * SECOND);
    return RISQ_OK;
}

static risq_status a_report_counts_until_no_window_holds_its_event(risq_context *context,
                                                                   risq_context *caller)
{
    const risq_named_text risk = {"risk", "mean(fraud, by=user, over=60s, delay=10s)"};
    trial *t;
    double found;
    bool was_held;
    const risq_value fraud[] = {{"id", RISQ_INT64, .integer = 0},
                                {"fraud", RISQ_INT64, .integer = 1}};
    const risq_value withdrawal[] = {{"id", RISQ_TEXT, .text = "0"}, {"fraud", .type = RISQ_TEXT}};
    TRY(start_trial(context, caller, &risk, 1, NULL, &t));
    TRY(pay(context, t, SCORE, 0, 1, &found));
    TRY(pay(context, t, SCORE, 20, 1, &found));
    CHECK(found == 0);
    CHECK_OK(risq_live_update(caller, t->live, &(risq_event){fraud, 2}, 1, &was_held));
    TRY(pay(context, t, SCORE, 30, 1, &found));
    CHECK(was_held && found == 0.5);
    CHECK_OK(risq_live_update(caller, t->live, &(risq_event){withdrawal, 2}, 1, &was_held));
    TRY(pay(context, t, SCORE, 31, 1, &found));
    CHECK(was_held && found == 0);
    TRY(pay(context, t, SCORE, 1000, 1, &found));
    CHECK_OK(risq_live_update(caller, t->live, &(risq_event){fraud, 2}, 1, &was_held));
    CHECK(!was_held);
    return RISQ_OK;
}

static risq_status the_fields_are_those_that_are_read(risq_context *context, risq_context *caller)
{
    const risq_named_text features[] = {
        {"risk", "mean(fraud, by=(shop, rate), over=1h, self=false)"},
        {"odd", "serial > big or is_null(note) or hour(opened) > amount"}};
    const risq_field expected[] = {
        {"time", RISQ_TIME_NS, false},   {"id", RISQ_TEXT, true},
        {"fraud", RISQ_FLOAT64, true},   {"shop", RISQ_TEXT, false},
        {"rate", RISQ_FLOAT64, false},   {"serial", RISQ_UINT64, false},
        {"big", RISQ_INT64, false},      {"note", RISQ_BOOL, false},
        {"opened", RISQ_TIME_US, false}, {"amount", RISQ_FLOAT64, false}};
    trial *t;
    int64_t count, matches = 0;
    TRY(start_trial(context, caller, features, COUNT_OF(features), NULL, &t));
    const risq_field *fields = risq_live_fields(t->live, &count);
    for (int64_t i = 0; i < count; i++)
        for (int j = 0; j < COUNT_OF(expected); j++)
            matches += strcmp(fields[i].name, expected[j].name) == 0 &&
                       fields[i].type == expected[j].type &&
                       fields[i].is_optional == expected[j].is_optional;
    CHECK(count == COUNT_OF(expected) && matches == count);
    CHECK(strcmp(risq_live_id(t->live), "id") == 0);
    return RISQ_OK;
}

static risq_status a_scorer_without_windows_holds_nothing(risq_context *context,
                                                          risq_context *caller)
{
    trial *t;
    TRY(start_trial(context, caller, NULL, 0, NULL, &t));
    for (call_kind kind = SCORE; kind <= OBSERVE_FRAME; kind++) {
        TRY(send_new(context, t, kind, 20));
        TRY(restore(context, t, caller));
    }
    CHECK(state_of(t).events == 80 && state_of(t).held_events == 0);
    return RISQ_OK;
}

/* Large enough to cross the pieces in which the history is kept and copied. */
static risq_status large_frames_see_reports_and_single_events(risq_context *context,
                                                              risq_context *caller)
{
    const risq_named_text features[] = {
        {"risk", "sum(fraud, by=shop, over=1d, delay=1s)"},
        {"shops", "distinct(shop, by=user, over=1h)"},
    };
    trial *t;
    TRY(start_trial(context, caller, features, COUNT_OF(features), NULL, &t));
    t->from.key_life = 500;
    for (int round = 0; round < 3; round++) {
        TRY(send_new(context, t, SCORE_FRAME, 2500));
        TRY(report_fraud(context, t, t->count - 1, NULL));
        TRY(report_fraud(context, t, t->count - 2100, NULL));
        TRY(send_new(context, t, SCORE, 2));
    }
    CHECK((state_of(t).card_bytes > 0) == (context->device != RISQ_HOST));
    return RISQ_OK;
}

static risq_status auto_takes_a_card_from_10000_events(risq_context *context, risq_context *caller)
{
    const risq_named_text spend = {"spend", "sum(amount, by=user, over=1h)"};
    trial *t;
    char plugin[PATH_SIZE];
    risq_context_options options;
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    risq_context_defaults(&options, sizeof options);
    options.plugin = memcpy(plugin, caller->plugin, sizeof plugin);
    CHECK_OK(risq_context_configure(caller, &options));
    TRY(start_trial(context, caller, &spend, 1, NULL, &t));
    TRY(send_new(context, t, SCORE_FRAME, 100));
    CHECK(state_of(t).card_bytes == 0);
    TRY(send_new(context, t, SCORE_FRAME, 10000));
    CHECK(state_of(t).card_bytes > 0);
    return send_new(context, t, SCORE_FRAME, 100);
}

static risq_status a_long_list_goes_to_the_card_that_is_asked_for(risq_context *context,
                                                                  risq_context *caller)
{
    const risq_named_text spend = {"spend", "sum(amount, by=user, over=1h)"};
    trial *t;
    TRY(start_trial(context, caller, &spend, 1, NULL, &t));
    TRY(send_new(context, t, SCORE, 100));
    CHECK(state_of(t).card_bytes == 0);
    TRY(send_new(context, t, SCORE, 10000));
    CHECK((state_of(t).card_bytes > 0) == (context->device != RISQ_HOST));
    return send_new(context, t, SCORE, 100);
}

int main(void)
{
    const test tests[] = {
        TEST(scored_and_observed_events_join_and_peeked_ones_do_not),
        TEST(a_report_counts_until_no_window_holds_its_event),
        TEST(the_fields_are_those_that_are_read),
        TEST(a_scorer_without_windows_holds_nothing),
        TEST(large_frames_see_reports_and_single_events),
        TEST(a_long_list_goes_to_the_card_that_is_asked_for),
        TEST(auto_takes_a_card_from_10000_events),
    };
    return run_tests(tests, COUNT_OF(tests));
}
