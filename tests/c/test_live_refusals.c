/* What the live engine refuses. Each refusal names its cause, and the answers after it are those of
 * a batch that never had the event. */
#include "live_trial.h"

static const risq_named_text features[] = {
    {"spend", "sum(amount, by=user, over=1m)"},
    {"shops", "distinct(shop, by=user, over=all)"},
    {"peak", "max(count(by=shop, over=10s), by=user, over=1m)"},
    {"risk", "mean(fraud, by=shop, over=1m, self=false)"},
    {"country", "country"},
};

enum { LIST = 5, BAD = 2 };

static risq_status warm_trial(risq_context *context, risq_context *caller,
                              const risq_live_options *options, trial **t)
{
    TRY(start_trial(context, caller, features, COUNT_OF(features), options, t));
    return send_new(context, *t, SCORE, 30);
}

static risq_status check_unchanged(risq_context *context, trial *t)
{
    CHECK(state_of(t).events == t->count && state_of(t).latest_time == t->latest);
    TRY(send_new(context, t, SCORE, 3));
    return send_new(context, t, SCORE_FRAME, 3);
}

/* The bad one of the next payments: alone, in a list and, if `is_tabular`, in a frame. */
static risq_status check_refused(risq_context *context, trial *t, const risq_event *events,
                                 bool is_tabular, const char *reason)
{
    risq_context *caller = t->caller;
    double scores[LIST];
    for (call_kind kind = SCORE; kind <= OBSERVE; kind++) {
        CHECK_FAILS(call_with_events(t, kind, events + BAD, 1, scores, NULL), RISQ_INVALID, reason);
        CHECK_FAILS(call_with_events(t, kind, events, LIST, scores, NULL), RISQ_INVALID, reason);
        CHECK(strstr(risq_context_message(caller), "event 3: "));
    }
    if (is_tabular) {
        const risq_frame *frame;
        risq_column *column = NULL;
        TRY(as_frame(context, t->host, NULL, next_payments(t), LIST, FIELDS, &frame));
        CHECK_FAILS(risq_live_score_frame(caller, t->live, frame, NULL, &column, NULL),
                    RISQ_INVALID, reason);
        CHECK_FAILS(risq_live_observe_frame(caller, t->live, frame), RISQ_INVALID, reason);
        CHECK(!column);
    }
    return check_unchanged(context, t);
}

static risq_status refuse_datum(risq_context *context, trial *t, payment_field field, datum bad,
                                const char *reason)
{
    risq_event *events;
    draw_in_order(t, LIST);
    next_payments(t)[BAD].fields[USER] = whole(0);
    next_payments(t)[BAD].fields[field] = bad;
    TRY(as_events(context, &t->from, next_payments(t), LIST, &events));
    return locate(context, check_refused(context, t, events, true, reason), "%s", reason);
}

/* Puts `bad` in the place of a field. */
static risq_status refuse_value(risq_context *context, trial *t, payment_field field,
                                risq_value bad, const char *reason)
{
    risq_event *events;
    draw_in_order(t, LIST);
    TRY(as_events(context, &t->from, next_payments(t), LIST, &events));
    for (int64_t i = 0; i < events[BAD].count; i++)
        if (events[BAD].values[i].name == payment_fields[field].name)
            ((risq_value *)events[BAD].values)[i] = bad;
    return locate(context, check_refused(context, t, events, false, reason), "%s", reason);
}

static risq_status an_event_may_be_as_late_as_the_lateness_and_no_later(risq_context *context,
                                                                        risq_context *caller)
{
    trial *t;
    risq_live_options options = with_lateness("20s");
    TRY(warm_trial(context, caller, &options, &t));
    TRY(refuse_datum(context, t, TIME, whole(t->latest - 20 * SECOND - 1), "lateness"));
    *next_payments(t) = draw_payment(&t->from, t->latest - 20 * SECOND);
    TRY(send(context, t, SCORE, 1));

    options.lateness = "1h";
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    return refuse_datum(context, t, TIME, whole(t->latest - 21 * SECOND), "late");
}

