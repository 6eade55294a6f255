#include "core/cpu.h"
#include "metrics/ops.h"

CPU_REDUCE_OP(examine_targets, fold_max)
CPU_REDUCE_OP(examine_values, fold_max)
CPU_REDUCE_OP(loss_terms, fold_max)
CPU_ROW_OP(descending_keys)
CPU_REDUCE_OP(flag_positive_keys, fold_sum)
CPU_ROW_OP(condense_ranking)
CPU_ROW_OP(class_weights)
CPU_REDUCE_OP(order_terms, fold_max)
CPU_REDUCE_OP(sum_weights, fold_sum)
CPU_REDUCE_OP(sum_terms, fold_sum)
CPU_ROW_OP(finish_metric)

DEFINE_CPU_OPS(metrics, METRICS_OPS);
