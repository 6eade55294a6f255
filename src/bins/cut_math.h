/* Finding cuts in a sorted sample: the steps that are independent for each item. */
#ifndef BINS_CUT_MATH_H
#define BINS_CUT_MATH_H

#include <float.h>

#include "column/view.h"
#include "core/random.h"
#include "primitives/bisect.h"

/* The samples of several features are sorted together. A key is the feature's number above the
 * value's ordered bits, so missing values come last. */
PORTABLE uint64_t sample_key(int64_t feature, float value)
{
    return (uint64_t)feature << 32 | ordered_float(value);
}

PORTABLE float key_value(uint64_t key)
{
    return float_of_ordered((uint32_t)key);
}

/* What the sample holds of one feature. */
typedef struct feature_run {
    int32_t begin;   /* among the sorted keys */
    int32_t present; /* keys that are not missing; they come first */
    /* The absent zeros of sparse rows have one key between them. These are the rest, and how many
     * keys come before them. */
    int32_t zeros;
    int32_t negatives;
} feature_run;

typedef struct sorted_sample {
    const column_view *views; /* one a feature, or the one of a sparse frame's entries */
    uint64_t *keys;
    int32_t *rows; /* each key's row in its view; -1 for absent zeros */
    /* Flags on the first of each distinct value; later, how many of them come before each key. */
    int32_t *ranks;
    int32_t *firsts; /* where the flagged keys are */
    feature_run *runs;
    int32_t *stored; /* each feature's entries, if absent ones are zeros; else NULL */
    int32_t features;
    int32_t size; /* rows */
    int32_t key_count;
    bool is_sparse;
} sorted_sample;

typedef struct draw_bin_sample_args {
    int32_t *drawn;
    const int32_t *rows; /* to draw from; NULL for 0, 1, 2 ... */
    int64_t population;
    int64_t count;
} draw_bin_sample_args;

/* One row from each of `size` equal stretches, so that none is drawn twice. */
PORTABLE int64_t drawn_row(int64_t item, int64_t population, int64_t size)
{
    int64_t begin = item * population / size;
    int64_t length = (item + 1) * population / size - begin;
    int64_t word = random_draw(0, RANDOM_BIN_SAMPLE, (uint64_t)item, 0).word[0];
    return begin + (word * length >> 32);
}

PORTABLE void draw_bin_sample_row(const draw_bin_sample_args *args, int64_t item)
{
    int64_t row = drawn_row(item, args->population, args->count);
    args->drawn[item] = args->rows ? args->rows[row] : (int32_t)row;
}

/* See sample_add. */
typedef struct copy_drawn_rows_args {
    const column_view *views;
    const int32_t *rows; /* NULL for all */
    const int32_t *numbers;
    int64_t first;
    int64_t population;
    int64_t size;
    int64_t features;
    double *values;
    int64_t count;
} copy_drawn_rows_args;

PORTABLE void copy_drawn_rows_row(const copy_drawn_rows_args *args, int64_t row)
{
    int64_t place = args->numbers ? args->numbers[row] - 1 : args->first + row;
    int64_t item = ((place + 1) * args->size - 1) / args->population;
    if (place < 0 || drawn_row(item, args->population, args->size) != place)
        return;
    for (int64_t feature = 0; feature < args->features; feature++) {
        const column_view *view = &args->views[feature];
        args->values[item * args->features + feature] =
            view->type == RISQ_TEXT ? the_nan()
                                    : view_real(view, args->rows ? args->rows[row] : row);
    }
}

typedef struct read_bin_sample_args {
    sorted_sample sample;
    const int32_t *drawn;
    int64_t count;
} read_bin_sample_args;

PORTABLE void read_bin_sample_row(const read_bin_sample_args *args, int64_t item)
{
    const sorted_sample *sample = &args->sample;
    uint32_t feature = (uint32_t)item % (uint32_t)sample->features;
    int32_t row = args->drawn[(uint32_t)item / (uint32_t)sample->features];
    sample->keys[item] = sample_key(feature, (float)view_real(&sample->views[feature], row));
    sample->rows[item] = row;
}

