#include "boost/ops.h"
#include "primitives/tally_cpu.h"

CPU_REDUCE_OP(read_targets, fold_max)
CPU_REDUCE_OP(sum_derivatives, fold_sum)
CPU_TALLY_OP(tally_classes)
CPU_REDUCE_OP(find_strongest_pulls, fold_max)
CPU_REDUCE_OP(count_faint_pulls, fold_sum)
CPU_ROW_OP(read_reals)
CPU_ROW_OP(unbin_rows)
CPU_ROW_OP(narrow_labels)
CPU_ROW_OP(derive_pairs)
CPU_REDUCE_OP(advance_margins, fold_max)
CPU_REDUCE_OP(fingerprint_rows, fold_sum)
CPU_ROW_OP(score_margins)
CPU_REDUCE_OP(compute_class_gradients, fold_max)
CPU_REDUCE_OP(examine_pairs, fold_max)
CPU_REDUCE_OP(read_pairs, fold_max)
CPU_TALLY_OP(tally_grades)
CPU_ROW_OP(find_threshold)
CPU_REDUCE_OP(sample_by_size, fold_max)
CPU_ROW_OP(round_gradients)
CPU_ROW_OP(value_leaves)
CPU_TALLY_OP(tally_digits)
CPU_ROW_OP(pick_digits)
CPU_ROW_OP(order_leaves)

DEFINE_CPU_OPS(boost, BOOST_OPS);
