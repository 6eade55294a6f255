#include "woe/merging.h"

#include <stdlib.h>

#include "primitives/wide.h"

/* Fine bins in an order, cut into runs. Run r is the items from starts[r] up to starts[r + 1]. */
typedef struct run_list {
    const outcome_counts *before; /* for each item and the end, the sums of those before it */
    int starts[MOST_BINS + 1];
    int count;
} run_list;

typedef struct run_split {
    int at; /* a place among the starts that are on offer */
    double gain;
} run_split;

static double size_of(outcome_counts counts)
{
    return (double)(counts.goods + counts.bads);
}

static outcome_counts sum_of(outcome_counts a, outcome_counts b)
{
    return (outcome_counts){a.goods + b.goods, a.bads + b.bads};
}

static outcome_counts between(const run_list *runs, int first_run, int end_run)
{
    outcome_counts low = runs->before[runs->starts[first_run]];
    outcome_counts high = runs->before[runs->starts[end_run]];
    return (outcome_counts){high.goods - low.goods, high.bads - low.bads};
}

/* Has the sign of the change in bad rate from `a` to `b`, exactly; 0 if either is empty. */
static double rise_in_risk(outcome_counts a, outcome_counts b)
{
    return (double)(__int128)((uint128)b.bads * a.goods - (uint128)a.bads * b.goods);
}

double weight_of_evidence(const merging_rules *rules, outcome_counts bin)
{
    double added = bin.goods && bin.bads ? 0 : rules->added_share;
    return exact_log(((double)bin.goods / (double)rules->all.goods + added) /
                     ((double)bin.bads / (double)rules->all.bads + added));
}

static double information_of(const merging_rules *rules, const run_list *runs)
{
    double sum = 0;
    for (int run = 0; run < runs->count; run++) {
        outcome_counts bin = between(runs, run, run + 1);
        sum += ((double)bin.goods / (double)rules->all.goods -
                (double)bin.bads / (double)rules->all.bads) *
               weight_of_evidence(rules, bin);
    }
    return sum;
}

/* A run for each item. `before` has room for one more than them. */
static void start_runs(const outcome_counts *items, int count, outcome_counts *before,
                       run_list *runs)
{
    before[0] = (outcome_counts){0};
    runs->starts[0] = 0;
    for (int i = 0; i < count; i++) {
        before[i + 1] = sum_of(before[i], items[i]);
        runs->starts[i + 1] = i + 1;
    }
    runs->before = before;
    runs->count = count;
}

/* Pools neighbours until risk goes strictly in the direction, 1 or -1. With `rules` that is judged
 * by the weights of evidence, which smoothing can put out of the order of the bad rates. */
static void pool_violators(run_list *runs, int direction, const merging_rules *rules)
{
    int kept = 0;
    for (int run = 0; run < runs->count; run++) {
        runs->starts[++kept] = runs->starts[run + 1];
        for (; kept > 1; kept--) {
            outcome_counts a = between(runs, kept - 2, kept - 1), b = between(runs, kept - 1, kept);
            double rise = rules ? weight_of_evidence(rules, a) - weight_of_evidence(rules, b)
                                : rise_in_risk(a, b);
            if (rise * direction > 0)
                break;
            runs->starts[kept - 1] = runs->starts[kept];
        }
    }
    runs->count = kept;
}

/* Where Gini impurity falls most, the first of a tie. The gain is 0 if it can fall nowhere. */
static run_split best_split(const merging_rules *rules, const run_list *offered, int first, int end)
{
    double least = rules->options->min_bin_size * size_of(rules->all);
    run_split best = {0};
    for (int at = first + 1; at < end; at++) {
        outcome_counts left = between(offered, first, at), right = between(offered, at, end);
        double left_size = size_of(left), right_size = size_of(right);
        if (MIN(left_size, right_size) < MAX(least, 1))
            continue;
        double rise = rise_in_risk(left, right);
        double gain = rise * rise / (left_size * right_size * (left_size + right_size));
        if (gain > best.gain)
            best = (run_split){at, gain};
    }
    return best;
}

