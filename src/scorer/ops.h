/* The ops that divide rows into training and test sets, and that fill in unreported outcomes. All
 * are independent per row. */
#ifndef SCORER_OPS_H
#define SCORER_OPS_H

#include "core/random.h"
#include "metrics/ops.h"

RISQ_BEGIN

/* Null is not true. */
PORTABLE bool condition_holds(const column_view *condition, int64_t row)
{
    double value = view_real(condition, row);
    return value != 0 && !is_nan(value);
}

/* Flags the rows that have a label and a weight, meet `within` and do not meet `outside`. Either
 * condition may have no values, and then does not apply. */
typedef struct flag_examples_args {
    targets_view targets;
    column_view within;
    column_view outside;
    int32_t *flags;
    int64_t count;
} flag_examples_args;

PORTABLE bool is_example(const targets_view *targets, int64_t row)
{
    return !is_nan(view_real(&targets->labels, row)) && target_weight(targets, row) > 0;
}

PORTABLE void flag_examples_row(const flag_examples_args *args, int64_t row)
{
    args->flags[row] = is_example(&args->targets, row) &&
                       (!args->within.values || condition_holds(&args->within, row)) &&
                       !(args->outside.values && condition_holds(&args->outside, row));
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
    lanes[1] += args->condition.values && condition_holds(&args->condition, args->rows[place]);
}

/* Ticks as an unsigned number that sorts as they do. */
PORTABLE uint64_t time_key(const column_view *times, int64_t row)
{
    return (uint64_t)view_integer(times, row) ^ SIGN_BIT;
}

enum { LANE_NULL_TIME, LANE_LATEST, LANE_NOT_EARLIEST };

typedef struct find_time_span_args {
    column_view times;
    int64_t count;
    uint64_t *result;
} find_time_span_args;

PORTABLE void find_time_span_row(const find_time_span_args *args, int64_t row, uint64_t *lanes)
{
    if (!view_is_valid(&args->times, row)) {
        note_faulty_row(&lanes[LANE_NULL_TIME], row);
        return;
    }
    lanes[LANE_LATEST] = fold_max(lanes[LANE_LATEST], time_key(&args->times, row));
    lanes[LANE_NOT_EARLIEST] = fold_max(lanes[LANE_NOT_EARLIEST], ~time_key(&args->times, row));
}

/* The ticks from `earliest` to each listed row. */
typedef struct elapsed_keys_args {
    column_view times;
    uint64_t earliest;
    const int32_t *rows;
    uint64_t *keys;
    int64_t count;
} elapsed_keys_args;

PORTABLE void elapsed_keys_row(const elapsed_keys_args *args, int64_t place)
{
    args->keys[place] = time_key(&args->times, args->rows[place]) - args->earliest;
}

/* Both bounds are ticks from `earliest`. */
typedef struct split_by_time_args {
    column_view times;
    uint64_t earliest;
    uint64_t train_end;
    uint64_t test_begin;
    uint8_t *trains;
    uint8_t *tests;
    int64_t count;
} split_by_time_args;

PORTABLE void split_by_time_row(const split_by_time_args *args, int64_t row)
{
    uint64_t elapsed = time_key(&args->times, row) - args->earliest;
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
    const int32_t *rows;
    uint64_t *keys;
    int64_t count;
} shuffle_keys_args;

PORTABLE void shuffle_keys_row(const shuffle_keys_args *args, int64_t place)
{
    uint64_t is_positive = args->by_class && view_real(&args->labels, args->rows[place]) == 1;
    args->keys[place] = is_positive << 32 | random_draw(args->seed, RANDOM_SPLIT, place, 0).word[0];
}

typedef struct mark_listed_args {
    const int32_t *rows;
    uint8_t *marks;
    int64_t count;
} mark_listed_args;

PORTABLE void mark_listed_row(const mark_listed_args *args, int64_t place)
{
    args->marks[args->rows[place]] = 1;
}

/* Copies a column with `fallback` for its nulls: as doubles, or as codes if it is text. */
typedef struct fill_unreported_args {
    column_view source;
    double fallback;
    void *target;
    int64_t count;
} fill_unreported_args;

PORTABLE void fill_unreported_row(const fill_unreported_args *args, int64_t row)
{
    double value = view_real(&args->source, row);
    value = is_nan(value) ? args->fallback : value;
    if (args->source.type == RISQ_TEXT)
        ((int32_t *)args->target)[row] = (int32_t)value;
    else
        ((double *)args->target)[row] = value;
}

// clang-format off
#define SCORER_OPS(OP)                                                        \
    OP(flag_examples) OP(tally_examples) OP(find_time_span) OP(elapsed_keys)  \
    OP(split_by_time) OP(shuffle_keys) OP(mark_listed) OP(fill_unreported)
// clang-format on
DECLARE_OPS(scorer, SCORER_OPS)

RISQ_END

#endif