typedef struct read_sampled_entries_args {
    sorted_sample sample;
    const int32_t *features;
    int64_t count;
} read_sampled_entries_args;

PORTABLE void read_sampled_entries_row(const read_sampled_entries_args *args, int64_t entry)
{
    const sorted_sample *sample = &args->sample;
    int32_t feature = args->features[entry];
    sample->keys[entry] = sample_key(feature, (float)view_real(sample->views, entry));
    sample->rows[entry] = (int32_t)entry;
    if (sample->stored)
        atomic_add32(&sample->stored[feature], 1);
}

/* The last keys are one for each feature: 0 if some row lacks the feature, else missing. */
typedef struct add_absent_zeros_args {
    sorted_sample sample;
    int64_t count;
} add_absent_zeros_args;

PORTABLE void add_absent_zeros_row(const add_absent_zeros_args *args, int64_t feature)
{
    const sorted_sample *sample = &args->sample;
    int64_t item = sample->key_count - sample->features + feature;
    bool has_zeros = sample->stored[feature] < sample->size;
    sample->keys[item] = sample_key(feature, has_zeros ? 0 : (float)the_nan());
    sample->rows[item] = -1;
}

PORTABLE int32_t keys_below(const sorted_sample *sample, uint64_t key)
{
    return (int32_t)first_at_least(sample->keys, sizeof key, 0, sample->key_count, key);
}

typedef struct find_feature_runs_args {
    sorted_sample sample;
    int64_t count;
} find_feature_runs_args;

PORTABLE void find_feature_runs_row(const find_feature_runs_args *args, int64_t feature)
{
    const sorted_sample *sample = &args->sample;
    feature_run run = {keys_below(sample, (uint64_t)feature << 32), 0, 0, 0};
    run.present = keys_below(sample, sample_key(feature, (float)the_nan())) - run.begin;
    if (sample->stored) {
        run.zeros = MAX(sample->size - sample->stored[feature] - 1, 0);
        run.negatives = keys_below(sample, sample_key(feature, 0)) - run.begin;
    }
    sample->runs[feature] = run;
}

/* Whether the key at `item` and the equal one before it were different values, and it matters:
 * they are whole numbers, such as dates or ids, or their gap is a fair part of the feature's range.
 * Neighbours in a continuous feature are often equal as float32, and lose nothing by it. */
