/* Random features over the fields of live_payments.h. */
#ifndef TESTS_LIVE_JOBS_H
#define TESTS_LIVE_JOBS_H

#include "live_payments.h"

enum { MOST_DRAWN_FEATURES = 6, EXPRESSION_SIZE = 4096 };

/* The least delay of a window that reads an outcome, if the job has one. */
#define OUTCOME_DELAY "10s"

typedef struct drawn_features {
    source *from;
    bool delays_outcomes;
    bool only_durations; /* so that the engine drops old events whatever the device */
    bool has_sources;
    bool is_in_source; /* whose rows have no outcomes */
    int nesting;
    int64_t count;
    risq_named_text features[MOST_DRAWN_FEATURES];
    char texts[MOST_DRAWN_FEATURES][EXPRESSION_SIZE];
} drawn_features;

HELPER void say(drawn_features *d, const char *text)
{
    char *written = d->texts[d->count];
    size_t size = strlen(written);
    snprintf(written + size, EXPRESSION_SIZE - size, "%s", text);
}

#define SAY_ONE_OF(d, ...) say(d, PICK((d)->from, ((const char *[]){__VA_ARGS__})))

/* What a window takes. */
typedef enum argument_sort {
    NOTHING,
    ANY_VALUE, /* or nothing */
    IDENTITY,
    NUMBER,
    TWO_NUMBERS,
    PICKED_NUMBER,
    PICKED_TEXT,
    PICKED_INTEGER,
    PICKED_TIME
} argument_sort;

typedef struct drawn_function {
    const char *start;
    argument_sort sort;
    const char *rest; /* of its arguments */
} drawn_function;

HELPER void say_window(drawn_features *d, int depth);
HELPER void say_picked(drawn_features *d, int depth, argument_sort sort);

HELPER bool nests(drawn_features *d, int depth)
{
    return depth < d->nesting && one_in(d->from, 3);
}

/* Inner windows stay far below 2^63, so that they can be summed. */
HELPER void say_number(drawn_features *d, int depth, bool reads_outcome)
{
    if (reads_outcome)
        SAY_ONE_OF(d, "fraud", "fraud", "loss", "fraud * amount", "verdict == 'stolen'");
    else if (nests(d, depth))
        say_window(d, depth + 1);
    else if (depth == 0 && one_in(d->from, 10))
        say(d, "big");
    else
        SAY_ONE_OF(d, "amount", "amount", "amount", "rate", "amount / rate", "time - opened",
                   "country == home", "log1p(abs(amount))", "if(rate > 2, amount, null)");
}

HELPER void say_identity(drawn_features *d, int depth, bool reads_outcome)
{
    if (reads_outcome)
        SAY_ONE_OF(d, "verdict", "loss", "fraud", "if(fraud == 1, shop, null)");
    else if (nests(d, depth))
        say_picked(d, depth + 1, PICKED_NUMBER + below(d->from, 4));
    else
        SAY_ONE_OF(d, "shop", "shop", "user", "amount", "rate", "big", "serial", "country", "level",
                   "opened", "time", "coalesce(country, home)", "floor(amount / 50)");
}

HELPER void say_argument(drawn_features *d, int depth, argument_sort sort, bool reads_outcome)
{
    if (sort == ANY_VALUE || sort == IDENTITY)
        say_identity(d, depth, reads_outcome);
    else if (sort <= PICKED_NUMBER)
        say_number(d, depth, reads_outcome);
    else if (nests(d, depth))
        say_picked(d, depth + 1, sort);
    else if (sort == PICKED_TEXT && reads_outcome)
        SAY_ONE_OF(d, "verdict", "if(fraud == 1, shop, null)");
    else if (sort == PICKED_TEXT)
        SAY_ONE_OF(d, "shop", "shop", "country", "level", "if(rate > 2, shop, null)");
    else if (sort == PICKED_INTEGER)
        SAY_ONE_OF(d, "big", "serial");
    else
        SAY_ONE_OF(d, "opened", "time");
    if (sort == TWO_NUMBERS && one_in(d->from, 2)) {
        SAY_ONE_OF(d, ", time", ", opened");
    } else if (sort == TWO_NUMBERS) {
        say(d, ", ");
        say_number(d, depth, false);
    }
}

