/* The ops that divide rows into training and test sets, fill in unreported outcomes and rank
 * reasons. All are independent per row. */
#ifndef SCORER_OPS_H
#define SCORER_OPS_H

#include "core/random.h"
#include "frame/ops.h"
#include "metrics/ops.h"
#include "primitives/bisect.h"

RISQ_BEGIN

/* Flags the rows that have a label and a weight, meet `within` and do not meet `outside`. Either
 * condition may have no values, and then does not apply. */
typedef struct flag_examples_args {
    targets_view targets;
    column_view within;
    column_view outside;
    int32_t *flags;
    int64_t count;
} flag_examples_args;

PORTABLE bool is_example(const targets_view *view, int64_t row)
{
    return !is_nan(view_real(&view->labels, row)) && target_weight(view, row) > 0;
}

PORTABLE void flag_examples_row(const flag_examples_args *args, int64_t row)
{
    args->flags[row] = is_example(&args->targets, row) &&
                       (!args->within.values || view_is_true(&args->within, row)) &&
                       !(args->outside.values && view_is_true(&args->outside, row));
}

/* Over the listed rows, lane 0 counts labels of 1, and lane 1 the rows that meet `condition`. */
typedef struct tally_examples_args {
    column_view labels;
    column_view condition;
    const int32_t *rows;
    int64_t count;
    uint64_t *result;
} tally_examples_args;

PORTABLE void tally_examples_row(const tally_examples_args *args, int64_t place, uint64_t *lanes)
{
    lanes[0] += view_real(&args->labels, args->rows[place]) == 1;
    lanes[1] += args->condition.values && view_is_true(&args->condition, args->rows[place]);
}

/* Both bounds are ticks from the earliest time. */
typedef struct split_by_time_args {
    key_part times;
    uint64_t train_end;
    uint64_t test_begin;
    uint8_t *trains;
    uint8_t *tests;
    int64_t count;
} split_by_time_args;

PORTABLE void split_by_time_row(const split_by_time_args *args, int64_t row)
{
    uint64_t elapsed = key_code(&args->times.key, row) - args->times.least;
    args->trains[row] = elapsed < args->train_end;
    args->tests[row] = elapsed >= args->test_begin;
}

/* Keys that put the listed rows in a random order, with the positives last if `by_class`. Draws go
 * by place in the list, so rows that are not examples change nothing. */
enum { SHUFFLE_KEY_BITS = 33 };

typedef struct shuffle_keys_args {
    column_view labels;
    bool by_class;
    uint64_t seed;
    int64_t first; /* of the list, among all workers' */
    const int32_t *rows;
    uint64_t *keys;
    int64_t count;
} shuffle_keys_args;

PORTABLE void shuffle_keys_row(const shuffle_keys_args *args, int64_t place)
{
    uint64_t is_positive = args->by_class && view_real(&args->labels, args->rows[place]) == 1;
    args->keys[place] =
        is_positive << 32 | random_draw(args->seed, RANDOM_SPLIT, args->first + place, 0).word[0];
}

/* Lane 0 counts the sorted keys that are below `limit`, and lane 1 those that equal it. */
typedef struct count_keys_below_args {
    const uint64_t *keys;
    int64_t key_count;
    uint64_t limit;
    int64_t count; /* 1 */
    uint64_t *result;
} count_keys_below_args;

PORTABLE void count_keys_below_row(const count_keys_below_args *args, int64_t item, uint64_t *lanes)
{
    int64_t below =
        first_at_least(args->keys, sizeof *args->keys, item, args->key_count, args->limit);
    int64_t end = args->limit == UINT64_MAX ? args->key_count
                                            : first_at_least(args->keys, sizeof *args->keys, below,
                                                             args->key_count, args->limit + 1);
    lanes[0] += (uint64_t)below;
    lanes[1] += (uint64_t)(end - below);
}

/* Copies a column with `fallback` for its nulls, as float64, int64 or text codes. */
typedef struct fill_unreported_args {
    column_view source;
    double fallback;
    risq_type type;
    void *target;
    int64_t count;
} fill_unreported_args;

PORTABLE void fill_unreported_row(const fill_unreported_args *args, int64_t row)
{
    bool is_reported = !view_is_missing(&args->source, row);
    if (args->type == RISQ_FLOAT64) {
        ((double *)args->target)[row] =
            is_reported ? view_real(&args->source, row) : args->fallback;
        return;
    }
    int64_t value = is_reported ? view_integer(&args->source, row) : (int64_t)args->fallback;
    if (args->type == RISQ_TEXT)
        ((int32_t *)args->target)[row] = (int32_t)value;
    else
        ((int64_t *)args->target)[row] = value;
}

/* Keeps, of each row's contributions, the `most` that raise its prediction most, in order. The
 * earlier feature wins a tie. Ranks that are left over get -1 and `absent`. */
typedef struct rank_reasons_args {
    const double *values; /* [count][width, then the bias] */
    int64_t width;
    double sign; /* -1 if the prediction falls with the margin, or else 1 */
    int64_t most;
    int64_t row_step; /* between items of both results */
    int64_t rank_step;
    double absent;
    int32_t *places;
    double *contributions;
    int64_t count;
} rank_reasons_args;

/* By insertion. Most features fail the first comparison, which reads no result. */
PORTABLE void rank_reasons_row(const rank_reasons_args *args, int64_t row)
{
    const double *values = args->values + row * (args->width + 1);
    int32_t *places = args->places + row * args->row_step;
    double *kept = args->contributions + row * args->row_step;
    int64_t step = args->rank_step, found = 0;
    double bar = 0;
    for (int32_t feature = 0; feature < args->width; feature++) {
        double raise = args->sign * values[feature];
        if (!(raise > bar))
            continue;
        found += found < args->most;
        int64_t at = found - 1;
        for (; at > 0 && raise > args->sign * kept[(at - 1) * step]; at--) {
            places[at * step] = places[(at - 1) * step];
            kept[at * step] = kept[(at - 1) * step];
        }
        places[at * step] = feature;
        kept[at * step] = values[feature];
        if (found == args->most)
            bar = args->sign * kept[(found - 1) * step];
    }
    for (; found < args->most; found++) {
        places[found * step] = -1;
        kept[found * step] = args->absent;
    }
}

// clang-format off
#define SCORER_OPS(OP)                                                        \
    OP(flag_examples) OP(tally_examples) OP(split_by_time)                    \
    OP(shuffle_keys) OP(fill_unreported) OP(rank_reasons) OP(count_keys_below)
// clang-format on
DECLARE_OPS(scorer, SCORER_OPS)

RISQ_END

#endif
