/* Sending rows down the trees just grown. Arrays are [tree][page's rows], and a leaf is a node of
 * the grower's numbering. Both may be recorded where growing may. */
#ifndef TREES_LEAVES_H
#define TREES_LEAVES_H

#include "trees/grow.h"

/* For any page with the grower's cuts. */
risq_status find_leaves(risq_context *context, const grower *g, const bin_page *page,
                        int32_t *leaves);

/* For the grower's page; `pairs` is NULL if it derives them. Also adds the pair of each worker's
 * rows to sums[leaf], on the grid fine_steps(largest, fine_bits(all_rows)). */
risq_status sum_leaves(risq_context *context, const grower *g, const gradient_pair *pairs,
                       int32_t *leaves, pair_sum *sums);

#endif
