/* The ops that make folds. All are independent per row, or per fold. */
#ifndef SEARCH_OPS_H
#define SEARCH_OPS_H

#include "core/random.h"
#include "frame/ops.h"

RISQ_BEGIN

/* The rounds of RANDOM_SPLIT, of which 0 is a scorer's. Results depend on them: only append. */
enum { DRAW_ROW_ORDER = 1, DRAW_GROUP_ORDER = 2, DRAW_CLASS_TIES = 3, DRAW_CANDIDATES = 4 };

PORTABLE uint64_t split_draw(int64_t seed, int64_t item, uint32_t use)
{
    random_words drawn = random_draw((uint64_t)seed, RANDOM_SPLIT, (uint64_t)item, use);
    return (uint64_t)drawn.word[0] << 32 | drawn.word[1];
}

enum { ORDER_KEY_BITS = 48 };

typedef struct draw_row_order_args {
    int64_t seed;
    uint64_t *keys;
    int32_t *rows;
    int64_t count;
} draw_row_order_args;

PORTABLE void draw_row_order_row(const draw_row_order_args *args, int64_t row)
{
    args->keys[row] = split_draw(args->seed, row, DRAW_ROW_ORDER) >> (64 - ORDER_KEY_BITS);
    args->rows[row] = (int32_t)row;
}

/* Rows in an order that brings each class, or each group, together. */
typedef struct blocks_view {
    const int32_t *order;         /* NULL for the input's */
    const int32_t *starts_before; /* each place, and one more; NULL if all rows are one block */
} blocks_view;

PORTABLE int64_t row_at(const int32_t *order, int64_t place)
{
    return order ? order[place] : place;
}

PORTABLE int32_t block_at(const blocks_view *blocks, int64_t place)
{
    return blocks->starts_before ? blocks->starts_before[place + 1] - 1 : 0;
}

/* A class's rows are at `size` places from `first`. Its turns are as many, from `first_turn`. */
typedef struct class_turns {
    int32_t first;
    int32_t size;
    int32_t first_turn;
} class_turns;

/* Turns go round the folds, and a fold gets as many of a class's rows as it has of that class's
 * turns. It gets them in one run, the first fold the first rows. */
typedef struct deal_rows_args {
    blocks_view blocks;
    const class_turns *classes;
    int64_t folds;
    int32_t *marks;
    int64_t count;
} deal_rows_args;

/* How many of the first `turns` go to the folds before `fold`. */
PORTABLE int64_t turns_before(int64_t turns, int64_t folds, int64_t fold)
{
    return turns / folds * fold + MIN(turns % folds, fold);
}

PORTABLE void deal_rows_row(const deal_rows_args *args, int64_t place)
{
    class_turns own = args->classes[block_at(&args->blocks, place)];
    int64_t end_turn = (int64_t)own.first_turn + own.size;
    int64_t fold = 0;
    for (int64_t left = args->folds; left > 1; left -= left / 2) {
        int64_t later = fold + left / 2;
        int64_t dealt = turns_before(end_turn, args->folds, later) -
                        turns_before(own.first_turn, args->folds, later);
        fold = dealt <= place - own.first ? later : fold;
    }
    args->marks[row_at(args->blocks.order, place)] = (int32_t)fold;
}

/* Gives each row its block's value, or with no `values` its block's number. */
typedef struct mark_by_block_args {
    blocks_view blocks;
    const int32_t *values;
    int32_t *marks;
    int64_t count;
} mark_by_block_args;

PORTABLE void mark_by_block_row(const mark_by_block_args *args, int64_t place)
{
    int32_t block = block_at(&args->blocks, place);
    args->marks[row_at(args->blocks.order, place)] = args->values ? args->values[block] : block;
}

typedef struct tally_group_classes_args {
    blocks_view groups;
    const int32_t *classes; /* each row's number */
    int64_t class_count;
    int32_t *tallies; /* [group][class]; they start as 0 */
    int64_t count;
} tally_group_classes_args;

PORTABLE void tally_group_classes_row(const tally_group_classes_args *args, int64_t place)
{
    int32_t *tallies = args->tallies + block_at(&args->groups, place) * args->class_count;
    atomic_add32(&tallies[args->classes[row_at(args->groups.order, place)]], 1);
}

enum { MARK_TRAIN, MARK_TEST, MARK_UNUSED };

/* A block's places are for training up to the first of these, and then for testing. */
typedef struct block_ends {
    int32_t train;
    int32_t test;
} block_ends;

typedef struct mark_held_out_args {
    blocks_view blocks;
    const block_ends *ends;
    int32_t *marks;
    int64_t count;
} mark_held_out_args;

PORTABLE void mark_held_out_row(const mark_held_out_args *args, int64_t place)
{
    block_ends ends = args->ends[block_at(&args->blocks, place)];
    args->marks[row_at(args->blocks.order, place)] = place < ends.train  ? MARK_TRAIN
                                                     : place < ends.test ? MARK_TEST
                                                                         : MARK_UNUSED;
}

/* Marks each row with its place in the order, counted from `first`. */
typedef struct mark_places_args {
    const int32_t *order;
    int32_t first;
    int32_t *marks;
    int64_t count;
} mark_places_args;

