/* Reading features as float32 on the CPU. Callers take a few rows of every feature before they go
 * on, so that the columns of a row-major matrix find their rows still in the cache. */
#ifndef BINS_VALUES_CPU_H
#define BINS_VALUES_CPU_H

#include "column/view.h"

/* Items [first, first + count) of `rows`, or with `rows` NULL those rows themselves. */
PORTABLE void read_values(column_view view, const int32_t *rows, int64_t first, int count,
                          float *values)
{
    bool plain = !rows && !view.validity;
    if (plain && view.type == RISQ_FLOAT32)
        for (int i = 0; i < count; i++)
            values[i] = ((const float *)view.values)[(first + i) * view.stride];
    else if (plain && view.type == RISQ_FLOAT64)
        for (int i = 0; i < count; i++)
            values[i] = (float)((const double *)view.values)[(first + i) * view.stride];
    else
        for (int i = 0; i < count; i++)
            values[i] = (float)view_real(&view, rows ? rows[first + i] : first + i);
}

#endif
