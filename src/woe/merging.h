/* From one feature's fine bins to a few, on the host. */
#ifndef WOE_MERGING_H
#define WOE_MERGING_H

#include "bins/page.h"
#include "risq/woe.h"

/* Weights in whole units. */
typedef struct outcome_counts {
    uint64_t goods;
    uint64_t bads;
} outcome_counts;

typedef struct merging_rules {
    const risq_woe_options *options;
    outcome_counts all;
    double added_share; /* what smoothing adds to both shares */
} merging_rules;

double weight_of_evidence(const merging_rules *rules, outcome_counts bin);

/* Gives each of `count` fine bins of values, at most MOST_BINS, its coarse one, numbered from 0.
 * Returns how many of those there are. */
int merge_numbers(const merging_rules *rules, const outcome_counts *fine, int count,
                  int32_t *coarse);

/* The same for categories. Their coarse bins are in order of bad rate. */
int merge_categories(const merging_rules *rules, const outcome_counts *fine, int count,
                     int32_t *coarse);

#endif
