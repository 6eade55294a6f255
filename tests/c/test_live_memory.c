/* The live engine's memory: what it lets go of, and what happens when there is none. */
#include "features/live/value_tree.h"
#include "live_trial.h"

enum { ROUNDS = 12, ROUND_EVENTS = 1024 };

/* Scores a payment a second. They are not logged. */
static risq_status run_round(risq_context *context, trial *t, bool is_frame)
{
    risq_context *caller = t->caller;
    scope_mark mark = scope_open(context);
    for (int64_t row = 0; row < ROUND_EVENTS; row++)
        t->log[row] = draw_payment(&t->from, t->latest += SECOND);
    if (is_frame) {
        const risq_frame *frame;
        risq_column *scores;
        TRY(as_frame(context, t->host, NULL, t->log, ROUND_EVENTS, FIELDS, &frame));
        CHECK_OK(risq_live_score_frame(caller, t->live, frame, NULL, &scores, NULL));
        risq_column_free(scores);
    } else {
        risq_event *events;
        double scores[ROUND_EVENTS];
        TRY(as_events(context, &t->from, t->log, ROUND_EVENTS, &events));
        CHECK_OK(risq_live_score(caller, t->live, events, ROUND_EVENTS, scores, NULL));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

/* The peaks of the last third of the rounds are within a tenth of those of the first. */
static risq_status check_flat(risq_context *context, trial *t, int frame_period)
{
    int64_t peaks[3][4] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        TRY(run_round(context, t, round % frame_period == 0));
        risq_live_state state = state_of(t);
        const int64_t sizes[] = {state.bytes, state.card_bytes, state.keys, state.held_events};
        for (int i = 0; i < COUNT_OF(sizes); i++)
            peaks[3 * round / ROUNDS][i] = MAX(peaks[3 * round / ROUNDS][i], sizes[i]);
    }
    CHECK(peaks[0][0] > 0 && state_of(t).events == (int64_t)ROUNDS * ROUND_EVENTS);
    for (int i = 0; i < COUNT_OF(*peaks); i++)
        if (10 * peaks[2][i] > 11 * peaks[0][i])
            return FAIL(context, RISQ_INVALID, "size %d grew from %lld to %lld", i,
                        (long long)peaks[0][i], (long long)peaks[2][i]);
    return RISQ_OK;
}

static risq_status ever_new_keys_leave_durations_state_flat(risq_context *context,
                                                            risq_context *caller)
{
    const risq_named_text features[] = {
        {"spend", "sum(amount, by=user, over=10m)"},
        {"shops", "distinct(shop, over=5m)"},
        {"peak", "max(count(by=shop, over=1m), by=(user, shop), over=5m)"},
        {"risk", "mean(fraud, by=shop, over=5m, delay=1m)"},
        {"usual", "median(amount, over=5m)"},
        {"moves", "changes(lag(shop, by=shop, of=user, over=1m), over=5m)"},
    };
    const risq_live_options options = with_lateness("1m");
    for (int frame_period = 1; frame_period <= 2; frame_period++) {
        trial *t;
        TRY(start_trial(context, caller, features, COUNT_OF(features), &options, &t));
        t->from.key_life = 1;
        TRY(check_flat(context, t, frame_period));
    }
    return RISQ_OK;
}

/* On the host only: a card computes from the events, and so keeps them. */
static risq_status fixed_keys_leave_endless_windows_state_flat(risq_context *context,
                                                               risq_context *caller)
{
    const risq_named_text features[] = {
        {"spread", "std(amount, by=user, over=all)"},
        {"least", "min(amount, by=user, over=all, delay=1m)"},
        {"shops", "distinct(shop, by=user, over=all)"},
        {"recent", "max(sum(amount, by=shop, over=all), by=user, over=20)"},
        {"shop", "first(shop, by=user, over=all)"},
        {"rate", "rank(rate, by=user, over=all)"},
        {"pause", "since_last(by=shop, of=user, over=all)"},
        {"trend", "slope(amount, time, by=user, over=all)"},
    };
    trial *t;
    if (context->device != RISQ_HOST)
        return RISQ_OK;
    TRY(start_trial(context, caller, features, COUNT_OF(features), NULL, &t));
    return check_flat(context, t, 2);
}

typedef risq_status step(risq_context *context, trial *t, int detail);

static risq_status send_late(risq_context *context, trial *t, int kind)
{
    for (int row = 0; row < 3; row++)
        next_payments(t)[row] = draw_payment(&t->from, t->latest + (row == 1 ? -5 : 9) * SECOND);
    return send(context, t, (call_kind)kind, 3);
}

static risq_status send_logins(risq_context *context, trial *t, int kind)
{
    for (int row = 0; row < 3; row++)
        next_rows(t, LOGINS)[row] = draw_payment(&t->from, t->latest + (row * 9 - 9) * SECOND);
    return send_rows(context, t, LOGINS, (call_kind)kind, 3);
}

static risq_status send_verdicts(risq_context *context, trial *t, int count)
{
    report reports[4] = {0};
    for (int i = 0; i < count; i++) {
        reports[i] = (report){t->log[t->count - 1 - i].fields[ID].integer,
                              {[FRAUD] = true, [VERDICT] = true},
                              {{[FRAUD] = whole(1), [VERDICT] = draw_shop(&t->from)}}};
    }
    return send_reports(context, t, reports, count, NULL);
}

static risq_status start_again(risq_context *context, trial *t, int from_snapshot)
{
    risq_context *caller = t->caller;
    const risq_live_options options = with_lateness("30s");
    const risq_frame *history;
    source_list sources;
    risq_live *started;
    if (from_snapshot)
        return restore(context, t, caller);
    TRY(as_frame(context, t->host, NULL, t->log, t->count, FIELDS, &history));
    TRY(list_sources(context, t, risq_scorer_settings(t->scorer), t->sources, &sources));
    ATTEMPT(t, risq_live_create_with(caller, t->scorer, history, sources.each, sources.count,
                                     &options, &started));
    risq_live_free(t->live);
    t->live = started;
    return RISQ_OK;
}

static risq_status swap_again(risq_context *context, trial *t, int unused)
{
    (void)unused;
    risq_context *caller = t->caller;
    ATTEMPT(t, risq_live_swap(caller, t->live, t->scorer));
    return RISQ_OK;
}

/* Each attempt has new payments, so any trace of one that failed spoils the answers at the end. */
static risq_status sweep(risq_context *context, trial *t, step *attempt, int detail)
{
    t->was_stopped = true;
    for (t->failure = 1; t->was_stopped; t->failure += trial_step()) {
        scope_mark mark = scope_open(context);
        TRY(locate(context, attempt(context, t, detail), "allocation %lld", (long long)t->failure));
        CHECK(state_of(t).events == t->count);
        scope_close(context, mark);
    }
    t->failure = 0;
    return send_new(context, t, SCORE, 4);
}

/* The sanitizer build finds what a failure leaks. */
static risq_status every_allocation_of_a_live_call_can_fail(risq_context *context,
                                                            risq_context *caller)
{
    const risq_named_text features[] = {
        {"verdicts", "distinct(verdict, by=user, over=1m, self=false)"},
        {"peak", "max(sum(fraud, by=shop, over=1m, self=false), by=user, over=5)"},
        {"country", "country"},
        {"usual", "median(count(from=logins, by=user, over=1m), by=user, over=1m)"},
    };
    const risq_live_options options = with_lateness("30s");
    trial *t;
    TRY(start_trial(context, caller, features, COUNT_OF(features), &options, &t));
    t->from.key_life = 40;
    for (int kind = SCORE; kind <= OBSERVE_FRAME; kind++)
        TRY(locate(context, sweep(context, t, send_late, kind), "call of kind %d", kind));
    TRY(sweep(context, t, send_logins, OBSERVE));
    TRY(sweep(context, t, send_logins, OBSERVE_FRAME));
    TRY(sweep(context, t, send_verdicts, 4));
    TRY(sweep(context, t, swap_again, 0));
    TRY(sweep(context, t, start_again, true));
    TRY(sweep(context, t, send_verdicts, 2));
    return sweep(context, t, start_again, false);
}

/* The state is then read again from the log, while the brief window still has rows that it has
 * finished with and the long one has none. */
static risq_status a_failure_half_way_counts_no_event_twice(risq_context *context,
                                                            risq_context *caller)
{
    const risq_named_text features[] = {{"brief", "max(count(by=user, over=1s), by=user, over=1s)"},
                                        {"long", "count(count(over=1s), over=1h)"}};
    trial *t;
    TRY(start_trial(context, caller, features, COUNT_OF(features), NULL, &t));
    for (int64_t nth = 1, has_failed = true; has_failed; nth += trial_step()) {
        for (int64_t row = 0; row < 9; row++) {
            next_payments(t)[row] = draw_payment(&t->from, t->latest + row * SECOND);
            next_payments(t)[row].fields[USER] = whole(row < 8 ? 0 : nth);
        }
        TRY(send(context, t, SCORE, 8));
        t->failure = nth;
        TRY(send(context, t, SCORE, 1));
        has_failed = t->was_stopped;
        t->failure = 0;
    }
    return RISQ_OK;
}

/* Without balance, these would make a tree as deep as they are many, and overflow the stack. */
static risq_status
values_in_order_leave_a_tree_shallow_and_its_memory_returns(risq_context *context,
                                                            risq_context *caller)
{
    enum { VALUES = 400000, LEFT = 10 };
    (void)caller;
    heap memory = {0};
    value_tree tree = {.users = 1};
    if (context->device == RISQ_HOST)
        return RISQ_OK; /* once is enough */
    for (uint64_t value = 0; value < VALUES; value++) {
        TRY(values_make_room(context, &memory, &tree, 1));
        values_hold(&tree, value);
        values_count(&tree, 0, value, 2);
    }
    CHECK(values_find(&tree, 0, 1234).below == 2468 && values_select(&tree, 0, 2469).value == 1234);
    for (uint64_t value = 0; value < VALUES - LEFT; value++) {
        values_count(&tree, 0, value, -2);
        values_drop(&tree, value);
    }
    TRY(values_make_room(context, &memory, &tree, 0));
    CHECK(values_select(&tree, 0, 0).value == VALUES - LEFT && memory.bytes < 1000);
    values_free(&memory, &tree);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(ever_new_keys_leave_durations_state_flat),
        TEST(fixed_keys_leave_endless_windows_state_flat),
        TEST(a_failure_half_way_counts_no_event_twice),
        TEST(every_allocation_of_a_live_call_can_fail),
        TEST(values_in_order_leave_a_tree_shallow_and_its_memory_returns),
    };
    return run_tests(tests, COUNT_OF(tests));
}
