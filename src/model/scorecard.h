/* What a model of the kind "scorecard" has fitted. */
#ifndef MODEL_SCORECARD_H
#define MODEL_SCORECARD_H

#include "model/model.h"
#include "risq/scorecard.h"
#include "woe/woe.h"

typedef struct scorecard {
    object base;
    const woe_bins *bins;
    points_scale scale;
    double *coefficients; /* one a feature, then the intercept */
    double *points;       /* the base points, then those of each bin */
    int64_t iterations;

    /* Worked out from those. */
    double *contributions; /* for each bin */
    double bias;
    double *information_values;
} scorecard;

extern const fitted_methods scorecard_methods;

/* With room for the coefficients and the points, which the caller fills and then seals. */
risq_status scorecard_create(risq_context *context, const risq_scorecard_options *options,
                             const woe_bins *bins, scorecard **card);
void scorecard_seal(scorecard *card);

#endif
