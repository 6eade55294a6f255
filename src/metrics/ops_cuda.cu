#include "core/cuda.cuh"
#include "metrics/ops.h"

CUDA_REDUCE_OP(examine_targets, fold_max)
CUDA_REDUCE_OP(examine_values, fold_max)
CUDA_REDUCE_OP(loss_terms, fold_max)
CUDA_ROW_OP(descending_keys)
CUDA_REDUCE_OP(flag_positive_keys, fold_sum)
CUDA_ROW_OP(condense_ranking)
CUDA_ROW_OP(class_weights)
CUDA_REDUCE_OP(order_terms, fold_max)
CUDA_REDUCE_OP(sum_weights, fold_sum)
CUDA_REDUCE_OP(sum_terms, fold_sum)
CUDA_ROW_OP(finish_metric)

DEFINE_CUDA_OPS(metrics, METRICS_OPS);
