#include "graph/arcs_cuda.cuh"
#include "graph/ops.h"
#include "primitives/tally_cuda.cuh"

CUDA_ROW_OP(claim_id_slots)
CUDA_ROW_OP(read_id_slots)
CUDA_TALLY_OP(count_members)
CUDA_ROW_OP(read_degrees)
CUDA_ROW_OP(add_directions)
CUDA_REDUCE_OP(count_loops, fold_sum)
CUDA_ROW_OP(count_neighbours)

CUDA_REDUCE_OP(read_edge_weights, fold_max)
CUDA_ROW_OP(sum_tier)
CUDA_ROW_OP(sum_weight_runs)
CUDA_ROW_OP(encode_edges)
CUDA_ROW_OP(flag_new_edges)
CUDA_ROW_OP(decode_edges)
CUDA_ROW_OP(place_signposts)
CUDA_ARC_OP(list_arc_sources)
CUDA_ROW_OP(count_mirrored)
CUDA_ARC_OP(join_mirrored)
CUDA_ARC_OP(flag_rising_arcs)
CUDA_ARC_OP(list_rising_arcs)
CUDA_REDUCE_OP(count_holder_pairs, fold_sum)
CUDA_ROW_OP(pair_holders)

CUDA_ROW_OP(join_nth_arcs)
CUDA_ARC_OP(join_other_arcs)
CUDA_ROW_OP(sample_roots)

CUDA_ROW_OP(drop_strangers)
CUDA_REDUCE_OP(place_restarts, fold_sum)
CUDA_ROW_OP(share_out_weights)
CUDA_ARC_SUM_OP(receive_ranks)
CUDA_REDUCE_OP(update_ranks, fold_sum)

CUDA_ROW_OP(place_sources)

CUDA_ROW_OP(rank_nodes)
CUDA_ROW_OP(span_rising_arcs)
CUDA_ROW_OP(report_triangles)

CUDA_TALLY_OP(shift_volumes)
CUDA_REDUCE_OP(make_moves, fold_sum)
CUDA_ROW_OP(count_node_pieces)
CUDA_ROW_OP(list_node_pieces)
CUDA_ROW_OP(deal_node_pieces)
CUDA_ROW_OP(round_volumes)
CUDA_TALLY_OP(sum_volumes)
CUDA_ARC_SUM_OP(sum_inner_ties)
CUDA_REDUCE_OP(sum_modularity, fold_sum)
CUDA_REDUCE_OP(place_labels, fold_max)

DEFINE_CUDA_OPS(graph, GRAPH_OPS);
