/* The ops behind random and isolation forests. Each is independent for each item. */
#ifndef FOREST_OPS_H
#define FOREST_OPS_H

#include "core/backend.h"
#include "forest/isolation_math.h"
#include "forest/lesson_math.h"
#include "forest/out_of_bag_math.h"
#include "forest/pair_math.h"

RISQ_BEGIN

// clang-format off
#define FOREST_ROW_OPS(OP) \
    OP(flag_members) OP(grid_weights) OP(fill_bags) OP(balance_classes) \
    OP(write_forest_pairs) OP(value_forest_leaves) OP(number_members) OP(cast_votes) \
    OP(draw_isolation_picks) OP(race_members) OP(descend_items) OP(seek_difference) \
    OP(name_features) OP(span_items) OP(cut_nodes) OP(key_anomalies) OP(judge_anomalies)
#define FOREST_OPS(OP) \
    FOREST_ROW_OPS(OP) OP(total_classes) \
    OP(weigh_members) OP(survey_labels) OP(count_votes) OP(find_worst_vote) OP(score_votes)
// clang-format on
DECLARE_OPS(forest, FOREST_OPS)

RISQ_END

#endif
