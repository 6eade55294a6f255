/* What a model review asks beyond metrics: which features look like leaks, and what each cut-off
 * would do. docs/report.md gives the rules with their reasons. Results are frames on the host, with
 * the same bits wherever they were computed. */
#ifndef RISQ_REVIEW_H
#define RISQ_REVIEW_H

#include "risq/model.h"

RISQ_BEGIN

/* How much each feature alone tells of the label, going by the rows of positive weight, each of
 * which counts once. The labels are 0 or 1 if `is_classifier`. Otherwise those above the median
 * stand for 1, or those at it if none is above. There is a row for each feature:
 *
 *   feature        text
 *   auc            0.5 to 1: the better of its values' order, and of its bins' rates of label 1
 *   missing_share  of the rows
 *   missing_auc    0.5 to 1: that of whether it is missing
 *   missing_rate   the share of label 1 where it is missing
 *   present_rate   and where it is not
 *   decided_share  the share of a class that is in bins which the other class all but never enters
 *   decided_label  that class
 *   category       text: the one whose shares of the two classes differ most; null for a number
 *   finding        text: the first of these that holds, or null
 *       "separates"  auc is 0.9 or more (0.98 unless is_classifier)
 *       "decides"    decided_share is 0.3 or more, for a classifier
 *       "missing"    missing_auc is 0.7 or more
 *       "strong"     auc is 0.8 or more (0.95 unless is_classifier)
 *
 * With under 20 rows of either class, auc, missing_auc, decided_share and finding are null.
 *
 * Method: a number is cut into 64 bins as for trees, and a category, or being missing, is a bin.
 * The rows are parted in two at random. What is learnt from the labels of one half is judged on the
 * other, so a feature of many categories gains nothing by memorising them.
 * Cost: O(rows * features). */
RISQ_API risq_status risq_review_leaks(risq_context *context, const risq_examples *examples,
                                       bool is_classifier, risq_frame **screen);

/* What approving the rows that score below a cut-off, and declining the rest, would do. `cutoffs`
 * ascend strictly, and there are at most 1,000. `labels` (0 or 1, where 1 is bad), `weights` and
 * `amounts` may each be NULL, and a missing amount counts as 0. There is a row for each cut-off, in
 * which a figure is null if it lacks an input or would divide by 0:
 *
 *   cutoff
 *   approval_rate        the approved share of the weight
 *   approved_bad_rate    the bad share of the approved weight
 *   declined_bad_rate    and of the declined weight
 *   bads_caught          the declined share of the bad weight
 *   amount_declined      the weighted sum of the declined rows' amounts
 *   amount_caught        the same for those that are bad
 *   amount_caught_share  that, as a share of all bad rows' amounts
 *
 * Method: one pass adds each row to the band between two cut-offs, in fixed point with 62 bits.
 * Cost: O(rows * log(count)). */
RISQ_API risq_status risq_review_cutoffs(risq_context *context, const risq_column *scores,
                                         const risq_column *labels, const risq_column *weights,
                                         const risq_column *amounts, const double *cutoffs,
                                         int64_t count, risq_frame **table);

RISQ_END

#endif
