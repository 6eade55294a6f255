/* What a random forest learns from: checked labels, and rows weighted by their classes. */
#ifndef FOREST_LESSON_H
#define FOREST_LESSON_H

#include "column/column.h"
#include "forest/population.h"
#include "risq/forest.h"

typedef struct lesson {
    column_view labels;
    int32_t classes; /* 0 for a regressor */
    double lowest;   /* of the labels */
    double highest;
    population weighted; /* by the caller's weights alone */
    bagging bags;        /* with no draws if every tree sees every member */
    bool balances_bags;  /* classes are weighed anew in each bag */
} lesson;

/* 0 for a regressor. */
static inline int32_t forest_classes(const risq_forest_options *options)
{
    return options->criterion < RISQ_CRITERION_SQUARED_ERROR ? (int32_t)options->n_classes : 0;
}

/* The columns are on the current device, and `weights` may be NULL. The arrays are in the scope. */
risq_status read_lesson(risq_context *context, const risq_forest_options *options,
                        const risq_column *labels, const risq_column *weights, lesson *read);

/* weights[tree][class] that balance counts[tree][member]; or with `counts` NULL and one tree, the
 * members' own weights. */
risq_status balance_weights(risq_context *context, const lesson *taught, const population *members,
                            const int32_t *counts, int32_t trees, double *weights);

#endif
