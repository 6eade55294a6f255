#include <cub/device/device_radix_sort.cuh>

#include "core/cuda.cuh"
#include "primitives/ops.h"

risq_status radix_sort_cuda(const executor *on, const radix_sort_args *args)
{
    cub::DoubleBuffer<uint64_t> keys(args->keys, args->spare_keys);
    cub::DoubleBuffer<int32_t> values(args->values, args->spare_values);
    CUDA_TRY(on, cub::DeviceRadixSort::SortPairs(args->work.memory, *args->work.size, keys, values,
                                                 args->count, 0, args->bits, stream_of(on)));
    if (keys.Current() != args->keys) {
        CUDA_TRY(on, cudaMemcpyAsync(args->keys, keys.Current(), args->count * sizeof(uint64_t),
                                     cudaMemcpyDeviceToDevice, stream_of(on)));
        CUDA_TRY(on, cudaMemcpyAsync(args->values, values.Current(), args->count * sizeof(int32_t),
                                     cudaMemcpyDeviceToDevice, stream_of(on)));
    }
    return RISQ_OK;
}
