/* Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984, chapter 3). */
#ifndef FOREST_PRUNE_H
#define FOREST_PRUNE_H

#include "ensemble/ensemble.h"

/* Cuts a tree that is not yet sealed or shared back to the smallest one with the most gain, when
 * each split costs `price`. A new leaf is the mean of the old ones, by their covers. O(nodes). */
risq_status prune_tree(risq_context *context, fitted_tree *tree, int32_t leaf_size, double price);

#endif
