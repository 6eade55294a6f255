/* A warp takes a share of the paths, with the equations in its registers. */
#include "options/regress.h"

template <int BASIS>
static __global__
__launch_bounds__(WARP) void regress_kernel(const __grid_constant__ regress_waiting_args args)
{
    double sums[MOST_EQUATIONS][HALF] = {};
    int64_t item = args.first + blockIdx.x;
    regress_share(&args, item, threadIdx.x, BASIS == HESTON_BASIS, sums);
    EACH (i, count_equations(BASIS)) {
        double total = total_of_lanes(sums[i]);
        if (threadIdx.x == 0)
            args.equations[item * count_equations(BASIS) + i] = total;
    }
}

risq_status regress_waiting_cuda(const executor *on, const regress_waiting_args *args)
{
    auto kernel =
        args->basis == HESTON_BASIS ? regress_kernel<HESTON_BASIS> : regress_kernel<PLAIN_BASIS>;
    if (args->count > 0)
        kernel<<<(unsigned)args->count, WARP, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
