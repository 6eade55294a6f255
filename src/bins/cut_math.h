/* Finding cuts in a sorted sample: the steps that are independent for each item. */
#ifndef BINS_CUT_MATH_H
#define BINS_CUT_MATH_H

#include <float.h>

#include "column/view.h"
#include "core/random.h"

/* The samples of several features are sorted together. A key is the feature's number above the
 * value's code, which sorts as the value does, with missing last. */
#define MISSING_CODE UINT32_MAX
#define CODE_SIGN UINT32_C(0x80000000)

PORTABLE uint32_t code_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (value != value)
        return MISSING_CODE;
    return value < 0 ? ~bits : bits | CODE_SIGN;
}

PORTABLE float key_value(uint64_t key)
{
    uint32_t code = (uint32_t)key;
    uint32_t bits = code & CODE_SIGN ? code ^ CODE_SIGN : ~code;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

typedef struct sorted_sample {
    const column_view *views;
    uint64_t *keys; /* [feature][size] */
    int32_t *rows;  /* the frame's row of each key */
    /* Flags on the first of each distinct value; later, how many of them come before each key. */
    int32_t *ranks;
    int32_t *firsts; /* where the flagged keys are */
    int32_t features;
    int32_t size;
} sorted_sample;

typedef struct draw_bin_sample_args {
    int32_t *drawn;
    const int32_t *rows; /* to draw from; NULL for 0, 1, 2 ... */
    int64_t population;
    int64_t count;
} draw_bin_sample_args;

/* One row from each of `count` equal stretches, so that none is drawn twice. */
PORTABLE void draw_bin_sample_row(const draw_bin_sample_args *args, int64_t item)
{
    int64_t begin = item * args->population / args->count;
    int64_t length = (item + 1) * args->population / args->count - begin;
    int64_t word = random_draw(0, RANDOM_BIN_SAMPLE, (uint64_t)item, 0).word[0];
    int64_t row = begin + (word * length >> 32);
    args->drawn[item] = args->rows ? args->rows[row] : (int32_t)row;
}

typedef struct read_bin_sample_args {
    sorted_sample sample;
    const int32_t *drawn;
    int64_t count;
} read_bin_sample_args;

PORTABLE void read_bin_sample_row(const read_bin_sample_args *args, int64_t item)
{
    const sorted_sample *sample = &args->sample;
    uint64_t feature = (uint32_t)item % (uint32_t)sample->features;
    int32_t row = args->drawn[(uint32_t)item / (uint32_t)sample->features];
    sample->keys[item] = feature << 32 | code_of((float)view_real(&sample->views[feature], row));
    sample->rows[item] = row;
}

/* How many of a feature's sorted keys are not missing. */
PORTABLE int32_t count_present(const uint64_t *keys, int32_t size)
{
    int32_t low = 0;
    while (low < size) {
        int32_t middle = low + (size - low) / 2;
        if ((uint32_t)keys[middle] == MISSING_CODE)
            size = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Whether the key at `item` and the equal one before it were different values, and it matters:
 * they are whole numbers, such as dates or ids, or their gap is a fair part of the feature's range.
 * Neighbours in a continuous feature are often equal as float32, and lose nothing by it. */
PORTABLE bool values_collapse(const sorted_sample *sample, int64_t item)
{
    int64_t feature = (int64_t)(sample->keys[item] >> 32);
    const column_view *view = &sample->views[feature];
    if (view->type == RISQ_FLOAT32)
        return false;
    int32_t row = sample->rows[item];
    int32_t other_row = sample->rows[item - 1];
    if (!type_is_real(view->type))
        return view_integer(view, row) != view_integer(view, other_row);
    double value = view_real(view, row);
    double other = view_real(view, other_row);
    if (value == other)
        return false;
    if (value == floor(value) && other == floor(other))
        return true;
    const uint64_t *keys = sample->keys + feature * sample->size;
    double range =
        (double)key_value(keys[count_present(keys, sample->size) - 1]) - key_value(*keys);
    return fabs(value - other) * 1024 > range;
}

typedef struct flag_distinct_values_args {
    sorted_sample sample;
    int32_t *collapses; /* counted for each feature */
    int64_t count;
} flag_distinct_values_args;

PORTABLE void flag_distinct_values_row(const flag_distinct_values_args *args, int64_t item)
{
    uint64_t key = args->sample.keys[item];
    bool present = (uint32_t)key != MISSING_CODE;
    bool repeated = item > 0 && key == args->sample.keys[item - 1];
    args->sample.ranks[item] = present && !repeated;
    if (present && repeated && values_collapse(&args->sample, item))
        atomic_add32(&args->collapses[key >> 32], 1);
}

/* Where the `index`th of `parts` quantiles lies among `count` values: at the level
 * (1 - cos(pi index / parts)) / 2, the square of a sine. The sine is its series, since the
 * libraries' differ in their last bits. */
PORTABLE int32_t quantile_place(int index, int parts, int32_t count)
{
    double angle = 1.5707963267948966 * index / parts;
    double series = 1;
    for (int power = 17; power > 1; power -= 2)
        series = 1 - series * angle * angle / (power * (power - 1));
    int32_t place = (int32_t)(angle * series * angle * series * count + 0.5);
    return MIN(place, count - 1);
}

/* Above the distinct value before the `rank`th, at most that one, and half way if that can be. */
PORTABLE float cut_below(const sorted_sample *sample, int32_t rank)
{
    float low = key_value(sample->keys[sample->firsts[rank - 1]]);
    float high = key_value(sample->keys[sample->firsts[rank]]);
    float middle = low / 2 + high / 2;
    return middle > low && middle < high ? middle : high;
}

typedef struct propose_cuts_args {
    sorted_sample sample;
    float *cuts;     /* [feature][value_bins]: ascending, with repeats, and NaN for none */
    float *reserves; /* the same shape, with no repeats */
    int32_t value_bins;
    bool has_unseen_rows;
    int64_t count;
} propose_cuts_args;

/* Which of all the distinct values the `index`th quantile cut of a feature lies just below. A value
 * that fills several quantiles is cut on both sides. */
PORTABLE int32_t quantile_rank(const sorted_sample *sample, int64_t begin, int index, int parts)
{
    int32_t present = count_present(sample->keys + begin, sample->size);
    int32_t rank = sample->ranks[begin + quantile_place(index, parts, present) + 1] - 1;
    int32_t before = sample->ranks[begin + quantile_place(index - 1, parts, present) + 1] - 1;
    return rank + (rank == before);
}

PORTABLE float proposed_cut(const propose_cuts_args *args, int64_t feature, int index)
{
    const sorted_sample *sample = &args->sample;
    int64_t begin = feature * sample->size;
    int32_t first = sample->ranks[begin];
    int32_t end = sample->ranks[begin + sample->size];
    int32_t rank = first + index;
    if (end - first > args->value_bins && index > 0)
        rank = quantile_rank(sample, begin, index, args->value_bins);
    if (rank > first && rank < end)
        return cut_below(sample, rank);

    /* Spare bins go just outside the sample's range, for a flag too rare to have been drawn. */
    if (!args->has_unseen_rows || end == first || end - first + 2 > args->value_bins || rank > end)
        return (float)the_nan();
    if (rank == first)
        return key_value(sample->keys[begin]);
    float top = key_value(sample->keys[sample->firsts[end - 1]]);
    return top + MAX(fabsf(top) * FLT_EPSILON, FLT_MIN);
}

/* Cuts to stand in for quantiles that coincide: evenly spaced among the distinct values. */
PORTABLE float reserve_cut(const propose_cuts_args *args, int64_t feature, int index)
{
    const sorted_sample *sample = &args->sample;
    int32_t first = sample->ranks[feature * sample->size];
    int64_t distinct = sample->ranks[(feature + 1) * sample->size] - first;
    if (distinct <= args->value_bins || index == 0)
        return (float)the_nan();
    return cut_below(sample, first + (int32_t)(index * distinct / args->value_bins));
}

PORTABLE void propose_cuts_row(const propose_cuts_args *args, int64_t item)
{
    int64_t feature = item / args->value_bins;
    int index = (int)(item % args->value_bins);
    args->cuts[item] = proposed_cut(args, feature, index);
    args->reserves[item] = reserve_cut(args, feature, index);
}

#endif
