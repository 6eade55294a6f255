/* Random jobs, each given a random run of calls, with every answer compared with the batch
 * engine's.
 *
 * RISQ_TEST_SCALE multiplies the number of jobs, and RISQ_TEST_SEED runs only the one that a
 * failure names. */
#include <stdlib.h>

#include "live_jobs.h"
#include "live_trial.h"

enum { JOBS = 25, STEPS = 50, MOST_IN_A_CALL = 2500 };

/* There each late event computes all later ones again. */
enum { MOST_WITH_NESTING = 300 };

typedef struct script {
    trial *t;
    risq_context *backend; /* the one under test */
    drawn_features drawn;
    risq_scorer_options job;
    int64_t lateness;
    int64_t earliest; /* that is not too late */
    bool has_floods;  /* calls large enough to make the engine tidy up */
} script;

static const struct {
    const char *text;
    int64_t length;
} latenesses[] = {
    {"0s", 0}, {"0s", 0}, {"3s", 3 * SECOND}, {"45s", 45 * SECOND}, {"1h", 3600 * SECOND}};

static risq_live_options draw_options(script *s)
{
    int64_t choice = below(&s->t->from, COUNT_OF(latenesses));
    s->lateness = latenesses[choice].length;
    return with_lateness(latenesses[choice].text);
}

static int64_t draw_count(script *s)
{
    source *from = &s->t->from;
    if (s->has_floods && one_in(from, 6) && s->t->count < MOST_LOGGED - 3 * MOST_IN_A_CALL)
        return below(from, s->drawn.nesting ? MOST_WITH_NESTING : MOST_IN_A_CALL);
    return one_in(from, 2) ? 1 : below(from, one_in(from, 4) ? 60 : 6);
}

/* Payments that may follow ones up to `latest`, of which none is before `earliest`. Returns the
 * latest time after them. An id is used again only by the newest, which is then plainly the latest
 * event with that id. */
static int64_t draw_payments(script *s, payment *payments, int64_t count, int64_t earliest,
                             int64_t latest)
{
    source *from = &s->t->from;
    bool is_burst = one_in(from, 5), is_shuffled = one_in(from, 2);
    for (int64_t row = 0; row < count; row++) {
        int64_t time = latest + (is_burst && !one_in(from, 20) ? 0 : draw_pause(from));
        if (is_shuffled && one_in(from, 2)) {
            int64_t steps = (latest - earliest) / from->time_step;
            time = latest - (one_in(from, 4) ? steps : below(from, steps + 1)) * from->time_step;
        }
        payments[row] = draw_payment(from, time);
        if (time >= latest && one_in(from, 30)) {
            int64_t back = below(from, 10);
            payments[row].fields[ID] = one_in(from, 2) ? (datum){0} : whole(from->drawn - 1 - back);
        }
        for (int field = FRAUD; field < FIELDS; field++)
            if (one_in(from, 4))
                payments[row].fields[field] = draw_outcome(from, field);
        latest = MAX(latest, time);
    }
    return latest;
}

static risq_status send_drawn(risq_context *context, script *s, call_kind kind)
{
    trial *t = s->t;
    int64_t count = kind == PEEK ? 1 + below(&t->from, 2) : draw_count(s);
    draw_payments(s, next_payments(t), count, s->earliest, t->latest);
    if (kind == PEEK && one_in(&t->from, 3))
        next_payments(t)->fields[TIME].integer += SECOND << below(&t->from, 16);
    return send(context, t, kind, count);
}

/* Perhaps on the engine's device, and perhaps without the outcomes. */
static risq_status draw_frame(risq_context *context, script *s, payment *payments, int64_t count,
                              const risq_frame **frame)
{
    trial *t = s->t;
    risq_context *caller = t->caller;
    int width = one_in(&t->from, 3) ? FRAUD : FIELDS;
    for (int64_t row = 0; row < count; row++)
        for (int field = width; field < FIELDS; field++)
            payments[row].fields[field] = (datum){0};
    TRY(as_frame(context, t->host, &t->from, payments, count, width, frame));
    if (!one_in(&t->from, 4))
        return RISQ_OK;
    risq_frame *moved;
    CHECK_OK(risq_frame_move(caller, *frame, &moved));
    *frame = moved;
    return keep(context, moved);
}

static risq_status send_drawn_reports(risq_context *context, script *s)
{
    trial *t = s->t;
    report reports[8] = {0};
    bool were_held[COUNT_OF(reports)];
    int64_t count = 1 + below(&t->from, COUNT_OF(reports));
    for (int64_t i = 0; i < count; i++) {
        reports[i].id = t->from.drawn - below(&t->from, 2 + below(&t->from, 2 + t->from.drawn));
        if (one_in(&t->from, 2))
            reports[i].id = t->from.drawn - below(&t->from, 15);
        reports[i].is_given[FRAUD + below(&t->from, FIELDS - FRAUD)] = true;
        for (int field = FRAUD; field < FIELDS; field++) {
            reports[i].is_given[field] |= one_in(&t->from, 2);
            if (!one_in(&t->from, 5))
                reports[i].outcomes.fields[field] = draw_outcome(&t->from, field);
        }
    }
    return send_reports(context, t, reports, count, one_in(&t->from, 4) ? NULL : were_held);
}

