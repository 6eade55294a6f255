/* Sets of bins or categories, as bits. */
#ifndef BINS_SETS_H
#define BINS_SETS_H

#include "core/portable.h"

enum { SET_WORD_BITS = 32 };

PORTABLE bool set_holds(const uint32_t *set, int item)
{
    return set[item / SET_WORD_BITS] >> item % SET_WORD_BITS & 1;
}

#endif
