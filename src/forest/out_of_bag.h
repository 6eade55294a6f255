/* Out-of-bag predictions. The bags are drawn again from their seed, so a fit keeps nothing for it.
 */
#ifndef FOREST_OUT_OF_BAG_H
#define FOREST_OUT_OF_BAG_H

#include "ensemble/ensemble.h"
#include "forest/lesson.h"

/* Writes leaves[row][tree] for trees [first, end), on the current device. */
typedef risq_status leaf_finder(risq_context *context, const void *state, int64_t first,
                                int64_t end, int32_t *leaves);

/* The arrays are on the current device. */
typedef struct out_of_bag {
    double *predictions; /* [row][the classes, or 1] */
    int64_t *choices;    /* NULL for a regressor */
    double score;
} out_of_bag;

/* Fills the arrays of `result`, which have `rows` rows, and its score. */
risq_status judge_out_of_bag(risq_context *context, const ensemble *model, const lesson *taught,
                             int64_t rows, leaf_finder *find, const void *state,
                             out_of_bag *result);

#endif