PORTABLE bool values_collapse(const sorted_sample *sample, int64_t item)
{
    int64_t feature = (int64_t)(sample->keys[item] >> 32);
    const column_view *view = &sample->views[sample->is_sparse ? 0 : feature];
    if (view->type == RISQ_FLOAT32 || sample->rows[item] < 0)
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
    feature_run run = sample->runs[feature];
    const uint64_t *keys = sample->keys + run.begin;
    double range = (double)key_value(keys[run.present - 1]) - key_value(*keys);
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
    bool present = (uint32_t)key != ORDERED_NAN;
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

/* How many distinct values a feature has. */
PORTABLE int32_t count_distinct(const sorted_sample *sample, feature_run run)
{
    return sample->ranks[run.begin + run.present] - sample->ranks[run.begin];
}

/* Which of a feature's distinct values its `index`th of `parts` quantiles is. */
PORTABLE int32_t quantile_rank(const sorted_sample *sample, feature_run run, int index, int parts)
{
    int32_t place = quantile_place(index, parts, run.present + run.zeros);
    if (place > run.negatives)
        place = MAX(place - run.zeros, run.negatives);
    return sample->ranks[run.begin + place + 1] - 1 - sample->ranks[run.begin];
}

/* For a feature whose distinct values do not fit, a cut is first known as the rank of the value
 * just above it. Every array is [feature][value_bins]. */
typedef struct cut_plan {
    sorted_sample sample;
    int32_t *quantiles; /* ascending from 0, with repeats */
    int32_t *parts;     /* into how many bins the stretch after each distinct quantile is cut */
    int32_t *chosen;    /* ascending from 0, with no repeats */
    float *cuts;        /* ascending, with NaN for none */
    int32_t value_bins;
    bool has_unseen_rows;
} cut_plan;

typedef struct place_quantiles_args {
    cut_plan plan;
    int64_t count;
} place_quantiles_args;

/* A value that fills several quantiles is cut on both sides. */
PORTABLE void place_quantiles_row(const place_quantiles_args *args, int64_t item)
{
    const sorted_sample *sample = &args->plan.sample;
    int bins = args->plan.value_bins;
    int index = (int)(item % bins);
    feature_run run = sample->runs[item / bins];
    int32_t distinct = count_distinct(sample, run);
    int32_t rank = 0;
    if (distinct > bins && index > 0) {
        rank = quantile_rank(sample, run, index, bins);
        rank += rank == quantile_rank(sample, run, index - 1, bins) && rank + 1 < distinct;
    }
    args->plan.quantiles[item] = rank;
}

/* Of `count` stretches, the one whose bins hold the most distinct values; the first of a tie. */
PORTABLE int widest_stretch(const int32_t *starts, const int32_t *parts, int count, int32_t end)
{
    int widest = 0;
    int64_t most_values = 0, its_parts = 1;
    for (int i = 0; i < count; i++) {
        int64_t values = (i + 1 < count ? starts[i + 1] : end) - starts[i];
        if (values * its_parts > most_values * parts[i]) {
            widest = i;
            most_values = values;
            its_parts = parts[i];
        }
    }
    return widest;
}

typedef struct share_spare_bins_args {
    cut_plan plan;
    int64_t count;
} share_spare_bins_args;

/* Ties make quantiles coincide. Each bin that this frees goes to the stretch whose bins are then
 * the widest, and every stretch is cut evenly. */
PORTABLE void share_spare_bins_row(const share_spare_bins_args *args, int64_t feature)
{
    const cut_plan *plan = &args->plan;
    int bins = plan->value_bins;
    int32_t distinct = count_distinct(&plan->sample, plan->sample.runs[feature]);
    if (distinct <= bins)
        return;
    int32_t *starts = plan->quantiles + feature * bins;
    int32_t *parts = plan->parts + feature * bins;
    int32_t *chosen = plan->chosen + feature * bins;
    int count = 0;
    for (int32_t i = 0, last = -1; i < bins; i++) {
        if (starts[i] > last) {
            last = starts[count] = starts[i];
            parts[count++] = 1;
        }
    }
    for (int used = count; used < bins; used++)
        parts[widest_stretch(starts, parts, count, distinct)]++;
    for (int i = 0; i < count; i++) {
        int32_t values = (i + 1 < count ? starts[i + 1] : distinct) - starts[i];
        for (int32_t part = 0; part < parts[i]; part++)
            *chosen++ = starts[i] + part * values / parts[i];
    }
}

PORTABLE float proposed_cut(const cut_plan *plan, int64_t item)
{
    const sorted_sample *sample = &plan->sample;
    feature_run run = sample->runs[item / plan->value_bins];
    int32_t distinct = count_distinct(sample, run);
    int32_t rank =
        distinct > plan->value_bins ? plan->chosen[item] : (int32_t)(item % plan->value_bins);
    if (rank > 0 && rank < distinct)
        return cut_below(sample, sample->ranks[run.begin] + rank);

    /* Spare bins go just outside the sample's range, for a flag too rare to have been drawn. */
    if (!plan->has_unseen_rows || distinct == 0 || distinct + 2 > plan->value_bins ||
        rank > distinct)
        return (float)the_nan();
    if (rank == 0)
        return key_value(sample->keys[run.begin]);
    float top = key_value(sample->keys[run.begin + run.present - 1]);
    return top + MAX(fabsf(top) * FLT_EPSILON, FLT_MIN);
}

typedef struct propose_cuts_args {
    cut_plan plan;
    int64_t count;
} propose_cuts_args;

PORTABLE void propose_cuts_row(const propose_cuts_args *args, int64_t item)
{
    args->plan.cuts[item] = proposed_cut(&args->plan, item);
}

#endif
