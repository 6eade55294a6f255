/* The ops that choose rows. */
#ifndef FRAME_SELECT_MATH_H
#define FRAME_SELECT_MATH_H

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
        !condition->validity && (uintptr_t)condition->values % 8 == 0) {
        UNROLL
        for (int i = 0; i < 4; i++)
            marks |= marks_of_bytes(load_item(condition->values, word * 4 + i, 8)) << 8 * i;
    } else {
        for (int i = 0; i < count; i++)
            marks |= (uint32_t)view_is_true(condition, first + i) << i;
    }
    args->marks[word] = marks;
    args->tallies[word] = count_set_bits(marks);
}

#endif
