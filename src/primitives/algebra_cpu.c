/* A task is one panel of one part's triangle, so that wide matrices, which have few parts, still
 * occupy every thread. */
#include "core/cpu.h"
#include "primitives/openblas.h"
#include "primitives/ops.h"

enum { PANEL = 512 };

static void multiply_panels(const void *untyped, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const cross_products_args *args = untyped;
    const double one = 1;
    const int *width = &args->width, *depth = &args->part_rows;
    for (int64_t task = begin; task < end; task++) {
        int64_t part = task % args->parts;
        int first = (int)(task / args->parts) * PANEL, count = MIN(PANEL, *width - first);
        const double *rows = args->rows + part * *depth * *width;
        double *sums = args->sums + (part * *width + first) * *width;
        if (first > 0)
            args->host_blas->dgemm("N", "T", &first, &count, depth, &one, rows, width, rows + first,
                                   width, &one, sums, width, 1, 1);
        args->host_blas->dsyrk("U", "N", &count, depth, &one, rows + first, width, &one,
                               sums + first, width, 1, 1);
    }
}

risq_status cross_products_cpu(const executor *on, const cross_products_args *args)
{
    return cancellable_for(on, args->parts * ceiling_division(args->width, PANEL), 1,
                           multiply_panels, args);
}
