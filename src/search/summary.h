/* Ordering and averaging a few values on the host. */
#ifndef SEARCH_SUMMARY_H
#define SEARCH_SUMMARY_H

#include "core/context.h"

/* Items are sorted by these fields in turn, ascending. The key is not NaN. */
typedef struct ranked_item {
    double key;
    uint64_t tie;
    int64_t item;
} ranked_item;

/* Sorts by descending score, with NaN last. */
ranked_item highest_first(double score, int64_t item);

void sort_items(ranked_item *items, int64_t count);

typedef struct score_summary {
    double mean;
    double deviation; /* of the population */
} score_summary;

score_summary summarize_values(const double *values, int64_t count, int64_t stride);

#endif
