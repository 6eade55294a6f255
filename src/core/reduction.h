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

#endif
