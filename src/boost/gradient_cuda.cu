/* Gradients on the card: a thread a row, over arrays that are all read in order but the leaves'
 * values. The usual losses have kernels of their own, which need few enough registers to fill it.
 */
#include "boost/ops.h"
#include "core/cuda.cuh"

#define ONE_OUTPUT_OP(name, loss_kind)                                                         \
    typedef compute_gradients_args name##_args;                                                \
    PORTABLE void name##_row(const compute_gradients_args *args, int64_t row, uint64_t *lanes) \
    {                                                                                          \
        compute_gradients_args known = *args;                                                  \
        known.loss.kind = loss_kind;                                                           \
        known.margins.outputs = 1;                                                             \
        compute_gradients_row(&known, row, lanes);                                             \
    }                                                                                          \
    CUDA_REDUCE_OP(name, fold_max)

ONE_OUTPUT_OP(logistic_gradients, LOSS_LOGISTIC)
ONE_OUTPUT_OP(squared_gradients, LOSS_SQUARED)

typedef compute_gradients_args any_gradients_args;
#define any_gradients_row compute_gradients_row
CUDA_REDUCE_OP(any_gradients, fold_max)

risq_status compute_gradients_cuda(const executor *on, const compute_gradients_args *args)
{
    switch (args->loss.kind) {
    case LOSS_LOGISTIC:
        return logistic_gradients_cuda(on, args);
    case LOSS_SQUARED:
        return squared_gradients_cuda(on, args);
    default:
        return any_gradients_cuda(on, args);
    }
}