/* Two frames, of which the first announces the second. That one may be bad or never come, and
 * reports may come between them. */
static risq_status send_announced(risq_context *context, script *s)
{
    trial *t = s->t;
    const risq_frame *first, *second;
    int64_t count = draw_count(s), next_count = draw_count(s);
    payment *payments = next_payments(t);
    int64_t latest = draw_payments(s, payments, count, s->earliest, t->latest);
    draw_payments(s, payments + count, next_count, MAX(s->earliest, latest - s->lateness), latest);
    bool is_bad = one_in(&t->from, 6);
    TRY(draw_frame(context, s, payments, count, &first));
    TRY(is_bad ? as_frame(context, t->host, NULL, payments + count, next_count, TIME, &second)
               : draw_frame(context, s, payments + count, next_count, &second));
    TRY(send_frame(context, t, SCORE_FRAME, first, second));
    if (t->was_stopped || is_bad || one_in(&t->from, 6))
        return RISQ_OK;
    if (one_in(&t->from, 3))
        TRY(send_drawn_reports(context, s));
    return send_frame(context, t, one_in(&t->from, 6) ? OBSERVE_FRAME : SCORE_FRAME, second, NULL);
}

/* Good payments and one that is just too late, or absurdly early. */
static risq_status send_refused(risq_context *context, script *s)
{
    trial *t = s->t;
    risq_context *caller = t->caller;
    int64_t count = 1 + below(&t->from, 8);
    payment *payments = next_payments(t);
    if (s->earliest == START || state_of(t).held_events == 0) /* no limit yet, or no windows */
        return RISQ_OK;
    draw_payments(s, payments, count, s->earliest, t->latest);
    int64_t time = one_in(&t->from, 2) ? s->earliest - 1 : 4 * START;
    payments[below(&t->from, count)].fields[TIME] = whole(time);
    if (one_in(&t->from, 2)) {
        const risq_frame *frame;
        risq_column *scores;
        TRY(draw_frame(context, s, payments, count, &frame));
        CHECK_FAILS(risq_live_score_frame(caller, t->live, frame, NULL, &scores, NULL),
                    RISQ_INVALID, "time");
        return RISQ_OK;
    }
    risq_event *events;
    double scores[8];
    TRY(as_events(context, &t->from, payments, count, &events));
    CHECK_FAILS(risq_live_score(caller, t->live, events, count, scores, NULL), RISQ_INVALID,
                "time");
    return RISQ_OK;
}

/* Rows of a source, from `earliest` to well ahead of the events. */
static int64_t draw_rows(script *s, trial_source which, int64_t earliest)
{
    trial *t = s->t;
    int64_t count = draw_count(s) % MOST_WITH_NESTING,
            ahead = one_in(&t->from, 4) ? 90 * SECOND : 0;
    count = MIN(count, MOST_IN_A_SOURCE - t->sources[which].count);
    draw_payments(s, next_rows(t, which), count, earliest, t->latest + ahead);
    return count;
}

static bool reads(const script *s, trial_source which)
{
    return reads_source(s->drawn.features, s->drawn.count, which);
}

/* With durations alone, they may be of any age. */
static risq_status send_drawn_rows(risq_context *context, script *s)
{
    trial *t = s->t;
    trial_source which =
        reads(s, LOGINS) && (!reads(s, VISITS) || one_in(&t->from, 2)) ? LOGINS : VISITS;
    int64_t age = s->drawn.only_durations ? SECOND << below(&t->from, 11) : 0;
    int64_t count = draw_rows(s, which, s->earliest - age);
    return send_rows(context, t, which, one_in(&t->from, 4) ? OBSERVE_FRAME : OBSERVE, count);
}

static risq_status train_any_kind(risq_context *context, script *s, risq_scorer **scorer)
{
    const char *kinds[] = {"boost", "boost", "forest", "isolation"};
    bool takes_isolation = s->t->scorer && !risq_scorer_model(s->t->scorer)->schema->has_categories;
    s->job.model_kind = kinds[below(&s->t->from, COUNT_OF(kinds) - !takes_isolation)];
    return train(context, s->t, s->job, scorer);
}

static risq_status swap(risq_context *context, script *s)
{
    trial *t = s->t;
    risq_context *caller = t->caller;
    risq_scorer *scorer;
    TRY(train_any_kind(context, s, &scorer));
    CHECK(risq_live_suits(t->live, scorer));
    ATTEMPT(t, risq_live_swap(caller, t->live, scorer));
    return use_scorer(context, t, scorer);
}

static risq_status configure(risq_context *context, script *s)
{
    risq_context *caller = s->t->caller;
    risq_live_options options = draw_options(s);
    CHECK_OK(risq_live_configure(caller, s->t->live, &options));
    return RISQ_OK;
}

