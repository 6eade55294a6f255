/* Exclusive prefix sums in two passes: every thread totals its share, and then rewrites it
 * starting from the total of the shares before. */
#include "core/cpu.h"
#include "primitives/ops.h"
#include "primitives/wide.h"

enum { LEAST_SHARE = 1 << 16 };

typedef struct scan_pass {
    const scan_args *scan;
    int64_t share;
    uint64_t (*totals)[MOST_SCANNED_LIMBS]; /* by share */
    bool rewrite;
} scan_pass;

PORTABLE void sweep_wide(const scan_pass *pass, int64_t begin, int64_t end, uint64_t *total,
                         int limbs)
{
    uint64_t *values = pass->scan->values;
    size_t size = (size_t)limbs * sizeof *values;
    bool rewrite = pass->rewrite;
    for (int64_t i = begin; i < end; i++) {
        uint64_t value[MOST_SCANNED_LIMBS];
        memcpy(value, values + i * limbs, size);
        if (rewrite)
            memcpy(values + i * limbs, total, size);
        wide_add(total, value, limbs);
    }
}

PORTABLE void sweep_narrow(const scan_pass *pass, int64_t begin, int64_t end, uint64_t *total)
{
    uint32_t *values = pass->scan->values;
    bool rewrite = pass->rewrite;
    for (int64_t i = begin; i < end; i++) {
        uint32_t value = values[i];
        if (rewrite)
            values[i] = (uint32_t)*total;
        *total += value;
    }
}

static void sweep(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const scan_pass *pass = args;
    uint64_t total[MOST_SCANNED_LIMBS];
    memcpy(total, pass->totals[begin / pass->share], sizeof total);
    switch (pass->scan->limbs) {
    case 0:
        sweep_narrow(pass, begin, end, total);
        break;
    case 1:
        sweep_wide(pass, begin, end, total, 1);
        break;
    case 2:
        sweep_wide(pass, begin, end, total, 2);
        break;
    case 3:
        sweep_wide(pass, begin, end, total, 3);
        break;
    case MOST_LIMBS:
        sweep_wide(pass, begin, end, total, MOST_LIMBS);
        break;
    default:
        sweep_wide(pass, begin, end, total, MOST_SCANNED_LIMBS);
    }
    memcpy(pass->totals[begin / pass->share], total, sizeof total);
}

risq_status scan_cpu(const executor *on, const scan_args *args)
{
    scan_pass pass = {.scan = args,
                      .share = MAX(ceiling_division(args->count, on->threads), LEAST_SHARE),
                      .totals = args->work.memory};
    int64_t shares = ceiling_division(args->count, pass.share);
    if (!args->work.memory) {
        *args->work.size = (size_t)shares * sizeof *pass.totals;
        return RISQ_OK;
    }
    memset(pass.totals, 0, *args->work.size);
    parallel_for(on, (shares - 1) * pass.share, pass.share, sweep, &pass);
    uint64_t before[MOST_SCANNED_LIMBS] = {0};
    for (int64_t share = 0; share < shares; share++) {
        uint64_t own[MOST_SCANNED_LIMBS];
        memcpy(own, pass.totals[share], sizeof own);
        memcpy(pass.totals[share], before, sizeof before);
        wide_add(before, own, MOST_SCANNED_LIMBS);
    }
    pass.rewrite = true;
    return cancellable_for(on, args->count, pass.share, sweep, &pass);
}