PORTABLE void mark_places_row(const mark_places_args *args, int64_t place)
{
    args->marks[row_at(args->order, place)] = args->first + (int32_t)place;
}

typedef struct mark_listed_rows_args {
    const int32_t *rows;
    int32_t mark;
    int32_t width; /* of a mark, in bytes */
    void *marks;
    int64_t count;
} mark_listed_rows_args;

PORTABLE void mark_listed_rows_row(const mark_listed_rows_args *args, int64_t place)
{
    store_item(args->marks, args->rows[place], args->width, (uint64_t)args->mark);
}

typedef struct mark_range {
    int64_t begin;
    int64_t end;
} mark_range;

/* A row whose mark is in both ranges is a test row. */
typedef struct fold_bounds {
    mark_range train;
    mark_range test;
} fold_bounds;

typedef struct flag_marked_rows_args {
    const int32_t *marks;
    const int32_t *order;
    mark_range wanted;
    mark_range unwanted;
    int32_t *flags;
    int64_t count;
} flag_marked_rows_args;

PORTABLE void flag_marked_rows_row(const flag_marked_rows_args *args, int64_t place)
{
    int32_t mark = args->marks[row_at(args->order, place)];
    args->flags[place] = mark >= args->wanted.begin && mark < args->wanted.end &&
                         !(mark >= args->unwanted.begin && mark < args->unwanted.end);
}

/* Rows in order of time. With no values in `time`, each row is an instant of its own. */
typedef struct timed_rows {
    column_view time;
    const int32_t *order;
    int64_t rows;
} timed_rows;

/* In rows, or in the time column's ticks. */
typedef struct stretch_length {
    uint64_t amount;
    bool is_time;
} stretch_length;

PORTABLE uint64_t instant_at(const timed_rows *line, int64_t place)
{
    return line->time.values ? key_code(&line->time, row_at(line->order, place)) : (uint64_t)place;
}

/* The number of rows before an instant, and with `inclusive` those at it too. */
PORTABLE int64_t rows_before(const timed_rows *line, uint64_t instant, bool inclusive)
{
    int64_t low = 0;
    for (int64_t high = line->rows; low < high;) {
        int64_t middle = (low + high) / 2;
        uint64_t found = instant_at(line, middle);
        if (found < instant || (inclusive && found == instant))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

PORTABLE uint64_t less_or_zero(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

/* The first place of the instant that is so many rows before `place`. */
PORTABLE int64_t instant_back(const timed_rows *line, int64_t place, uint64_t rows)
{
    if (rows == 0)
        return place;
    return rows_before(line, instant_at(line, (int64_t)less_or_zero((uint64_t)place, rows)), false);
}

typedef struct bound_time_folds_args {
    timed_rows line;
    stretch_length gap;
    stretch_length most_train; /* 0 rows for no limit */
    stretch_length test;
    fold_bounds *bounds; /* of places in the order */
    int64_t count;
} bound_time_folds_args;

/* Where the last `sets` test sets begin. */
PORTABLE int64_t test_sets_begin(const bound_time_folds_args *args, uint64_t sets)
{
    const timed_rows *line = &args->line;
    if (sets > 0 && args->test.amount > UINT64_MAX / sets)
        return 0;
    uint64_t length = sets * args->test.amount;
    if (!args->test.is_time)
        return instant_back(line, line->rows, length);
    uint64_t last = instant_at(line, line->rows - 1);
    return length > last ? 0 : rows_before(line, last - length, true);
}

/* Where at most `most_train` before `end` begins. In time, `end` stands for `end_instant`. */
PORTABLE int64_t train_begin(const bound_time_folds_args *args, int64_t end, uint64_t end_instant)
{
    const timed_rows *line = &args->line;
    uint64_t most = args->most_train.amount;
    if (args->most_train.is_time)
        return rows_before(line, less_or_zero(end_instant, most), false);
    if (most == 0 || most >= (uint64_t)end)
        return 0;
    return rows_before(line, instant_at(line, end - (int64_t)most - 1), true);
}

PORTABLE void bound_time_folds_row(const bound_time_folds_args *args, int64_t fold)
{
    const timed_rows *line = &args->line;
    fold_bounds found = {{0, 0}, {0, 0}};
    found.test.begin = test_sets_begin(args, (uint64_t)(args->count - fold));
    found.test.end = test_sets_begin(args, (uint64_t)(args->count - fold - 1));
    if (found.test.begin < found.test.end) {
        uint64_t end_instant;
        if (args->gap.is_time) {
            end_instant = less_or_zero(instant_at(line, found.test.begin), args->gap.amount);
            found.train.end = rows_before(line, end_instant, false);
        } else {
            found.train.end = instant_back(line, found.test.begin, args->gap.amount);
            end_instant = instant_at(line, found.train.end);
        }
        found.train.begin = train_begin(args, found.train.end, end_instant);
    }
    args->bounds[fold] = found;
}

// clang-format off
#define SEARCH_OPS(OP) \
    OP(draw_row_order) OP(deal_rows) OP(mark_by_block) OP(tally_group_classes) \
    OP(mark_held_out) OP(mark_places) OP(mark_listed_rows) OP(flag_marked_rows) OP(bound_time_folds)
// clang-format on
DECLARE_OPS(search, SEARCH_OPS)

RISQ_END

#endif
