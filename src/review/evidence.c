#include "review/evidence.h"

#include <stdlib.h>

#include "review/table.h"

/* The rules of docs/report.md. Pairs are for a regressor and a classifier. */
static const double SEPARATING_AUC[] = {0.98, 0.9}, STRONG_AUC[] = {0.95, 0.8};
static const double MISSING_AUC = 0.7, DECIDED_SHARE = 0.3;
static const double LEAST_CLASS_ROWS = 20, LEAST_PURE_ROWS = 3;
static const double PURITY = 0.98, PURE_RATIO = 100;

typedef struct class_rows {
    double of[2];
} class_rows;

typedef struct ranked_rows {
    double rank;
    class_rows rows;
} ranked_rows;

static class_rows in_half(const bin_counts *bin, int half)
{
    return (class_rows){{(double)bin->of[half][0], (double)bin->of[half][1]}};
}

static class_rows plus(class_rows a, class_rows b)
{
    return (class_rows){{a.of[0] + b.of[0], a.of[1] + b.of[1]}};
}

static class_rows in_both(const bin_counts *bin)
{
    return plus(in_half(bin, 0), in_half(bin, 1));
}

static int by_rank(const void *a, const void *b)
{
    double first = ((const ranked_rows *)a)->rank, second = ((const ranked_rows *)b)->rank;
    return (first > second) - (first < second);
}

/* The pairs of a 1 and a 0 in which the 1 ranks higher, and half of those that tie. */
static double pairs_in_order(ranked_rows *groups, int count)
{
    qsort(groups, (size_t)count, sizeof *groups, by_rank);
    double pairs = 0, zeros_below = 0;
    for (int begin = 0, end = 0; begin < count; begin = end) {
        class_rows tied = {{0, 0}};
        for (; end < count && groups[end].rank == groups[begin].rank; end++)
            tied = plus(tied, groups[end].rows);
        pairs += tied.of[1] * (zeros_below + tied.of[0] / 2);
        zeros_below += tied.of[0];
    }
    return pairs;
}

/* In the better direction, with the missing values at the better end. */
static double auc_by_order(const bin_counts *bins, int count, class_rows all)
{
    ranked_rows groups[MOST_BINS];
    double best = 0;
    for (int end = 0; end < 2; end++) {
        for (int bin = 0; bin < count; bin++)
            groups[bin] =
                (ranked_rows){bin == MISSING_BIN ? end * count : bin, in_both(&bins[bin])};
        double auc = pairs_in_order(groups, count) / (all.of[0] * all.of[1]);
        best = fmax(best, fmax(auc, 1 - auc));
    }
    return best;
}

/* A bin ranks by its rate in the other half, with one more row at the overall rate. */
static double auc_by_rates(const bin_counts *bins, int count, const class_rows halves[2])
{
    ranked_rows groups[MOST_BINS];
    class_rows all = plus(halves[0], halves[1]);
    double overall = all.of[1] / (all.of[0] + all.of[1]), in_order = 0, pairs = 0;
    for (int half = 0; half < 2; half++) {
        for (int bin = 0; bin < count; bin++) {
            class_rows other = in_half(&bins[bin], !half);
            double rate = (other.of[1] + overall) / (other.of[0] + other.of[1] + 1);
            groups[bin] = (ranked_rows){rate, in_half(&bins[bin], half)};
        }
        in_order += pairs_in_order(groups, count);
        pairs += halves[half].of[0] * halves[half].of[1];
    }
    return share_of(in_order, pairs);
}

/* Whether `rows` are nearly all of one class, far beyond what its size explains, where `least` rows
 * of the other would be expected. */
static bool is_pure(class_rows rows, class_rows all, int label, double least)
{
    double own = rows.of[label], others = rows.of[!label];
    double expected = share_of(own, all.of[label]) * all.of[!label];
    return own >= least && expected >= least && own >= PURITY * (own + others) &&
           expected >= PURE_RATIO * others;
}

/* The other half's rows in the bins that are pure in the half `picker`. */
static class_rows pick_bins(const bin_counts *bins, int count, int picker, class_rows all,
                            int label)
{
    class_rows picked = {{0, 0}};
    for (int bin = 0; bin < count; bin++)
        if (is_pure(in_half(&bins[bin], picker), all, label, LEAST_PURE_ROWS))
            picked = plus(picked, in_half(&bins[bin], !picker));
    return picked;
}

/* The same for the longest pure run of values from one end, whose bins may each be too small to
 * judge. Being the longest, it would be barely pure, so its impurity counts three times. */
