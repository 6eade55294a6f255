/* The ops of the scalers, the imputer and the encoders. */
#ifndef PREP_OPS_H
#define PREP_OPS_H

#include "core/backend.h"
#include "prep/category_math.h"
#include "prep/number_math.h"
#include "prep/sort_math.h"

RISQ_BEGIN

// clang-format off
#define PREP_MAP_OPS(OP) OP(rescale_cells) OP(impute_cells) OP(compare_cells)
#define PREP_FOLD_OPS(OP) OP(survey_cells) OP(sum_cells)
#define PREP_CELL_OPS(OP) \
    OP(key_cells) OP(fill_cells) OP(look_up_cells) OP(find_hot_cells) OP(encode_target_cells)
#define PREP_ROW_OPS(OP) OP(flag_key_runs) OP(find_longest_runs) OP(flag_hot_cells) OP(finish_hot_rows)
#define PREP_OPS(OP) \
    PREP_MAP_OPS(OP) PREP_FOLD_OPS(OP) PREP_CELL_OPS(OP) PREP_ROW_OPS(OP) OP(tally_category_labels)
// clang-format on
DECLARE_OPS(prep, PREP_OPS)

RISQ_END

#endif
