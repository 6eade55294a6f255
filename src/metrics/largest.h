/* Which of a row's outputs wins, for models and for the metrics that judge them. */
#ifndef METRICS_LARGEST_H
#define METRICS_LARGEST_H

#include "core/portable.h"

/* The lowest place of a tie. */
PORTABLE int32_t place_of_largest(const double *values, int32_t count, int64_t stride)
{
    int32_t place = 0;
    for (int32_t i = 1; i < count; i++)
        place = values[i * stride] > values[place * stride] ? i : place;
    return place;
}

#endif
