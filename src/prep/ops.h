/* The ops of the scalers, the imputer and the encoders. */
#ifndef PREP_OPS_H
#define PREP_OPS_H

#include "core/backend.h"
#include "prep/number_math.h"

RISQ_BEGIN

#define PREP_MAP_OPS(OP) OP(rescale_cells)
#define PREP_FOLD_OPS(OP) OP(survey_cells) OP(sum_cells)
#define PREP_OPS(OP) PREP_MAP_OPS(OP) PREP_FOLD_OPS(OP)
DECLARE_OPS(prep, PREP_OPS)

RISQ_END

#endif
