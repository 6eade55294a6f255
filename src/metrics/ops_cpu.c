#include "core/cpu.h"
#include "metrics/ops.h"

CPU_REDUCE_OP(examine_targets, fold_max)
CPU_REDUCE_OP(examine_scores, fold_max)
CPU_ROW_OP(loss_terms)
CPU_ROW_OP(descending_keys)
CPU_ROW_OP(class_weights)
CPU_ROW_OP(order_terms)
CPU_REDUCE_OP(largest_term, fold_max)
CPU_REDUCE_OP(sum_terms, fold_sum)

DEFINE_CPU_OPS(metrics, METRICS_OPS);
