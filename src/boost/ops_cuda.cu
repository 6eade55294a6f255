#include "boost/ops.h"
#include "primitives/tally_cuda.cuh"

CUDA_REDUCE_OP(read_targets, fold_max)
CUDA_REDUCE_OP(sum_derivatives, fold_sum)
CUDA_TALLY_OP(tally_classes)
CUDA_REDUCE_OP(find_strongest_pulls, fold_max)
CUDA_REDUCE_OP(count_faint_pulls, fold_sum)
CUDA_ROW_OP(read_reals)
CUDA_ROW_OP(unbin_rows)
CUDA_ROW_OP(narrow_labels)
CUDA_ROW_OP(derive_pairs)
CUDA_REDUCE_OP(advance_margins, fold_max)
CUDA_REDUCE_OP(fingerprint_rows, fold_sum)
CUDA_ROW_OP(score_margins)
CUDA_REDUCE_OP(compute_class_gradients, fold_max)
CUDA_REDUCE_OP(examine_pairs, fold_max)
CUDA_REDUCE_OP(read_pairs, fold_max)
CUDA_TALLY_OP(tally_grades)
CUDA_ROW_OP(find_threshold)
CUDA_REDUCE_OP(sample_by_size, fold_max)
CUDA_ROW_OP(round_gradients)
CUDA_ROW_OP(value_leaves)
CUDA_TALLY_OP(tally_digits)
CUDA_ROW_OP(pick_digits)
CUDA_ROW_OP(order_leaves)

DEFINE_CUDA_OPS(boost, BOOST_OPS);