static risq_status an_event_far_in_the_future_is_refused(risq_context *context,
                                                         risq_context *caller)
{
    trial *t;
    risq_live_options options = with_lateness("0s");
    const int64_t day = 86400 * SECOND, now = MAX(time(NULL) * SECOND, START + day);
    TRY(warm_trial(context, caller, &options, &t));
    TRY(refuse_datum(context, t, TIME, whole(now + 2 * day), "max_ahead"));

    options.max_gap = "1d";
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    TRY(refuse_datum(context, t, TIME, whole(t->latest + 2 * day), "max_gap"));

    options.max_gap = options.max_ahead = NULL;
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    *next_payments(t) = draw_payment(&t->from, now + 1000 * day);
    return send(context, t, SCORE, 1);
}

static risq_status a_bad_field_is_named_and_fails_its_whole_list(risq_context *context,
                                                                 risq_context *caller)
{
    const struct {
        payment_field field;
        risq_value value;
        const char *reason;
    } cases[] = {
        {AMOUNT, {"amount", RISQ_TEXT, .text = "12,50"}, "\"amount\": the text \"12,50\""},
        {AMOUNT, {"amount", RISQ_TIME_S, .integer = 5}, "\"amount\""},
        {AMOUNT, {"amount", RISQ_INT64, .integer = (INT64_C(1) << 53) + 1}, "\"amount\""},
        {AMOUNT, {"amount", .type = (risq_type)99}, "\"amount\""},
        {AMOUNT, {"amuont", .type = RISQ_FLOAT64}, "\"amount\" is missing"},
        {NOTE, {"user", RISQ_INT64, .integer = 1}, "\"user\" is given twice"},
        {USER, {"user", RISQ_FLOAT64, .real = 1.5}, "\"user\": 1.5"},
        {TIME, {"time", RISQ_TEXT, .text = "yesterday"}, "\"time\": the text \"yesterday\""},
        {TIME, {"time", RISQ_INT64, .integer = START}, "\"time\""},
        {TIME, {"time", RISQ_TIME_S, .integer = INT64_MAX}, "\"time\""},
        {USER, {.name = NULL}, "name"},
    };
    trial *t;
    TRY(warm_trial(context, caller, NULL, &t));
    for (int i = 0; i < COUNT_OF(cases); i++)
        TRY(refuse_value(context, t, cases[i].field, cases[i].value, cases[i].reason));
    return refuse_datum(context, t, TIME, (datum){0}, "\"time\"");
}

static risq_status a_value_too_great_to_sum_is_refused(risq_context *context, risq_context *caller)
{
    trial *t;
    TRY(warm_trial(context, caller, NULL, &t));
    TRY(refuse_datum(context, t, AMOUNT, real(0x1p63), "2^63"));
    draw_in_order(t, 1);
    next_payments(t)->fields[AMOUNT] = real(nextafter(0x1p63, 0));
    TRY(send(context, t, SCORE, 1));
    return check_unchanged(context, t);
}

static risq_status a_pair_refuses_a_great_value_only_beside_another(risq_context *context,
                                                                    risq_context *caller)
{
    const risq_named_text pair = {"pair", "cov(rate, amount, over=1h)"};
    trial *t;
    TRY(start_trial(context, caller, &pair, 1, NULL, &t));
    for (int has_rate = false; has_rate <= true; has_rate++) {
        draw_in_order(t, 1);
        next_payments(t)->fields[AMOUNT] = real(0x1p63);
        next_payments(t)->fields[RATE] = has_rate ? real(1) : (datum){0};
        CHECK(send(context, t, SCORE, 1) == (has_rate ? RISQ_INVALID : RISQ_OK));
    }
    CHECK(strstr(context->failure.text, "2^63"));
    return send_new(context, t, SCORE, 10);
}

