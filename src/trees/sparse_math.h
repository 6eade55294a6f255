/* Counting sparse rows. Every row of a node starts in each feature's absent bin, and an entry moves
 * it from there to the entry's own. The sums are integers, so they are those of the dense rows. */
#ifndef TREES_SPARSE_MATH_H
#define TREES_SPARSE_MATH_H

#include "trees/frontier.h"

/* Makes the entries' moves in the counts of the open nodes that are counted, and adds up their
 * rows. */
typedef struct count_entries_args {
    frontier front;
    bin_page page;
    const coarse_pair *pairs; /* see pairs_offset */
    pair_sum *totals;         /* [counted][channel]; they start as 0 */
} count_entries_args;

/* All the parts of a row's pair. `pairs` is at its tree and channel. */
PORTABLE pair_sum whole_pair(const count_entries_args *args, const coarse_pair *pairs, int32_t row)
{
    pair_sum sum = part_sum(pairs[row], 0);
    for (int part = 1; part < args->front.parts; part++)
        sum = add_pairs(sum, part_sum(pairs[part * args->page.rows + row], part));
    return sum;
}

/* An item is one feature of one channel of a histogram. */
typedef struct fill_absent_bins_args {
    bin_layout layout;
    const uint16_t *absent;
    const pair_sum *totals;
    pair_sum *counts;
    int64_t count;
} fill_absent_bins_args;

PORTABLE void fill_absent_bins_row(const fill_absent_bins_args *args, int64_t item)
{
    int64_t histogram = item / args->layout.features;
    int64_t feature = item % args->layout.features;
    pair_sum *sum = args->counts + histogram * args->layout.total_bins +
                    args->layout.offsets[feature] + args->absent[feature];
    if (!pair_is_zero(args->totals[histogram]))
        *sum = add_pairs(*sum, args->totals[histogram]);
}

#endif
