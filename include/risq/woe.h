/* Weights of evidence: the transformer kind "woe", and the bins of a scorecard.
 *
 * Label 1 is bad, and a bin's WoE is ln(its share of all goods / its share of all bads), so safe
 * bins are positive. A feature's information value is the sum over its bins of
 * (share of goods - share of bads) * WoE.
 *
 * A number is read as float32 and cut into at most 255 fine bins, as for trees. Categories, with
 * the rare ones pooled, are put in order of their bad rates. That sequence is then cut again and
 * again where Gini impurity falls most, as by a decision tree that grows best first. For a monotone
 * trend, neighbours that violate it are pooled beforehand. Missing values, and categories that were
 * not seen, have a bin of their own.
 *
 * The transformer gives each value its bin's WoE, as float64. Its attribute "bins" has a row a bin,
 * with the columns feature, bin, count, bads, bad_rate, woe and iv, and "information_values" has a
 * row a feature.
 *
 * O(rows * features), with integer counts: the same bits on any backend. */
#ifndef RISQ_WOE_H
#define RISQ_WOE_H

#include "risq/context.h"

RISQ_BEGIN

/* Which way the bad rate must go as a number grows. The WoE goes the other way. */
typedef enum risq_monotone {
    RISQ_MONOTONE_NONE,
    RISQ_MONOTONE_ASCENDING,
    RISQ_MONOTONE_DESCENDING,
    RISQ_MONOTONE_AUTO /* for each feature, whichever has the greater information value */
} risq_monotone;

/* Sizes are shares of the weight of all rows. */
typedef struct risq_woe_options {
    size_t size;
    int64_t max_bins;         /* 10, besides the bin of missing values */
    double min_bin_size;      /* 0.05; the bin of missing values may be smaller */
    double min_category_size; /* 0.01; rarer categories are pooled */
    int64_t monotone;         /* a risq_monotone; none */
    /* 0.5. In a bin with no goods or no bads, both shares grow by that of so many rows of the rarer
     * class. A row counts as 1, or as the mean weight if that is less. */
    double smoothing;
} risq_woe_options;

RISQ_API void risq_woe_defaults(risq_woe_options *options, size_t size);

RISQ_END

#endif
