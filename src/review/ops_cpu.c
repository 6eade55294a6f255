#include "primitives/tally_cpu.h"
#include "review/ops.h"

CPU_ROW_OP(key_screened_labels)
CPU_ROW_OP(assign_quarters)
CPU_TALLY_OP(tally_quarters)
CPU_REDUCE_OP(survey_band_terms, fold_max)
CPU_TALLY_OP(tally_bands)

DEFINE_CPU_OPS(review, REVIEW_OPS);
