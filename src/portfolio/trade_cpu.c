#define TRADE_VECTOR 4
#include "portfolio/trade_cpu.h"

enum { LEAST_WIDE_PITCH = 256 }; /* shorter rows gain little from AVX-512 */

VECTORIZED static void trade_task_narrowly(const void *args, int64_t begin, int64_t end, int thread)
{
    trade_task(args, begin, end, thread);
}

risq_status trade_paths_cpu(const executor *on, const trade_paths_args *args)
{
    range_function *task = trade_task_narrowly;
#ifdef __x86_64__
    if (args->market.pitch >= LEAST_WIDE_PITCH && __builtin_cpu_supports("avx512f"))
        task = trade_task_widely;
#endif
    return cancellable_for(
        on, args->count, MIN(ceiling_division(args->count, on->threads), PATHS_A_TASK), task, args);
}
