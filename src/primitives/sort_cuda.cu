#include <cub/device/device_radix_sort.cuh>

#include "core/cuda.cuh"
#include "primitives/ops.h"

template <typename Key, typename Count>
static risq_status sort(const executor *on, const radix_sort_args *args)
{
    cub::DoubleBuffer<Key> keys((Key *)args->keys[0], (Key *)args->keys[1]);
    cub::DoubleBuffer<int32_t> values(args->values[0], args->values[1]);
    CUDA_TRY(on, cub::DeviceRadixSort::SortPairs(args->work.memory, *args->work.size, keys, values,
                                                 (Count)args->count, 0, args->bits, stream_of(on)));
    *args->final_side = keys.selector;
    return RISQ_OK;
}

/* Rows, whose number fits 32 bits, are all that has narrow keys. */
risq_status radix_sort_cuda(const executor *on, const radix_sort_args *args)
{
    return args->width == 4 ? sort<uint32_t, uint32_t>(on, args)
                            : sort<uint64_t, int64_t>(on, args);
}
