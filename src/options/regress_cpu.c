#include "options/regress.h"

VECTORIZED static void regress_range(const void *given, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const regress_waiting_args *args = given;
    int32_t width = count_equations(args->basis);
    for (int64_t item = args->first + begin; item < args->first + end; item++) {
        double sums[MOST_EQUATIONS][HALF];
        memset(sums, 0, (size_t)width * sizeof sums[0]);
        if (args->basis == HESTON_BASIS)
            regress_share(args, item, 0, true, sums);
        else
            regress_share(args, item, 0, false, sums);
        for (int32_t i = 0; i < width; i++)
            args->equations[item * width + i] = total_of_lanes(sums[i]);
    }
}

risq_status regress_waiting_cpu(const executor *on, const regress_waiting_args *args)
{
    return cancellable_for(on, args->count, 2, regress_range, args);
}
