/* The ops of graphs. */
#ifndef GRAPH_OPS_H
#define GRAPH_OPS_H

#include "core/backend.h"
#include "graph/build_math.h"
#include "graph/component_math.h"
#include "graph/move_math.h"
#include "graph/node_math.h"
#include "graph/pagerank_math.h"
#include "graph/shared_math.h"
#include "graph/triangle_math.h"
#include "graph/wave_math.h"
#include "graph/weight_math.h"

RISQ_BEGIN

// clang-format off
#define GRAPH_OPS(OP) \
    OP(claim_id_slots) OP(read_id_slots) OP(count_members) \
    OP(read_degrees) OP(add_directions) OP(count_loops) OP(count_neighbours) \
    OP(read_edge_weights) OP(sum_tier) OP(sum_weight_runs) OP(encode_edges) OP(flag_new_edges) \
    OP(decode_edges) OP(place_signposts) OP(list_arc_sources) OP(count_mirrored) \
    OP(join_mirrored) OP(flag_rising_arcs) OP(list_rising_arcs) OP(count_holder_pairs) \
    OP(pair_holders) OP(join_nth_arcs) OP(join_other_arcs) OP(sample_roots) OP(drop_strangers) \
    OP(place_restarts) OP(share_out_weights) OP(receive_ranks) OP(update_ranks) OP(advance_wave) \
    OP(place_sources) OP(rank_nodes) OP(span_rising_arcs) OP(count_triangles) \
    OP(report_triangles) OP(choose_moves) OP(shift_volumes) OP(make_moves) OP(wake_neighbours) \
    OP(count_node_pieces) OP(list_node_pieces) OP(deal_node_pieces) OP(round_volumes) \
    OP(sum_volumes) OP(sum_inner_ties) OP(sum_modularity) OP(place_labels)
// clang-format on
DECLARE_OPS(graph, GRAPH_OPS)

RISQ_END

#endif
