#include "core/cuda.cuh"
#include "metrics/ops.h"

CUDA_REDUCE_OP(examine_targets, fold_max)
CUDA_REDUCE_OP(examine_scores, fold_max)
CUDA_ROW_OP(loss_terms)
CUDA_ROW_OP(descending_keys)
CUDA_ROW_OP(class_weights)
CUDA_ROW_OP(order_terms)
CUDA_REDUCE_OP(largest_term, fold_max)
CUDA_REDUCE_OP(sum_terms, fold_sum)

DEFINE_CUDA_OPS(metrics, METRICS_OPS);
