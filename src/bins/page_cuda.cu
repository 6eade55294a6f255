/* Binning on the card. A block takes one group of features of 256 rows, a thread one row of it. A
 * warp is thus always searching one feature's edges, writes neighbouring bins of that feature, and
 * has a whole memory sector of each row to write at the end. */
#include "bins/ops.h"
#include "bins/values_cuda.cuh"

template <typename bin_type>
static __global__
__launch_bounds__(ROW_BLOCK) void bin_kernel(const __grid_constant__ fill_bin_page_args args)
{
    __shared__ float values[FEATURE_GROUP * ROW_BLOCK];
    const bin_page &page = args.page;
    int groups = page.row_stride / FEATURE_GROUP;
    int first_feature = blockIdx.x % groups * FEATURE_GROUP;
    int features = MIN(FEATURE_GROUP, args.layout.features - first_feature);
    int64_t first_row = args.first + (int64_t)(blockIdx.x / groups) * ROW_BLOCK;
    int64_t end = args.first + args.count;
    read_tile({args.views + first_feature, features, args.rows, first_row, end, ROW_BLOCK, values});
    int64_t row = first_row + threadIdx.x;
    if (row >= end)
        return;

    struct alignas(16) group_bins {
        bin_type bins[FEATURE_GROUP];
    } group = {};
    UNROLL
    for (int i = 0; i < FEATURE_GROUP; i++) {
        if (i < features) {
            int feature = first_feature + i;
            int bin =
                find_bin(&args.layout, args.edges, feature, values[i * ROW_BLOCK + threadIdx.x]);
            group.bins[i] = (bin_type)bin;
            ((bin_type *)page.by_feature)[feature * page.rows + row] = (bin_type)bin;
        }
    }
    *(group_bins *)((bin_type *)page.by_row + row * page.row_stride + first_feature) = group;
}

risq_status fill_bin_page_cuda(const executor *on, const fill_bin_page_args *args)
{
    unsigned blocks = row_blocks(args->count) * (args->page.row_stride / FEATURE_GROUP);
    auto kernel = args->page.wide ? bin_kernel<uint16_t> : bin_kernel<uint8_t>;
    kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
