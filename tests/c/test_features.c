/* The engine at a size that spans many blocks and threads. tests/python/test_windows.py checks the
 * rules in detail on small logs. */
#include "check.h"
#include "features/pieces.h"
#include "risq/duration.h"

enum { ROWS = 140001, KEYS = 500, SAMPLE_STEP = 1399 };

typedef struct event_log {
    int64_t *time;
    int64_t *key;
    int64_t *small;
    double *real;
    risq_frame *frame;
} event_log;

static risq_status add_column(risq_context *context, risq_frame *frame, const char *name,
                              risq_type type, const void *values)
{
    buffer *memory;
    risq_column *column;
    TRY(buffer_upload(context, values, frame->rows * 8, &memory));
    TRY(column_wrap(context, type, frame->rows, memory, &column));
    return frame_add(context, frame, name, column);
}

/* Unsorted, with tied times, and with half the rows under one key. */
static risq_status make_log(risq_context *context, event_log *events)
{
    uint64_t state = 7;
    TRY(HOST_SCRATCH(context, events->time, ROWS));
    TRY(HOST_SCRATCH(context, events->key, ROWS));
    TRY(HOST_SCRATCH(context, events->small, ROWS));
    TRY(HOST_SCRATCH(context, events->real, ROWS));
    for (int row = 0; row < ROWS; row++) {
        events->time[row] = (int64_t)(next_random(&state) % 50000) - 20000;
        events->key[row] = row % 2 ? 0 : (int64_t)(next_random(&state) % KEYS);
        events->small[row] = (int64_t)(next_random(&state) % 20000) - 300;
        events->real[row] = row % 97 ? (double)(next_random(&state) % 1000000) / 100 - 50 : NAN;
    }
    TRY(frame_create(context, ROWS, context->device, &events->frame));
    TRY(add_column(context, events->frame, "t", RISQ_TIME_S, events->time));
    TRY(add_column(context, events->frame, "k", RISQ_INT64, events->key));
    TRY(add_column(context, events->frame, "n", RISQ_INT64, events->small));
    return add_column(context, events->frame, "x", RISQ_FLOAT64, events->real);
}

static risq_status compute(risq_context *context, const event_log *events,
                           const char *const *expressions, int count, double **results)
{
    const risq_features *features;
    const risq_frame *frame;
    risq_features_options options = {.size = sizeof options, .time = "t", .type = RISQ_FLOAT64};
    risq_named_text *named;
    TRY(HOST_SCRATCH(context, named, count));
    for (int i = 0; i < count; i++)
        named[i] = (risq_named_text){expressions[i], expressions[i]};
    TRY(features_create(context, NULL, named, count, &options, &features));
    TRY(features_compute(context, features, events->frame, &frame));
    for (int i = 0; i < count; i++) {
        TRY(HOST_SCRATCH(context, results[i], ROWS));
        TRY(DOWNLOAD(context, results[i], frame->columns[i]->view.values, ROWS));
        record_for_parity(results[i], ROWS * sizeof(double));
    }
    return RISQ_OK;
}

static risq_status long_windows_match_a_plain_loop(risq_context *context, risq_context *caller)
{
    (void)caller;
    const char *const expressions[] = {
        "sum(n, by=k, over=3h, delay=1m, where=x > 0)",
        "max(n, by=k, over=3h, delay=1m, where=x > 0)",
        "distinct(n, by=k, over=3h, delay=1m, where=x > 0)",
        "rank(n, by=k, over=3h, delay=1m, where=x > 0)",
        "is_new(n, by=k, over=3h, delay=1m, where=x > 0)",
    };
    event_log events;
    double *results[COUNT_OF(expressions)];
    int32_t *last_seen_by;
    TRY(make_log(context, &events));
    TRY(compute(context, &events, expressions, COUNT_OF(expressions), results));
    TRY(HOST_SCRATCH(context, last_seen_by, 20000));
    for (int row = 1; row < ROWS; row += SAMPLE_STEP) {
        double sum = 0, most = NAN, distinct = 0, below = 0, equal = 0;
        for (int other = 0; other < ROWS; other++) {
            int64_t age = events.time[row] - events.time[other];
            if (events.key[other] != events.key[row] || age < 60 || age >= 60 + 3 * 3600 ||
                !(events.real[other] > 0))
                continue;
            sum += (double)events.small[other];
            most = fmax(most, (double)events.small[other]);
            below += events.small[other] < events.small[row];
            equal += events.small[other] == events.small[row];
            distinct += last_seen_by[events.small[other] + 300] != row;
            last_seen_by[events.small[other] + 300] = row;
        }
        CHECK(results[0][row] == sum && results[2][row] == distinct);
        CHECK(distinct > 0 ? results[1][row] == most : is_nan(results[1][row]));
        CHECK(distinct > 0 ? results[3][row] == 1 + below + equal / 2 : is_nan(results[3][row]));
        CHECK(results[4][row] == (equal == 0));
    }
    return RISQ_OK;
}

