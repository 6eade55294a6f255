/* Finished trees wait on the device, so that the host can queue several growths before it collects
 * their trees. */
#ifndef TREES_SHELVES_H
#define TREES_SHELVES_H

#include "bins/bins.h"
#include "ensemble/ensemble.h"
#include "trees/grow.h"
#include "trees/shelf_math.h"

typedef shelve_nodes_args shelves;

/* Room for `count` growths, in the scope. `values` is [node][leaf_size] and `covers` is [node]: the
 * caller fills those of the leaves after each growth. */
risq_status shelves_create(risq_context *context, const grower *g, int32_t count, int32_t leaf_size,
                           const float *values, const double *covers, shelves *created);

/* Copies the trees just grown to the next shelf. It may be recorded. */
risq_status shelve_trees(risq_context *context, const shelves *s);

/* Appends the first `trees` trees of each of the latest `count` growths to the model. Waits. */
risq_status collect_trees(risq_context *context, const shelves *s, int32_t count, int32_t trees,
                          const bin_cuts *cuts, ensemble *model);

#endif
