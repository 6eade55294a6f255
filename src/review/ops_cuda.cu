#include "primitives/tally_cuda.cuh"
#include "review/ops.h"

CUDA_ROW_OP(key_screened_labels)
CUDA_ROW_OP(assign_quarters)
CUDA_TALLY_OP(tally_quarters)
CUDA_REDUCE_OP(survey_band_terms, fold_max)
CUDA_TALLY_OP(tally_bands)

DEFINE_CUDA_OPS(review, REVIEW_OPS);
