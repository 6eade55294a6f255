#include "primitives/ops.h"
#include "primitives/pairs_cuda.cuh"

risq_status plan_pairs_cuda(const executor *on, const plan_pairs_args *args)
{
    const double cells_a_second = 2e11; /* on one multiprocessor */
    share_out_pairs(args, (int64_t)on->multiprocessors * PAIR_BLOCKS * PAIR_WARPS * WARP,
                    on->multiprocessors * cells_a_second);
    *args->scratch = 0;
    return RISQ_OK;
}
