/* Gradients on the CPU. The loop is compiled once for each case, because only a loop with no tests
 * in it gets vector instructions, and the exponential is most of its work. */
#include "boost/ops.h"
#include "core/cpu.h"

PORTABLE void compute_case(compute_gradients_args args, int64_t begin, int64_t end,
                           risq_objective objective, double *weights)
{
    uint64_t lanes[REDUCTION_LANES] = {0};
    args.objective = objective;
    args.wanted.weights = weights;
#ifndef __clang__
#pragma GCC ivdep /* the leaves' values are not among the arrays that the loop writes */
#endif
    for (int64_t row = begin; row < end; row++)
        compute_gradients_row(&args, row, lanes);
    for (int lane = 0; lane < REDUCTION_LANES; lane++)
        fold_atomically(&args.result[lane], lanes[lane], fold_max);
}

VECTORIZED static void compute_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const compute_gradients_args *args = opaque;
    if (args->objective != RISQ_OBJECTIVE_LOGISTIC)
        compute_case(*args, begin, end, args->objective, args->wanted.weights);
    else if (args->wanted.weights)
        compute_case(*args, begin, end, RISQ_OBJECTIVE_LOGISTIC, args->wanted.weights);
    else
        compute_case(*args, begin, end, RISQ_OBJECTIVE_LOGISTIC, NULL);
}

risq_status compute_gradients_cpu(const executor *on, const compute_gradients_args *args)
{
    parallel_for(on, args->count, ROW_GRAIN, compute_range, args);
    return RISQ_OK;
}
