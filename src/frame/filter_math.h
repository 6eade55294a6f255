/* The ops that choose rows. */
#ifndef FRAME_FILTER_MATH_H
#define FRAME_FILTER_MATH_H

#include "column/view.h"

/* A bit for each row that is true, 32 to a word, and the number of them in each word. */
typedef struct mark_true_args {
    column_view condition;
    uint32_t *marks;
    int32_t *tallies;
    int64_t rows;
    int64_t count; /* words */
} mark_true_args;

/* A bit for each of eight bytes that is not 0. The product moves bit 8i + 7 to bit 56 + i. */
PORTABLE uint32_t marks_of_bytes(uint64_t bytes)
{
    const uint64_t low = UINT64_C(0x7f7f7f7f7f7f7f7f);
    uint64_t tops = (((bytes & low) + low) | bytes) & ~low;
    return (uint32_t)(tops * UINT64_C(0x0002040810204081) >> 56);
}

PORTABLE void mark_true_row(const mark_true_args *args, int64_t word)
{
    const column_view *condition = &args->condition;
    int64_t first = word * 32, count = MIN(args->rows - first, 32);
    uint32_t marks = 0;
    if (count == 32 && condition->type == RISQ_BOOL && condition->stride == 1 &&
        condition->first_bit == 0 && (uintptr_t)condition->values % 8 == 0) {
        UNROLL
        for (int i = 0; i < 4; i++) {
            uint32_t valid = condition->validity ? condition->validity[word * 4 + i] : 0xFF;
            marks |= (marks_of_bytes(load_item(condition->values, word * 4 + i, 8)) & valid)
                     << 8 * i;
        }
    } else {
        for (int i = 0; i < count; i++)
            marks |= (uint32_t)view_is_true(condition, first + i) << i;
    }
    args->marks[word] = marks;
    args->tallies[word] = count_set_bits(marks);
}

/* Clears the flag of each row that is missing. */
typedef struct unflag_missing_args {
    column_view values;
    uint8_t *flags;
    int64_t count;
} unflag_missing_args;

PORTABLE void unflag_missing_row(const unflag_missing_args *args, int64_t row)
{
    if (view_is_missing(&args->values, row))
        args->flags[row] = 0;
}

/* Sets the flag of each group's first or last row. */
typedef struct flag_group_ends_args {
    const int32_t *order;
    const int32_t *starts;
    bool flags_last;
    uint8_t *flags;
    int64_t count;
} flag_group_ends_args;

PORTABLE void flag_group_ends_row(const flag_group_ends_args *args, int64_t place)
{
    int64_t start = place + args->flags_last;
    if (start == args->count || args->starts[start])
        args->flags[args->order[place]] = 1;
}

#endif