/* Keeps only the best of the cuts between the runs. */
static void keep_best_cuts(const merging_rules *rules, run_list *runs)
{
    int cuts[MOST_BINS + 1] = {0, runs->count};
    run_split splits[MOST_BINS];
    splits[0] = best_split(rules, runs, 0, runs->count);
    int count = 1;
    for (; count < rules->options->max_bins; count++) {
        int best = 0;
        for (int i = 1; i < count; i++)
            best = splits[i].gain > splits[best].gain ? i : best;
        if (splits[best].gain == 0)
            break;
        memmove(cuts + best + 1, cuts + best, (size_t)(count + 1 - best) * sizeof *cuts);
        memmove(splits + best + 1, splits + best, (size_t)(count - best) * sizeof *splits);
        cuts[best + 1] = splits[best].at;
        for (int i = best; i <= best + 1; i++)
            splits[i] = best_split(rules, runs, cuts[i], cuts[i + 1]);
    }
    for (int i = 0; i <= count; i++)
        runs->starts[i] = runs->starts[cuts[i]];
    runs->count = count;
}

static void merge_monotone(const merging_rules *rules, int direction, run_list *runs)
{
    pool_violators(runs, direction, NULL);
    keep_best_cuts(rules, runs);
    pool_violators(runs, direction, rules);
}

static int number_runs(const run_list *runs, int32_t *numbers)
{
    for (int run = 0; run < runs->count; run++)
        for (int item = runs->starts[run]; item < runs->starts[run + 1]; item++)
            numbers[item] = run;
    return runs->count;
}

int merge_numbers(const merging_rules *rules, const outcome_counts *fine, int count,
                  int32_t *coarse)
{
    outcome_counts before[MOST_BINS + 1];
    run_list runs;
    start_runs(fine, count, before, &runs);
    int64_t monotone = rules->options->monotone;
    if (monotone == RISQ_MONOTONE_NONE) {
        keep_best_cuts(rules, &runs);
    } else if (monotone == RISQ_MONOTONE_AUTO) {
        run_list falling = runs;
        merge_monotone(rules, 1, &runs);
        merge_monotone(rules, -1, &falling);
        if (information_of(rules, &falling) > information_of(rules, &runs))
            runs = falling;
    } else {
        merge_monotone(rules, monotone == RISQ_MONOTONE_ASCENDING ? 1 : -1, &runs);
    }
    return number_runs(&runs, coarse);
}

typedef struct category_group {
    outcome_counts counts;
    int category; /* or RARE */
} category_group;

enum { RARE = -1 };

static int compare_risks(const void *a, const void *b)
{
    const category_group *left = a, *right = b;
    double rise = rise_in_risk(left->counts, right->counts);
    return rise == 0 ? left->category - right->category : (rise > 0 ? -1 : 1);
}

/* None is empty, since an empty one has no place in the order. */
static int group_categories(const merging_rules *rules, const outcome_counts *fine, int count,
                            category_group *groups)
{
    double least = MAX(rules->options->min_category_size * size_of(rules->all), 1);
    category_group rare = {.category = RARE};
    int made = 0;
    for (int i = 0; i < count; i++) {
        if (size_of(fine[i]) < least)
            rare.counts = sum_of(rare.counts, fine[i]);
        else
            groups[made++] = (category_group){fine[i], i};
    }
    if (size_of(rare.counts) > 0 || made == 0)
        groups[made++] = rare;
    qsort(groups, (size_t)made, sizeof *groups, compare_risks);
    return made;
}

int merge_categories(const merging_rules *rules, const outcome_counts *fine, int count,
                     int32_t *coarse)
{
    category_group groups[MOST_BINS];
    outcome_counts ordered[MOST_BINS], before[MOST_BINS + 1];
    int32_t numbers[MOST_BINS] = {0};
    run_list runs;
    int group_count = group_categories(rules, fine, count, groups);
    for (int i = 0; i < group_count; i++)
        ordered[i] = groups[i].counts;
    start_runs(ordered, group_count, before, &runs);
    keep_best_cuts(rules, &runs);
    number_runs(&runs, numbers);
    int32_t of_rare = 0;
    for (int i = 0; i < group_count; i++)
        of_rare = groups[i].category == RARE ? numbers[i] : of_rare;
    for (int i = 0; i < count; i++)
        coarse[i] = of_rare;
    for (int i = 0; i < group_count; i++)
        if (groups[i].category != RARE)
            coarse[groups[i].category] = numbers[i];
    return runs.count;
}