/* The harness compares the recorded bits between backends. */
static risq_status every_function_gives_the_same_bits(risq_context *context, risq_context *caller)
{
    (void)caller;
    const char *const expressions[] = {
        "std(n, by=k, over=1h)",
        "std(x, by=k, over=1h)",
        "mean(x, by=k, over=50, self=false)",
        "var(exp(x / 250 - 20) * 1e7, over=all)",
        "mean(exp(x / 250 - 20) * -1e7, over=10m)",
        "sum(log(abs(floor(x))), by=(k, floor(x / 2000)), over=20m)",
        "min(x / mean(x, by=k, over=1h), by=hour(t), over=5m)",
        "distinct(floor(x), by=k, over=100)",
        "count(x, by=if(n > 0, k, null), over=all)",
        "skew(x, by=k, over=1h) + skew(exp(x / 250 - 20) * -1e7, over=all)",
        "corr(x, n, by=k, over=2h) + slope(x, t, over=99) + cov(exp(x / 250 - 20), -x, over=9m)",
        "median(x, by=k, over=3h, where=n > 99)",
        "quantile(x, 0.93, over=20m) + rank(x, by=k, over=all) + rank(n, over=5, where=x > 99)",
        "changes(floor(x / 2000), by=k, over=1h) + since_last(by=k, over=all, delay=1s)",
        "first(x, by=k, over=2h) + last(n, over=5, where=x > 99) + lag(x, 3, by=k)",
        "is_new(n, by=k, over=1h) + 2 * is_new(n, over=3h, delay=1m, where=x > 0)",
        "distinct(n, by=k, of=floor(n / 40), over=1h) + mean(x, by=k, of=0 * n, over=9)",
        "log1p(x) + sqrt(x) * exp(-x / 999) + round(x) / ceil(x)",
        "year(t + x * 99d) + month(t - x * 1d) + day(t + n * 1h) + weekday(t) + minute(t)",
        "if(x > 5 or n <= 0, t + x - t, clip(x, -1, 1))",
    };
    event_log events;
    double *results[COUNT_OF(expressions)];
    TRY(make_log(context, &events));
    TRY(compute(context, &events, expressions, COUNT_OF(expressions), results));
    for (int i = 0; i < COUNT_OF(expressions); i++) {
        int finite = 0;
        for (int row = 0; row < ROWS; row++)
            finite += isfinite(results[i][row]) != 0;
        CHECK(finite > ROWS / 2);
    }
    return RISQ_OK;
}

static risq_status pieces_give_the_bits_of_one(risq_context *context, risq_context *caller)
{
    (void)caller;
    const risq_named_text expressions[] = {
        {"a", "n / mean(n, by=k, over=9)"},
        {"b", "x / max(n, by=k, over=1h)"},
        {"c", "x - sum(n, by=k, over=5m)"},
        {"d", "lag(n, by=k) - n"},
    };
    risq_features_options options = {.size = sizeof options, .time = "t", .type = RISQ_FLOAT32};
    event_log events;
    const risq_features *features;
    const risq_frame *results[2];
    piece_plan plan;
    TRY(make_log(context, &events));
    const risq_frame *table = events.frame;
    for (int cuts = 0; cuts < 2; cuts++) {
        TRY(features_create(context, NULL, expressions, COUNT_OF(expressions), &options,
                            &features));
        TRY(plan_pieces(context, features, &table, context->device, false, &plan));
        CHECK(cuts ? plan.count > 1 && plan.peak <= plan.room : plan.count == 1);
        TRY(features_compute(context, features, table, &results[cuts]));
        context->options.memory_limit = INT64_MAX;
        context->options.memory_limit -= room_under_limit(context) - (plan.peak - 1);
    }
    context->options.memory_limit = 0;
    float *values[2];
    for (int i = 0; i < COUNT_OF(expressions); i++) {
        for (int cuts = 0; cuts < 2; cuts++) {
            TRY(HOST_SCRATCH(context, values[cuts], ROWS));
            TRY(DOWNLOAD(context, values[cuts], results[cuts]->columns[i]->view.values, ROWS));
        }
        CHECK(memcmp((void *)values[0], (void *)values[1], ROWS * sizeof(float)) == 0);
    }
    return RISQ_OK;
}