/* It comes to light only once the events before it have been taken in. */
static risq_status a_window_too_great_to_sum_fails_its_whole_list(risq_context *context,
                                                                  risq_context *caller)
{
    const risq_named_text nested = {"nested", "sum(sum(amount, by=user, over=1h), over=1h)"};
    trial *t;
    TRY(start_trial(context, caller, &nested, 1, NULL, &t));
    for (call_kind kind = SCORE; kind <= OBSERVE_FRAME; kind += 1 + (kind == SCORE)) {
        TRY(send_new(context, t, SCORE, 10));
        for (int row = 0; row < LIST; row++) {
            payment *great = &next_payments(t)[row];
            *great = draw_payment(&t->from, t->latest);
            great->fields[USER] = whole(100);
            great->fields[AMOUNT] = real(0x1p61);
        }
        CHECK(send(context, t, kind, LIST) == RISQ_INVALID &&
              strstr(context->failure.text, "2^63"));
        TRY(check_unchanged(context, t));
    }
    return RISQ_OK;
}

static risq_status one_bad_report_fails_its_whole_list(risq_context *context, risq_context *caller)
{
    trial *t;
    TRY(warm_trial(context, caller, NULL, &t));
    draw_in_order(t, 1);
    next_payments(t)->fields[SHOP] = word("kiosk");
    TRY(send(context, t, SCORE, 1));
    const risq_value id = {"id", RISQ_INT64, .integer = t->count - 1},
                     fraud = {"fraud", RISQ_INT64, .integer = 1};
    const risq_value wrong[][2] = {{id, {"fraud", RISQ_TEXT, .text = "yes"}},
                                   {id, {"fraud", RISQ_FLOAT64, .real = 0x1p63}},
                                   {{"id", .type = RISQ_TEXT}, fraud}};
    const char *reasons[] = {"\"fraud\"", "2^63", "\"id\""};
    const payment follower = t->log[t->count - 1];
    for (int i = 0; i < COUNT_OF(wrong); i++) {
        const risq_event reports[] = {{(risq_value[]){id, fraud}, 2}, {wrong[i], 2}};
        CHECK_FAILS(risq_live_update(caller, t->live, reports, 2, NULL), RISQ_INVALID, reasons[i]);
        *next_payments(t) = follower;
        TRY(send(context, t, SCORE, 1));
    }
    return RISQ_OK;
}

static risq_status at_the_memory_limit_events_wait_for_a_higher_one(risq_context *context,
                                                                    risq_context *caller)
{
    trial *t;
    risq_live_options options = with_lateness("0s");
    TRY(warm_trial(context, caller, &options, &t));
    t->from.key_life = 1;
    options.memory_limit = state_of(t).bytes + 30000;
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    risq_status status = RISQ_OK;
    while (status == RISQ_OK && t->count < MOST_LOGGED / 2) {
        risq_event *event;
        draw_in_order(t, 1);
        TRY(as_events(context, &t->from, next_payments(t), 1, &event));
        status = risq_live_score(caller, t->live, event, 1, &(double){0}, NULL);
        log_as_joined(t, status == RISQ_OK);
    }
    CHECK_FAILS(status, RISQ_OUT_OF_MEMORY, "memory_limit");
    CHECK(state_of(t).bytes < 2 * options.memory_limit);
    TRY(send_new(context, t, PEEK, 1));
    options.memory_limit = 0;
    CHECK_OK(risq_live_configure(caller, t->live, &options));
    return check_unchanged(context, t);
}