static class_rows pick_run(const bin_counts *bins, int count, int picker, class_rows all, int label,
                           bool from_top)
{
    class_rows picked = {{0, 0}}, seen = picked, unseen = picked;
    for (int step = 1; step < count; step++) {
        const bin_counts *bin = &bins[from_top ? count - step : step];
        seen = plus(seen, in_half(bin, picker));
        unseen = plus(unseen, in_half(bin, !picker));
        class_rows strict = seen;
        strict.of[!label] *= 3;
        if (is_pure(strict, all, label, LEAST_PURE_ROWS))
            picked = unseen;
    }
    return picked;
}

/* What one half picks counts only if it is pure in the other half too. */
static double decided_share(const bin_counts *bins, int count, const class_rows halves[2],
                            int label)
{
    class_rows all = plus(halves[0], halves[1]), picked[3] = {{{0, 0}}};
    for (int half = 0; half < 2; half++) {
        picked[0] = plus(picked[0], pick_bins(bins, count, half, halves[half], label));
        picked[1] = plus(picked[1], pick_run(bins, count, half, halves[half], label, false));
        picked[2] = plus(picked[2], pick_run(bins, count, half, halves[half], label, true));
    }
    double share = 0;
    for (int way = 0; way < COUNT_OF(picked); way++)
        if (is_pure(picked[way], all, label, LEAST_CLASS_ROWS / 2))
            share = fmax(share, picked[way].of[label] / all.of[label]);
    return share;
}

static double gap_in_shares(const bin_counts *bin, class_rows all)
{
    class_rows rows = in_both(bin);
    return fabs(share_of(rows.of[1], all.of[1]) - share_of(rows.of[0], all.of[0]));
}

/* The gap counts for more in a purer bin: of two categories, both have the same gap. */
static double telling_of(const bin_counts *bin, class_rows all)
{
    class_rows rows = in_both(bin);
    double gap = gap_in_shares(bin, all);
    return share_of(gap * gap, share_of(rows.of[1], all.of[1]) + share_of(rows.of[0], all.of[0]));
}

static int telling_bin(const bin_counts *bins, int count, class_rows all)
{
    int telling = MISSING_BIN;
    double most = 0;
    for (int bin = MISSING_BIN + 1; bin < count; bin++) {
        double worth = telling_of(&bins[bin], all);
        if (worth > most) {
            most = worth;
            telling = bin;
        }
    }
    return telling;
}

static const char *finding_of(const evidence *found, bool is_classifier)
{
    if (found->auc >= SEPARATING_AUC[is_classifier])
        return "separates";
    if (is_classifier && found->decided_share >= DECIDED_SHARE)
        return "decides";
    if (found->missing_auc >= MISSING_AUC)
        return "missing";
    return found->auc >= STRONG_AUC[is_classifier] ? "strong" : NULL;
}

evidence weigh_evidence(const bin_counts *bins, int count, bool is_ordered, bool is_classifier)
{
    class_rows halves[2] = {{{0, 0}}, {{0, 0}}}, missing = in_both(&bins[MISSING_BIN]);
    for (int half = 0; half < 2; half++)
        for (int bin = 0; bin < count; bin++)
            halves[half] = plus(halves[half], in_half(&bins[bin], half));
    class_rows all = plus(halves[0], halves[1]);
    double rows = all.of[0] + all.of[1], absent = missing.of[0] + missing.of[1];
    evidence found = {.auc = the_nan(),
                      .missing_share = share_of(absent, rows),
                      .missing_auc = the_nan(),
                      .missing_rate = share_of(missing.of[1], absent),
                      .present_rate = share_of(all.of[1] - missing.of[1], rows - absent),
                      .decided_share = the_nan(),
                      .decided_label = the_nan(),
                      .telling_bin = telling_bin(bins, count, all)};
    if (MIN(all.of[0], all.of[1]) < LEAST_CLASS_ROWS)
        return found;

    found.missing_auc = 0.5 + gap_in_shares(&bins[MISSING_BIN], all) / 2;
    found.auc = fmax(found.missing_auc, auc_by_rates(bins, count, halves));
    if (is_ordered)
        found.auc = fmax(found.auc, auc_by_order(bins, count, all));
    found.decided_share = 0;
    for (int label = 1; label >= 0; label--) {
        double share = decided_share(bins, count, halves, label);
        if (share > found.decided_share) {
            found.decided_share = share;
            found.decided_label = label;
        }
    }
    found.finding = finding_of(&found, is_classifier);
    return found;
}