static risq_status guard(risq_context *context, const char *text, const char *delay_text)
{
    const char *const outcomes[] = {"other", "fraud"};
    const risq_features *features;
    duration delay;
    risq_features_options options = {.size = sizeof options, .time = "t", .type = RISQ_FLOAT64};
    TRY(parse_duration(context, delay_text, &delay));
    TRY(features_create(context, "feature", &(risq_named_text){"f", text}, 1, &options, &features));
    return features_guard_outcomes(context, features, outcomes, COUNT_OF(outcomes), delay);
}

static risq_status outcomes_are_read_only_behind_their_delay(risq_context *context,
                                                             risq_context *caller)
{
    const struct {
        const char *expression;
        const char *delay;
        bool leaks;
    } cases[] = {
        {"mean(fraud, by=k, over=1d, delay=7d)", "7d", false},
        {"count(over=1d, delay=169h, where=fraud)", "7d", false},
        {"max(sum(fraud, over=1d), over=1d, delay=7d)", "7d", false},
        {"count(by=sum(fraud, over=1d, delay=7d), over=1d)", "7d", false},
        {"mean(fraud, over=all, self=false)", "0s", false},
        {"mean(fraud, over=all)", "0s", true},
        {"mean(fraud, over=all, self=false)", "1s", true},
        {"mean(fraud, over=1d, delay=167h)", "7d", true},
        {"count(over=1d, where=fraud == 1)", "7d", true},
        {"count(by=(k, fraud), over=1d, delay=7d)", "7d", true},
        {"last(fraud, by=k, of=j, over=1d, delay=7d)", "7d", false},
        {"corr(x, fraud, over=1d, delay=7d)", "7d", false},
        {"sum(fraud, from=other, over=1d)", "7d", false},
        {"lag(fraud, by=k)", "0s", false},
        {"lag(fraud, by=k)", "1s", true},
        {"count(by=k, of=fraud, over=1d, delay=7d)", "7d", true},
        {"count(from=other, by=fraud, over=1d, delay=7d)", "7d", true},
        {"rank(fraud, over=1d, delay=7d)", "7d", true},
        {"is_new(fraud, from=other, over=1d, delay=7d)", "7d", true},
        {"is_null(fraud) + mean(fraud, over=1d, delay=7d)", "7d", true},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        risq_status status =
            PUBLIC_CALL(caller, guard(caller, cases[i].expression, cases[i].delay));
        if (cases[i].leaks)
            CHECK_FAILS(status, RISQ_INVALID, "would leak the outcome \"fraud\"");
        else
            CHECK_OK(status);
    }
    return RISQ_OK;
}

static risq_status durations_are_read_to_the_nanosecond(risq_context *context, risq_context *caller)
{
    int64_t seconds, nanoseconds;
    CHECK_OK(risq_duration_parse(caller, "1h30m1.5ms", &seconds, &nanoseconds));
    CHECK(seconds == 5400 && nanoseconds == 1500000);
    CHECK_OK(risq_duration_parse(caller, "999999999999999999d", &seconds, &nanoseconds));
    CHECK(seconds == INT64_MAX && nanoseconds == 0);
    CHECK_FAILS(risq_duration_parse(caller, "1 week", &seconds, &nanoseconds), RISQ_INVALID,
                "is not a duration");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(long_windows_match_a_plain_loop),
        TEST(every_function_gives_the_same_bits),
        TEST(pieces_give_the_bits_of_one),
        TEST(durations_are_read_to_the_nanosecond),
        TEST(outcomes_are_read_only_behind_their_delay),
    };
    return run_tests(tests, COUNT_OF(tests));
}