static risq_status a_scorer_of_other_features_is_not_swapped_in(risq_context *context,
                                                                risq_context *caller)
{
    trial *t;
    risq_scorer *other;
    risq_named_text changed[COUNT_OF(features)];
    memcpy(changed, features, sizeof changed);
    changed[0].text = "sum(amount, by=user, over=2m)";
    TRY(warm_trial(context, caller, NULL, &t));
    TRY(train(context, t, live_job(changed, COUNT_OF(changed)), &other));
    CHECK(!risq_live_suits(t->live, other));
    CHECK_FAILS(risq_live_swap(caller, t->live, other), RISQ_INVALID, "features");
    CHECK(risq_live_scorer(t->live) == t->scorer);
    return check_unchanged(context, t);
}

static risq_status a_card_cannot_go_on_from_totals(risq_context *context, risq_context *caller)
{
    trial *t;
    const risq_frame *frame;
    risq_column *scores;
    if (context->device == RISQ_HOST)
        return RISQ_OK;
    TRY(warm_trial(context, caller, NULL, &t));
    TRY(restore(context, t, t->host));
    TRY(send_new(context, t, SCORE, 200));
    TRY(restore(context, t, caller));
    draw_in_order(t, LIST);
    TRY(as_frame(context, t->host, NULL, next_payments(t), LIST, FIELDS, &frame));
    CHECK_FAILS(risq_live_score_frame(caller, t->live, frame, NULL, &scores, NULL), RISQ_INVALID,
                "only totals");
    return send(context, t, SCORE, LIST);
}

static risq_status bad_arguments_are_named(risq_context *context, risq_context *caller)
{
    trial *t;
    risq_live *live = NULL;
    risq_scorer *unfitted;
    const risq_frame *unlabelled;
    risq_scorer_options job = live_job(features, COUNT_OF(features));
    risq_live_options options = with_lateness("soon");
    TRY(warm_trial(context, caller, NULL, &t));
    TRY(as_frame(context, t->host, NULL, t->log, t->count, FRAUD, &unlabelled));
    CHECK_OK(risq_scorer_create(caller, &job, &unfitted));
    TRY(keep(context, unfitted));
    CHECK_FAILS(risq_live_create(caller, unfitted, NULL, NULL, &live), RISQ_INVALID, "not fitted");
    CHECK_FAILS(risq_live_create(caller, t->scorer, unlabelled, NULL, &live), RISQ_INVALID,
                "fraud");
    CHECK_FAILS(risq_live_create(caller, t->scorer, NULL, &options, &live), RISQ_INVALID,
                "lateness");
    CHECK_FAILS(risq_live_configure(caller, t->live, &options), RISQ_INVALID, "lateness");
    CHECK_FAILS(risq_live_observe(caller, NULL, NULL, 0), RISQ_INVALID, "live");
    CHECK_FAILS(risq_live_observe(caller, t->live, NULL, 1), RISQ_INVALID, "events");
    CHECK_FAILS(risq_live_update(caller, t->live, NULL, 1, NULL), RISQ_INVALID, "reports");
    CHECK_FAILS(risq_live_observe_frame(caller, t->live, NULL), RISQ_INVALID, "events");
    CHECK(risq_live_observe(caller, t->live, &(risq_event){0}, -1) == RISQ_INVALID);
    CHECK(!live);
    return check_unchanged(context, t);
}

int main(void)
{
    const test tests[] = {
        TEST(an_event_may_be_as_late_as_the_lateness_and_no_later),
        TEST(an_event_far_in_the_future_is_refused),
        TEST(a_bad_field_is_named_and_fails_its_whole_list),
        TEST(a_value_too_great_to_sum_is_refused),
        TEST(a_pair_refuses_a_great_value_only_beside_another),
        TEST(a_window_too_great_to_sum_fails_its_whole_list),
        TEST(one_bad_report_fails_its_whole_list),
        TEST(at_the_memory_limit_events_wait_for_a_higher_one),
        TEST(a_scorer_of_other_features_is_not_swapped_in),
        TEST(a_card_cannot_go_on_from_totals),
        TEST(bad_arguments_are_named),
    };
    return run_tests(tests, COUNT_OF(tests));
}
