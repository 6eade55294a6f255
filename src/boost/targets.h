/* What boosting fits: the labels and weights of the rows that have weight. */
#ifndef BOOST_TARGETS_H
#define BOOST_TARGETS_H

#include "bins/training_set.h"
#include "boost/objective.h"
#include "boost/target_math.h"
#include "core/workers.h"

/* All of it is in the scope. */
typedef struct boost_targets {
    const int32_t *rows; /* those of the set that have weight; NULL for all */
    int64_t count;
    worker_share share; /* of all workers' */
    risq_column *labels;
    risq_column *weights;              /* NULL if all are 1 */
    row_targets wanted;                /* the same, for ops */
    bool is_weighted;                  /* by those or by scale_pos_weight */
    uint64_t largest[REDUCTION_LANES]; /* the lanes of read_targets */
} boost_targets;

risq_status read_boost_targets(risq_context *context, const objective *goal,
                               const training_set *set, boost_targets *read);

/* The base scores, or else XGBoost's estimates: on the host, one an output. */
risq_status find_intercepts(risq_context *context, const objective *goal,
                            const boost_targets *given, double *intercepts);

/* How many parts the coarse gradients need: see gradient.h. It does not look at earlier trees, so
 * a fit that goes on from them chooses as the first did. */
risq_status choose_parts(risq_context *context, const objective *goal, const boost_targets *given,
                         const row_margins *margins, int32_t *parts);

#endif