/* Keys of every type against those of every other that they can equal. */
HELPER void say_matched_keys(drawn_features *d, int depth, bool asks_from_source)
{
    bool is_in_source = d->is_in_source;
    if (!nests(d, depth)) {
        SAY_ONE_OF(d, "by=user, of=shop", "by=shop, of=user", "by=country, of=home",
                   "by=level, of=user", "by=rate, of=user", "by=user, of=rate",
                   "by=serial, of=coalesce(serial, 0)", "by=big, of=big + 0",
                   "by=serial + 0, of=serial", "by=opened, of=time", "by=time, of=opened",
                   "by=time, of=time - 1s", "by=opened, of=opened + 40000s",
                   "by=(user, shop), of=(shop, user)", "by=minute(time), of=level",
                   "by=(home, amount > 50), of=(country, 1)");
    } else if (one_in(d->from, 3)) {
        say(d, "of=shop, by=");
        say_picked(d, depth + 1, PICKED_TEXT);
    } else {
        SAY_ONE_OF(d, "by=shop, of=", "by=user, of=");
        d->is_in_source = asks_from_source;
        say_picked(d, depth + 1, PICKED_TEXT);
        d->is_in_source = is_in_source;
    }
    say(d, ", ");
}

HELPER void say_keys(drawn_features *d, int depth)
{
    if (one_in(d->from, 6))
        return;
    say(d, "by=");
    if (depth < d->nesting && one_in(d->from, 10)) {
        say_picked(d, depth + 1, PICKED_NUMBER + below(d->from, 4));
    } else if (depth < d->nesting && one_in(d->from, 6)) {
        SAY_ONE_OF(d, "(user, floor(", "(1, floor(");
        say_window(d, depth + 1);
        say(d, " / 2))");
    } else if (one_in(d->from, 2)) {
        SAY_ONE_OF(d, "user", "user", "shop");
    } else {
        SAY_ONE_OF(d, "(user, shop)", "(country, level, user)", "rate", "big", "serial", "opened",
                   "country", "amount > 50", "minute(time)", "if(amount > 50, shop, country)");
    }
    say(d, ", ");
}

HELPER void say_condition(drawn_features *d, int depth, bool reads_outcome)
{
    say(d, ", where=");
    if (reads_outcome) {
        SAY_ONE_OF(d, "fraud == 1", "fraud == 0", "loss > 30", "verdict != 'open'",
                   "is_null(loss)");
    } else if (nests(d, depth)) {
        say_window(d, depth + 1);
        SAY_ONE_OF(d, " > 1", " < 40");
    } else {
        SAY_ONE_OF(d, "amount > 50", "country == 'NL'", "country != home", "shop != 3", "rate",
                   "not is_null(note)", "big > 1152921504606846977", "opened < '2024-12-31'");
    }
}

HELPER void say_extent(drawn_features *d, const drawn_function *function)
{
    if (d->only_durations || one_in(d->from, 2))
        SAY_ONE_OF(d, "over=1s", "over=2500ms", "over=10s", "over=1m", "over=1m", "over=10m");
    else if (strcmp(function->start, "lag(") == 0)
        SAY_ONE_OF(d, "over=3", "over=all");
    else
        SAY_ONE_OF(d, "over=1", "over=2", "over=5", "over=40", "over=all", "over=all");
}

/* With from=, what the asking row brings too cannot hold a window, and so is said as if too deep.
 */
HELPER void say_call(drawn_features *d, int depth, const drawn_function *function)
{
    source *from = d->from;
    bool was_in_source = d->is_in_source, has_from = d->has_sources && one_in(from, 2);
    bool probes = !strcmp(function->start, "is_new(") || !strcmp(function->start, "rank(");
    d->is_in_source |= has_from;
    bool in_argument = !d->is_in_source && !probes && one_in(from, 4);
    bool in_condition = !d->is_in_source && one_in(from, 8);
    say(d, function->start);
    if (function->sort > ANY_VALUE || (function->sort == ANY_VALUE && one_in(from, 2))) {
        say_argument(d, has_from && probes ? d->nesting + 1 : depth, function->sort, in_argument);
        say(d, function->rest);
    }
    if (one_in(from, 4))
        say_matched_keys(d, depth, was_in_source);
    else
        say_keys(d, has_from ? d->nesting : depth);
    say_extent(d, function);
    if (has_from)
        SAY_ONE_OF(d, ", from=logins", ", from=logins", ", from=visits");
    if (in_condition || one_in(from, 4))
        say_condition(d, depth, in_condition);
    if ((in_argument || in_condition) && d->delays_outcomes)
        SAY_ONE_OF(d, ", delay=" OUTCOME_DELAY, ", delay=1m");
    else if (in_argument || in_condition || one_in(from, 2))
        SAY_ONE_OF(d, ", self=false", ", self=false", ", delay=1s", ", delay=30s");
    say(d, ")");
    d->is_in_source = was_in_source;
}

