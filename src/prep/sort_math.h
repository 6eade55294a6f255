/* Sorting a batch of columns at once. Their keys lie one column after another, and a missing value
 * has its column's greatest key, so that those which are present end up first. */
#ifndef PREP_SORT_MATH_H
#define PREP_SORT_MATH_H

#include "frame/ops.h"
#include "prep/grid.h"

/* How a value becomes an integer that sorts as it does. The first two spare the sort some bits. */
typedef enum key_form {
    KEY_WHOLE,  /* a whole number under 2^51, of any type */
    KEY_NARROW, /* a float32 */
    KEY_CODE    /* key_code */
} key_form;

typedef struct key_cells_rule {
    key_form form;
    uint64_t least; /* is subtracted */
    uint64_t top;   /* the greatest key that is left */
    uint64_t tag;   /* the column's place, in the bits above all keys */
} key_cells_rule;
GRID_ARGS(key_cells);

PORTABLE uint64_t key_of_real(key_form form, double value)
{
    if (form == KEY_WHOLE)
        return (uint64_t)(int64_t)value;
    return form == KEY_NARROW ? ordered_float((float)value) : ordered_bits(value);
}

PORTABLE void key_cells_cell(const key_cells_rule *rule, const column_view *view,
                             const cell_target *target, int64_t row)
{
    double value = view_real(view, row);
    uint64_t key = rule->top;
    if (!is_nan(value))
        key = (rule->form == KEY_CODE ? key_code(view, row) : key_of_real(rule->form, value)) -
              rule->least;
    store_item(target->values, row, target->type == RISQ_UINT64 ? 8 : 4, key | rule->tag);
}

typedef struct flag_key_runs_args {
    const void *keys;
    int32_t width; /* bytes */
    uint32_t rows;
    int32_t *flags;
    int64_t count;
} flag_key_runs_args;

PORTABLE void flag_key_runs_row(const flag_key_runs_args *args, int64_t place)
{
    args->flags[place] =
        (uint32_t)place % args->rows == 0 ||
        load_item(args->keys, place, args->width) != load_item(args->keys, place - 1, args->width);
}

/* Leaves for each column its longest run's length, above the complement of its first row. It stays
 * 0 if no value repeats. */
typedef struct find_longest_runs_args {
    const int32_t *starts;
    const int32_t *present; /* for each column */
    uint32_t rows;
    uint64_t *longest;
    int64_t count; /* runs */
} find_longest_runs_args;

PORTABLE void find_longest_runs_row(const find_longest_runs_args *args, int64_t run)
{
    uint32_t start = (uint32_t)args->starts[run];
    uint32_t column = start / args->rows, row = start % args->rows;
    int64_t length = (int64_t)args->present[column] - row;
    if (run + 1 < args->count)
        length = MIN(length, (int64_t)args->starts[run + 1] - start);
    if (length > 1)
        atomic_max64(&args->longest[column], (uint64_t)length << 32 | ~row);
}

#endif
