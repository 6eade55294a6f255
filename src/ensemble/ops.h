/* The ops behind ensemble.h. */
#ifndef ENSEMBLE_OPS_H
#define ENSEMBLE_OPS_H

#include "column/view.h"
#include "core/backend.h"
#include "core/exact_math.h"
#include "ensemble/walk.h"
#include "risq/trees.h"

RISQ_BEGIN

PORTABLE double prediction_of(risq_objective objective, double margin)
{
    return objective == RISQ_OBJECTIVE_LOGISTIC ? 1 / (1 + exact_exp(-margin)) : margin;
}

typedef struct walk_trees_args {
    walk_plan plan;
    const column_view *views; /* of the plan's features */
    risq_objective objective;
    double intercept;
    double *predictions;
    int64_t count;
} walk_trees_args;

// clang-format off
#define ENSEMBLE_OPS(OP) \
    OP(walk_trees)
// clang-format on
DECLARE_OPS(ensemble, ENSEMBLE_OPS)

RISQ_END

#endif
