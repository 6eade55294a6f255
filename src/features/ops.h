/* The window engine's ops. All are parallel over rows, never over keys, so a key that holds half
 * the rows is no slower than many small ones. */
#ifndef FEATURES_OPS_H
#define FEATURES_OPS_H

#include "core/backend.h"
#include "features/distinct_marks.h"
#include "features/live/card_records.h"
#include "features/records.h"

RISQ_BEGIN

// clang-format off
#define FEATURES_OPS(OP)                                  \
    OP(gather_times) OP(flag_matches) OP(find_spans)      \
    OP(survey_values) OP(lift_values)                     \
    OP(lift_extremes) OP(sweep_blocks) OP(double_runs)    \
    OP(link_repeats) OP(mark_distinct)                    \
    OP(write_records) OP(spread_records)                  \
    OP(copy_records) OP(flag_present)
// clang-format on
DECLARE_OPS(features, FEATURES_OPS)

RISQ_END

#endif
