/* Reductions over rows: each row folds into a few 64-bit lanes, whose result does not depend on
 * the order of the rows. */
#ifndef CORE_REDUCTION_H
#define CORE_REDUCTION_H

#include "core/portable.h"

enum { REDUCTION_LANES = 4 };

/* The ways to fold. Both start from 0; a minimum is the maximum of the complements. */
PORTABLE uint64_t fold_max(uint64_t a, uint64_t b)
{
    return MAX(a, b);
}

PORTABLE uint64_t fold_sum(uint64_t a, uint64_t b)
{
    return a + b;
}

/* A lane that ends as the first faulty row, under fold_max. 0 means that there is none. */
PORTABLE void note_faulty_row(uint64_t *lane, int64_t row)
{
    *lane = fold_max(*lane, ~(uint64_t)row);
}

/* -1 if there is none. */
PORTABLE long long first_faulty_row(uint64_t lane)
{
    return (int32_t) ~(uint32_t)lane;
}

#endif
