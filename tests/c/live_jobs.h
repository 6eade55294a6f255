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
    int nesting;
    int64_t count;
    risq_named_text features[MOST_DRAWN_FEATURES];
    char texts[MOST_DRAWN_FEATURES][EXPRESSION_SIZE];
} drawn_features;

HELPER void say(drawn_features *d, const char *text)
{
    char *expression = d->texts[d->count];
    size_t size = strlen(expression);
    snprintf(expression + size, EXPRESSION_SIZE - size, "%s", text);
}

#define SAY_ONE_OF(d, ...) say(d, PICK((d)->from, ((const char *[]){__VA_ARGS__})))

HELPER void say_window(drawn_features *d, int depth);

HELPER bool nests(drawn_features *d, int depth)
{
    return depth < d->nesting && one_in(d->from, 3);
}

/* Inner windows stay far below 2^63, so that they can be summed. */
HELPER void say_argument(drawn_features *d, int depth, bool is_identity, bool reads_outcome)
{
    if (reads_outcome && is_identity)
        SAY_ONE_OF(d, "verdict", "loss", "fraud", "if(fraud == 1, shop, null)");
    else if (reads_outcome)
        SAY_ONE_OF(d, "fraud", "fraud", "loss", "fraud * amount", "verdict == 'stolen'");
    else if (nests(d, depth))
        say_window(d, depth + 1);
    else if (is_identity)
        SAY_ONE_OF(d, "shop", "shop", "user", "amount", "rate", "big", "serial", "country", "level",
                   "opened", "time", "coalesce(country, home)", "floor(amount / 50)");
    else if (depth == 0 && one_in(d->from, 10))
        say(d, "big");
    else
        SAY_ONE_OF(d, "amount", "amount", "amount", "rate", "amount / rate", "time - opened",
                   "country == home", "log1p(abs(amount))");
}

HELPER void say_keys(drawn_features *d, int depth)
{
    if (one_in(d->from, 6))
        return;
    say(d, "by=");
    if (depth < d->nesting && one_in(d->from, 6)) {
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

HELPER void say_window(drawn_features *d, int depth)
{
    static const char *const functions[] = {"count(", "distinct(", "sum(", "mean(",
                                            "min(",   "max(",      "std(", "var("};
    source *from = d->from;
    int64_t function = below(from, COUNT_OF(functions) - (depth > 0));
    bool in_argument = one_in(from, 4), in_condition = one_in(from, 8);
    say(d, functions[function]);
    if (function > 0 || one_in(from, 2)) {
        say_argument(d, depth, function < 2, in_argument);
        say(d, ", ");
    }
    say_keys(d, depth);
    if (d->only_durations || one_in(from, 2))
        SAY_ONE_OF(d, "over=1s", "over=2500ms", "over=10s", "over=1m", "over=1m", "over=10m");
    else
        SAY_ONE_OF(d, "over=1", "over=2", "over=5", "over=40", "over=all", "over=all");
    if (in_condition || one_in(from, 4))
        say_condition(d, depth, in_condition);
    if ((in_argument || in_condition) && d->delays_outcomes)
        SAY_ONE_OF(d, ", delay=" OUTCOME_DELAY, ", delay=1m");
    else if (in_argument || in_condition || one_in(from, 2))
        SAY_ONE_OF(d, ", self=false", ", self=false", ", delay=1s", ", delay=30s");
    say(d, ")");
}

HELPER void say_feature(drawn_features *d)
{
    if (one_in(d->from, 8)) {
        SAY_ONE_OF(d, "country", "level", "if(amount > 50, home, 'small')", "hour(opened)", "time",
                   "shop == user", "serial > big", "is_null(note)", "big == 1152921504606846977");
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
    d->nesting = (int)below(from, 3);
    for (int64_t wanted = 1 + below(from, MOST_DRAWN_FEATURES); d->count < wanted; d->count++) {
        say_feature(d);
        d->features[d->count] = (risq_named_text){names[d->count], d->texts[d->count]};
    }
}

#endif
