#include "graph/arcs_cpu.h"
#include "graph/ops.h"
#include "primitives/tally_cpu.h"

CPU_ROW_OP(claim_id_slots)
CPU_ROW_OP(read_id_slots)
CPU_TALLY_OP(count_members)
CPU_ROW_OP(read_degrees)
CPU_ROW_OP(add_directions)
CPU_REDUCE_OP(count_loops, fold_sum)
CPU_ROW_OP(count_neighbours)

CPU_REDUCE_OP(read_edge_weights, fold_max)
CPU_ROW_OP(sum_tier)
CPU_ROW_OP(sum_weight_runs)
CPU_ROW_OP(encode_edges)
CPU_ROW_OP(flag_new_edges)
CPU_ROW_OP(decode_edges)
CPU_ROW_OP(place_signposts)
CPU_ARC_OP(list_arc_sources)
CPU_ROW_OP(count_mirrored)
CPU_ARC_OP(join_mirrored)
CPU_ARC_OP(flag_rising_arcs)
CPU_ARC_OP(list_rising_arcs)
CPU_REDUCE_OP(count_holder_pairs, fold_sum)
CPU_ROW_OP(pair_holders)

CPU_ROW_OP(join_nth_arcs)
CPU_ARC_OP(join_other_arcs)
CPU_ROW_OP(sample_roots)

CPU_ROW_OP(drop_strangers)
CPU_REDUCE_OP(place_restarts, fold_sum)
CPU_ROW_OP(share_out_weights)
CPU_ARC_SUM_OP(receive_ranks)
CPU_REDUCE_OP(update_ranks, fold_sum)

CPU_ROW_OP(place_sources)

CPU_ROW_OP(rank_nodes)
CPU_ROW_OP(span_rising_arcs)
CPU_ROW_OP(report_triangles)

CPU_TALLY_OP(shift_volumes)
CPU_REDUCE_OP(make_moves, fold_sum)
CPU_ROW_OP(count_node_pieces)
CPU_ROW_OP(list_node_pieces)
CPU_ROW_OP(deal_node_pieces)
CPU_ROW_OP(round_volumes)
CPU_TALLY_OP(sum_volumes)
CPU_ARC_SUM_OP(sum_inner_ties)
CPU_REDUCE_OP(sum_modularity, fold_sum)
CPU_REDUCE_OP(place_labels, fold_max)

DEFINE_CPU_OPS(graph, GRAPH_OPS);