HELPER void say_picked(drawn_features *d, int depth, argument_sort sort)
{
    const drawn_function functions[] = {{"first(", sort, ", "},
                                        {"last(", sort, ", "},
                                        {"lag(", sort, ", "},
                                        {"lag(", sort, ", 3, "}};
    say_call(d, depth, &PICK(d->from, functions));
}

/* One that gives a number. */
HELPER void say_window(drawn_features *d, int depth)
{
    enum { TOO_LARGE_TO_SUM = 3 }; /* the last of these */
    static const drawn_function functions[] = {
        {"count(", ANY_VALUE, ", "},   {"distinct(", IDENTITY, ", "},
        {"changes(", IDENTITY, ", "},  {"is_new(", IDENTITY, ", "},
        {"since_last(", NOTHING, ""},  {"sum(", NUMBER, ", "},
        {"mean(", NUMBER, ", "},       {"min(", NUMBER, ", "},
        {"max(", NUMBER, ", "},        {"std(", NUMBER, ", "},
        {"median(", NUMBER, ", "},     {"quantile(", NUMBER, ", 0.9, "},
        {"rank(", NUMBER, ", "},       {"skew(", NUMBER, ", "},
        {"corr(", TWO_NUMBERS, ", "},  {"cov(", TWO_NUMBERS, ", "},
        {"slope(", TWO_NUMBERS, ", "}, {"var(", NUMBER, ", "}};
    if (one_in(d->from, 10))
        say_picked(d, depth, PICKED_NUMBER);
    else
        say_call(
            d, depth,
            &functions[below(d->from, COUNT_OF(functions) - (depth > 0 ? TOO_LARGE_TO_SUM : 0))]);
}

HELPER void say_use_of_picked(drawn_features *d)
{
    static const struct {
        const char *before;
        argument_sort sort;
        const char *after;
    } uses[] = {{"", PICKED_TEXT, ""},
                {"shop == ", PICKED_TEXT, ""},
                {"coalesce(", PICKED_TEXT, ", home)"},
                {"big == ", PICKED_INTEGER, ""},
                {"", PICKED_INTEGER, " < serial"},
                {"", PICKED_TIME, ""},
                {"time - ", PICKED_TIME, ""},
                {"is_null(", PICKED_TIME, ")"}};
    int64_t use = below(d->from, COUNT_OF(uses));
    say(d, uses[use].before);
    say_picked(d, 0, uses[use].sort);
    say(d, uses[use].after);
}

HELPER void say_feature(drawn_features *d)
{
    if (one_in(d->from, 10)) {
        SAY_ONE_OF(d, "country", "level", "if(amount > 50, home, 'small')", "hour(opened)", "time",
                   "shop == user", "serial > big", "is_null(note)", "big == 1152921504606846977");
    } else if (one_in(d->from, 8)) {
        say_use_of_picked(d);
    } else if (one_in(d->from, 8)) {
        say(d, "if(");
        say_window(d, 0);
        say(d, " > 2, country, home)");
    } else {
        SAY_ONE_OF(d, "", "", "", "amount / ");
        say_window(d, 0);
    }
}

HELPER void draw_features(source *from, drawn_features *d)
{
    static const char *const names[MOST_DRAWN_FEATURES] = {"a", "b", "c", "d", "e", "f"};
    d->from = from;
    d->delays_outcomes = one_in(from, 2);
    d->only_durations = one_in(from, 2);
    d->has_sources = one_in(from, 2);
    d->nesting = (int)below(from, 3);
    for (int64_t wanted = 1 + below(from, MOST_DRAWN_FEATURES); d->count < wanted; d->count++) {
        say_feature(d);
        d->features[d->count] = (risq_named_text){names[d->count], d->texts[d->count]};
    }
}

#endif
