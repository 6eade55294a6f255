#include <cub/device/device_scan.cuh>

#include "core/cuda.cuh"
#include "primitives/ops.h"
#include "primitives/wide.h"

template <int LIMBS> struct wide {
    uint64_t limbs[LIMBS];

    __device__ wide operator+(const wide &other) const
    {
        wide sum = *this;
        wide_add(sum.limbs, other.limbs, LIMBS);
        return sum;
    }
};

template <typename item> static risq_status scan_as(const executor *on, const scan_args *args)
{
    item *values = (item *)args->values;
    CUDA_TRY(on, cub::DeviceScan::ExclusiveScan(args->work.memory, *args->work.size, values, values,
                                                cuda::std::plus<item>(), item{}, args->count,
                                                stream_of(on)));
    return RISQ_OK;
}

risq_status scan_cuda(const executor *on, const scan_args *args)
{
    switch (args->limbs) {
    case 0:
        return scan_as<uint32_t>(on, args);
    case 1:
        return scan_as<uint64_t>(on, args);
    case 2:
        return scan_as<wide<2>>(on, args);
    case 3:
        return scan_as<wide<3>>(on, args);
    case MOST_LIMBS:
        return scan_as<wide<MOST_LIMBS>>(on, args);
    default:
        return scan_as<wide<MOST_SCANNED_LIMBS>>(on, args);
    }
}
