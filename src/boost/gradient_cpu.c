/* Gradients on the CPU. The loop is compiled once for each case, because only a loop with no tests
 * in it gets vector instructions, and the exponential is most of its work. */
#include "boost/ops.h"
#include "core/cpu.h"

PORTABLE void compute_rows(const compute_gradients_args *args, int64_t begin, int64_t end)
{
    uint64_t lanes[REDUCTION_LANES] = {0};
#ifndef __clang__
#pragma GCC ivdep /* the leaves' values are not among the arrays that the loop writes */
#endif
    for (int64_t row = begin; row < end; row++)
        compute_gradients_row(args, row, lanes);
    for (int lane = 0; lane < REDUCTION_LANES; lane++)
        fold_atomically(&args->result[lane], lanes[lane], fold_max);
}

/* The branches are alike, but in each the compiler knows which arrays there are. */
// NOLINTBEGIN(bugprone-branch-clone)
PORTABLE void compute_loss(compute_gradients_args args, int64_t begin, int64_t end, loss_kind kind)
{
    args.loss.kind = kind;
    args.margins.outputs = 1;
    if (args.margins.base && args.wanted.weights)
        compute_rows(&args, begin, end);
    else if (args.margins.base)
        compute_rows(&args, begin, end);
    else if (args.wanted.weights)
        compute_rows(&args, begin, end);
    else
        compute_rows(&args, begin, end);
}
// NOLINTEND(bugprone-branch-clone)

VECTORIZED static void compute_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const compute_gradients_args args = *(const compute_gradients_args *)opaque;
    switch (args.loss.kind) {
    case LOSS_LOGISTIC:
        compute_loss(args, begin, end, LOSS_LOGISTIC);
        break;
    case LOSS_SQUARED:
        compute_loss(args, begin, end, LOSS_SQUARED);
        break;
    case LOSS_POISSON:
        compute_loss(args, begin, end, LOSS_POISSON);
        break;
    case LOSS_TWEEDIE:
        compute_loss(args, begin, end, LOSS_TWEEDIE);
        break;
    case LOSS_GAMMA:
        compute_loss(args, begin, end, LOSS_GAMMA);
        break;
    default:
        compute_rows(&args, begin, end);
    }
}

risq_status compute_gradients_cpu(const executor *on, const compute_gradients_args *args)
{
    parallel_for(on, args->count, ROW_GRAIN, compute_range, args);
    return RISQ_OK;
}
