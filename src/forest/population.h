/* The rows that a forest's trees draw from. */
#ifndef FOREST_POPULATION_H
#define FOREST_POPULATION_H

#include "core/buffer.h"
#include "forest/population_math.h"

/* Finds the members among `rows` rows. The arrays are in the scope. */
risq_status find_population(risq_context *context, const weight_source *source, int64_t rows,
                            population *members);

/* counts[tree][member]: how often each of some trees draws each member. It can be
 * cancelled. */
risq_status count_draws(risq_context *context, const bagging *bags, int64_t first_tree,
                        int32_t trees, int32_t *counts);

#endif
