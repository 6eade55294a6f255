/* Binning on the CPU. The searches of a few rows advance together, one step at a time, so that
 * none waits for its own previous load. */
#include "bins/ops.h"
#include "bins/values_cpu.h"
#include "core/cpu.h"

enum { BLOCK_ROWS = 128 };

PORTABLE void store_bins(bool wide, void *target, int64_t first, int64_t stride, const int *bins,
                         int count)
{
    if (wide)
        for (int i = 0; i < count; i++)
            ((uint16_t *)target)[first + i * stride] = (uint16_t)bins[i];
    else
        for (int i = 0; i < count; i++)
            ((uint8_t *)target)[first + i * stride] = (uint8_t)bins[i];
}

VECTORIZED static void bin_block(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const fill_bin_page_args *args = opaque;
    const bin_page page = args->page;
    int count = (int)(end - begin);
    begin += args->first;
    int64_t row_size = (int64_t)page.row_stride << page.wide;
    memset((char *)page.by_row + begin * row_size, MISSING_BIN, (size_t)(count * row_size));
    for (int feature = 0; feature < args->layout.features; feature++) {
        const float *edges = args->edges + args->layout.offsets[feature];
        float values[BLOCK_ROWS];
        int bins[BLOCK_ROWS] = {MISSING_BIN};
        read_values(args->views[feature], args->rows, begin, count, values);
        for (int span = feature_bins(&args->layout, feature); span > 1; span -= span / 2)
            for (int i = 0; i < count; i++)
                bins[i] = narrow_bin(edges, bins[i], span, values[i]);
        store_bins(page.wide, page.by_row, begin * page.row_stride + feature, page.row_stride, bins,
                   count);
        store_bins(page.wide, page.by_feature, feature * page.rows + begin, 1, bins, count);
    }
}

risq_status fill_bin_page_cpu(const executor *on, const fill_bin_page_args *args)
{
    return cancellable_for(on, args->count, BLOCK_ROWS, bin_block, args);
}
