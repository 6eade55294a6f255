/* Out-of-bag predictions. The bags are drawn again from their seed, so a fit keeps nothing for it.
 */
#ifndef FOREST_OUT_OF_BAG_H
#define FOREST_OUT_OF_BAG_H

#include "ensemble/ensemble.h"
#include "forest/lesson.h"

/* The arrays are on the current device. */
typedef struct out_of_bag {
    double *predictions; /* [row][the classes, or 1] */
    int64_t *choices;    /* NULL for a regressor */
    double score;
} out_of_bag;

/* Fills the arrays of `result`, which have a row for each of `features`, and its score. */
risq_status judge_out_of_bag(risq_context *context, const ensemble *model, const lesson *taught,
                             const risq_frame *features, out_of_bag *result);

#endif
