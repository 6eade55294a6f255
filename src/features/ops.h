/* The window engine's ops. All are parallel over rows, never over keys, so a key that holds half
 * the rows is no slower than many small ones. */
#ifndef FEATURES_OPS_H
#define FEATURES_OPS_H

#include "core/backend.h"
#include "features/distinct_marks.h"
#include "features/live/card_records.h"
#include "features/merge.h"
#include "features/occurrence_table.h"
#include "features/order_table.h"
#include "features/product_table.h"
#include "features/records.h"
#include "features/sequence_table.h"

RISQ_BEGIN

// clang-format off
#define FEATURES_OPS(OP)                                          \
    OP(place_rows) OP(flag_matches) OP(find_spans)                \
    OP(pair_entries) OP(flag_read_entries) OP(part_entries)       \
    OP(survey_values) OP(lift_values)                             \
    OP(lift_extremes) OP(sweep_blocks) OP(double_runs)            \
    OP(link_repeats) OP(mark_distinct)                            \
    OP(list_occurrences) OP(answer_is_new)                        \
    OP(flag_changes) OP(answer_sequence)                          \
    OP(code_values) OP(pack_level) OP(split_level)                \
    OP(answer_quantile) OP(answer_rank)                           \
    OP(lift_cubes) OP(answer_skew)                                \
    OP(lift_products) OP(answer_pair)                             \
    OP(write_records) OP(spread_records)                          \
    OP(copy_records) OP(flag_present)
// clang-format on
DECLARE_OPS(features, FEATURES_OPS)

RISQ_END

#endif
