/* Snapshots of the live engine. test_live_random.c restores them at random points. */
#include <stdlib.h>
#include <unistd.h>

#include "damaging.h"
#include "live_trial.h"

/* These leave something in every part of a snapshot: whole events, the last few rows of a key, and
 * totals of each kind. */
static const risq_named_text features[] = {
    {"spread", "std(amount, by=user, over=all)"},
    {"least", "min(amount, by=user, over=all)"},
    {"shops", "distinct(shop, by=user, over=all)"},
    {"recent", "max(count(by=shop, over=10s), by=user, over=2)"},
    {"risk", "mean(fraud, by=shop, over=10s, self=false)"},
    {"usual", "median(rate, by=user, over=all)"},
    {"lean", "skew(rate, by=user, over=all)"},
    {"trend", "slope(rate, time, by=user, over=all)"},
    {"moves", "changes(shop, from=logins, by=user, over=all)"},
    {"pause", "since_last(from=logins, by=shop, of=user, over=all)"},
};

static risq_status busy_trial(risq_context *context, risq_context *caller, trial **made)
{
    const risq_live_options options = with_lateness("3s");
    TRY(start_trial(context, caller, features, COUNT_OF(features), &options, made));
    trial *t = *made;
    t->from.users = 2;
    for (int i = 0; i < 40; i++) {
        *next_payments(t) = draw_payment(&t->from, START + (3 * i - i % 2 * 4) * SECOND);
        *next_rows(t, LOGINS) = draw_payment(&t->from, START + 3 * SECOND * i);
        TRY(send_rows(context, t, LOGINS, OBSERVE, 1));
        TRY(send(context, t, SCORE, 1));
    }
    return report_fraud(context, t, t->count - 2, NULL);
}

static risq_status snapshot_of(risq_context *context, const trial *t, risq_bytes **bytes)
{
    risq_context *caller = t->caller;
    CHECK_OK(risq_live_to_bytes(caller, t->live, bytes));
    return keep(context, *bytes);
}

static risq_status a_file_restores_the_history_and_the_options(risq_context *context,
                                                               risq_context *caller)
{
    char path[] = "risq-test-XXXXXX";
    trial *t;
    risq_saved kind;
    risq_scorer *scorer;
    TRY(busy_trial(context, caller, &t));
    CHECK(close(mkstemp(path)) == 0);
    CHECK_OK(risq_live_save(caller, t->live, path));
    risq_live_free(t->live);
    t->live = NULL;
    CHECK_OK(risq_saved_identify(caller, path, &kind));
    CHECK_FAILS(risq_scorer_load(caller, path, &scorer), RISQ_DAMAGED, "not a scorer");
    CHECK_OK(risq_live_load(caller, path, &t->live));
    CHECK(unlink(path) == 0 && kind == RISQ_SAVED_LIVE);
    CHECK(state_of(t).events == t->count && state_of(t).latest_time == t->latest);
    TRY(send_new(context, t, SCORE, 5));
    *next_payments(t) = draw_payment(&t->from, t->latest - 3 * SECOND);
    return send(context, t, SCORE, 1);
}

static risq_status use_engine(risq_context *context, trial *t, risq_live *live,
                              const risq_event *events, int64_t count)
{
    risq_context *caller = t->caller;
    risq_bytes *again = NULL;
    double scores[8];
    const risq_value fraud[] = {{"id", RISQ_INT64, .integer = t->count - 1},
                                {"fraud", RISQ_INT64, .integer = 1}};
    const risq_status statuses[] = {
        risq_live_update(caller, live, &(risq_event){fraud, 2}, 1, NULL),
        risq_live_score(caller, live, events, count, scores, NULL),
        risq_live_to_bytes(caller, live, &again)};
    risq_bytes_free(again);
    for (int i = 0; i < COUNT_OF(statuses); i++)
        CHECK(statuses[i] == RISQ_OK || statuses[i] == RISQ_INVALID ||
              statuses[i] == RISQ_OUT_OF_MEMORY);
    return RISQ_OK;
}

/* A changed amount still makes a valid snapshot, so this asks only for no crash, and counts on the
 * sanitizers to see a stray read. test_archive.c damages the scorer's part. */
static risq_status damage_behind_a_good_checksum_is_harmless(risq_context *context,
                                                             risq_context *caller)
{
    enum { EVENTS = 6 };
    const uint8_t flips[] = {0x01, 0xff, 0x80, 0x02};
    trial *t;
    risq_bytes *snapshot, *scorer;
    risq_event *events;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(busy_trial(context, caller, &t));
    TRY(snapshot_of(context, t, &snapshot));
    CHECK_OK(risq_scorer_to_bytes(caller, t->scorer, &scorer));
    TRY(keep(context, scorer));
    for (int64_t i = 0; i < EVENTS; i++)
        next_payments(t)[i] = draw_payment(&t->from, t->latest + (i * i - 1) * SECOND);
    TRY(as_events(context, &t->from, next_payments(t), EVENTS, &events));

    uint8_t *bytes = (uint8_t *)risq_bytes_data(snapshot);
    int64_t size = risq_bytes_size(snapshot), skipped = risq_bytes_size(scorer) - HEADER_SIZE;
    int64_t refusals = 0, tries = getenv("RISQ_TEST_SCALE") ? COUNT_OF(flips) : 1;
    const uint8_t *inner =
        memmem(bytes, (size_t)size, (const char *)risq_bytes_data(scorer) + HEADER_SIZE, skipped);
    CHECK(inner);
    for (int64_t at = HEADER_SIZE; at < size; at += bytes + at == inner ? skipped : 1) {
        for (int i = 0; i < tries; i++) {
            risq_live *live = NULL;
            uint8_t flip = flips[(at + at / 8 + i) % COUNT_OF(flips)];
            bytes[at] ^= flip;
            seal(bytes, size);
            risq_status status = risq_live_from_bytes(caller, bytes, size, &live);
            bytes[at] ^= flip;
            refusals += status != RISQ_OK;
            if (status == RISQ_OK)
                status = use_engine(context, t, live, events, EVENTS);
            else
                CHECK_FAILS(status, RISQ_DAMAGED, "");
            risq_live_free(live);
            TRY(locate(context, live ? status : RISQ_OK, "byte %lld", (long long)at));
        }
    }
    CHECK(refusals > 100);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_file_restores_the_history_and_the_options),
        TEST(damage_behind_a_good_checksum_is_harmless),
    };
    return run_tests(tests, COUNT_OF(tests));
}