/* The host keeps only the totals of a window with no end, and a card cannot go on from those. */
static risq_status restore_anywhere(risq_context *context, script *s)
{
    trial *t = s->t;
    bool lacks_events = t->caller == t->host && !s->drawn.only_durations;
    TRY(restore(context, t, one_in(&t->from, 3) ? t->host : s->backend));
    t->caller = lacks_events ? t->host : t->caller;
    return RISQ_OK;
}

static risq_status take_step(risq_context *context, script *s)
{
    trial *t = s->t;
    const call_kind kinds[] = {SCORE, SCORE, SCORE,   SCORE,       SCORE,
                               PEEK,  PEEK,  OBSERVE, SCORE_FRAME, OBSERVE_FRAME};
    if ((reads(s, LOGINS) || reads(s, VISITS)) && one_in(&t->from, 2))
        TRY(send_drawn_rows(context, s));
    int64_t choice = below(&t->from, 100);
    if (choice < 60)
        return send_drawn(context, s, PICK(&t->from, kinds));
    if (choice < 82)
        return send_drawn_reports(context, s);
    if (choice < 88)
        return send_announced(context, s);
    if (choice < 93)
        return send_refused(context, s);
    if (choice < 98)
        return restore_anywhere(context, s);
    return choice == 98 ? swap(context, s) : configure(context, s);
}

static risq_status start(risq_context *context, script *s)
{
    trial *t = s->t;
    source *from = &t->from;
    risq_context *caller = t->caller;
    const int64_t users[] = {2, 5, 30}, key_lives[] = {0, 0, 1, 10};
    const int64_t time_steps[] = {1, SECOND / 2, SECOND, SECOND};
    from->users = PICK(from, users);
    from->key_life = PICK(from, key_lives);
    from->time_step = PICK(from, time_steps);
    s->has_floods = one_in(from, 8);
    draw_features(from, &s->drawn);
    s->job = live_job(s->drawn.features, s->drawn.count);
    s->job.outcome_delay = s->drawn.delays_outcomes ? OUTCOME_DELAY : "0s";
    s->job.keep_columns = one_in(from, 4);

    risq_scorer *scorer;
    const risq_frame *history = NULL;
    risq_live_options options = draw_options(s);
    TRY(train_any_kind(context, s, &scorer));
    TRY(use_scorer(context, t, scorer));
    s->earliest = START;
    if (one_in(from, 2)) {
        int64_t count = 3 * draw_count(s) % MOST_IN_A_CALL;
        draw_payments(s, t->log, count, START, START);
        TRY(as_frame(context, t->host, from, t->log, count, FIELDS, &history));
        log_as_joined(t, count);
    }
    source_list sources = {0};
    for (int i = 0; i < SOURCES; i++) {
        if (reads(s, i) && one_in(from, 2)) {
            t->sources[i].count = draw_rows(s, i, START - 100 * SECOND);
            sources.each[sources.count].name = source_times[i].name;
            TRY(source_frame(context, t, from, &t->sources[i],
                             &sources.each[sources.count++].rows));
        }
    }
    CHECK_OK(risq_live_create_with(caller, scorer, history, sources.each, sources.count, &options,
                                   &t->live));
    return RISQ_OK;
}

static risq_status run_script(risq_context *context, script *s)
{
    trial *t = s->t;
    TRY(start(context, s));
    for (int step = 0; step < STEPS; step++) {
        scope_mark mark = scope_open(context);
        s->earliest = MAX(s->earliest, t->latest - s->lateness);
        t->failure = one_in(&t->from, 12) ? 1 + below(&t->from, 1 << below(&t->from, 9)) : 0;
        TRY(locate(context, take_step(context, s), "step %d", step));
        CHECK(state_of(t).events == t->count);
        CHECK(state_of(t).source_rows == t->sources[LOGINS].count + t->sources[VISITS].count);
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status run_job(risq_context *context, risq_context *caller, uint64_t seed)
{
    scope_mark mark = scope_open(context);
    script *s;
    TRY(HOST_SCRATCH(context, s, 1));
    s->backend = caller;
    TRY(new_trial(context, caller, seed, &s->t));
    risq_status status = run_script(context, s);
    for (int64_t i = 0; status != RISQ_OK && i < s->drawn.count; i++)
        printf("    %s = %s\n", s->drawn.features[i].name, s->drawn.texts[i]);
    TRY(locate(context, status, "seed %llu", (unsigned long long)seed));
    scope_close(context, mark);
    return RISQ_OK;
}

/* Each backend has seeds of its own, since all are held to the same answers. */
static risq_status random_calls_get_the_batch_engines_answers(risq_context *context,
                                                              risq_context *caller)
{
    static uint64_t next_seed;
    const char *scale = getenv("RISQ_TEST_SCALE"), *seed = getenv("RISQ_TEST_SEED");
    if (seed)
        return run_job(context, caller, strtoull(seed, NULL, 10));
    for (int64_t left = JOBS * (scale ? strtoll(scale, NULL, 10) : 1); left > 0;
         left -= trial_step())
        TRY(run_job(context, caller, next_seed++));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(random_calls_get_the_batch_engines_answers)};
    return run_tests(tests, COUNT_OF(tests));
}
