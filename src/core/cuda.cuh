/* What CUDA ops are written with. Launches need no check of their own: the backend looks at the
 * last error after every op. */
#ifndef CORE_CUDA_CUH
#define CORE_CUDA_CUH

#include <cuda_runtime.h>

#include "core/backend.h"
#include "core/reduction.h"

enum { WARP = 32, ROW_BLOCK = 256 };
#define FULL_WARP 0xffffffffu

/* For __launch_bounds__: `wanted` blocks of `threads`, or as many as every multiprocessor of the
 * architecture holds. That is 1,024 threads on sm_75, and 1,536 or 2,048 after it. */
#define RESIDENT_BLOCKS(threads, wanted) MIN(wanted, RESIDENT_THREADS / (threads))
#if __CUDA_ARCH__ >= 800
#define RESIDENT_THREADS 1536
#else
#define RESIDENT_THREADS 1024
#endif

/* Describes a failed CUDA call in the executor's message. */
risq_status cuda_failure(const executor *on, cudaError_t error, const char *what);

#define CUDA_TRY(on, call)                          \
    do {                                            \
        cudaError_t error_ = (call);                \
        if (error_ != cudaSuccess)                  \
            return cuda_failure(on, error_, #call); \
    } while (0)

static inline cudaStream_t stream_of(const executor *on)
{
    return (cudaStream_t)on->stream;
}

static inline unsigned row_blocks(int64_t count)
{
    return (unsigned)ceiling_division(count, ROW_BLOCK);
}

static __device__ __forceinline__ int64_t thread_row(void)
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* A team is a warp or the block. */
template <int TEAM> static __device__ __forceinline__ void sync_team(void)
{
    if (TEAM == WARP)
        __syncwarp();
    else
        __syncthreads();
}

/* Every lane gets the fold of the warp's values, which is taken in halves. */
template <typename T, typename Fold>
static __device__ __forceinline__ T fold_warp(T value, Fold fold)
{
    UNROLL
    for (int half = WARP / 2; half > 0; half /= 2)
        value = fold(value, __shfl_xor_sync(FULL_WARP, value, half));
    return value;
}

/* Where a key's probing starts, in a hash table of any size. */
static __device__ __forceinline__ uint32_t hashed_slot(uint32_t key, uint32_t slots)
{
    return __umulhi(key * 0x9E3779B1u, slots);
}

/* A lane's place among the neighbouring lanes that have its key. These are for a whole warp. */
typedef struct lane_run {
    bool is_first;
    int following;
} lane_run;

static __device__ __forceinline__ lane_run find_lane_run(int32_t key)
{
    int lane = threadIdx.x % WARP;
    bool is_first = __shfl_up_sync(FULL_WARP, key, 1) != key || lane == 0;
    uint32_t later_firsts = __ballot_sync(FULL_WARP, is_first) >> lane >> 1;
    return {is_first, later_firsts ? __ffs(later_firsts) - 1 : WARP - 1 - lane};
}

/* The run's first lane gets the sum. */
static __device__ __forceinline__ uint64_t sum_lane_run(lane_run run, unsigned long long amount)
{
    UNROLL
    for (int distance = 1; distance < WARP; distance *= 2) {
        unsigned long long other = __shfl_down_sync(FULL_WARP, amount, distance);
        amount += distance <= run.following ? other : 0;
    }
    return amount;
}

#define ATOMIC_fold_max atomicMax
#define ATOMIC_fold_sum atomicAdd

/* See CPU_ROW_OP. One thread a row. */
#define CUDA_ROW_OP(name)                                                                   \
    static __global__ __launch_bounds__(ROW_BLOCK) void name##_kernel(                      \
        const __grid_constant__ name##_args args)                                           \
    {                                                                                       \
        if (thread_row() < args.count)                                                      \
            name##_row(&args, thread_row());                                                \
    }                                                                                       \
    risq_status name##_cuda(const executor *on, const name##_args *args)                    \
    {                                                                                       \
        if (args->count > 0)                                                                \
            name##_kernel<<<row_blocks(args->count), ROW_BLOCK, 0, stream_of(on)>>>(*args); \
        return RISQ_OK;                                                                     \
    }

/* See CPU_REDUCE_OP. A grid that just fills the card strides over the rows, and each block folds
 * its warps, so that few atomic operations are left to queue at the result. */
#define CUDA_REDUCE_OP(name, fold)                                                       \
    static __global__ __launch_bounds__(ROW_BLOCK) void name##_kernel(                   \
        const __grid_constant__ name##_args args)                                        \
    {                                                                                    \
        __shared__ unsigned long long warps[ROW_BLOCK / WARP][REDUCTION_LANES];          \
        uint64_t lanes[REDUCTION_LANES] = {0};                                           \
        for (int64_t row = thread_row(); row < args.count; row += gridDim.x * ROW_BLOCK) \
            name##_row(&args, row, lanes);                                               \
        UNROLL                                                                           \
        for (int lane = 0; lane < REDUCTION_LANES; lane++) {                             \
            unsigned long long value = lanes[lane];                                      \
            for (int distance = WARP / 2; distance > 0; distance /= 2)                   \
                value = fold(value, __shfl_down_sync(FULL_WARP, value, distance));       \
            if (threadIdx.x % WARP == 0)                                                 \
                warps[threadIdx.x / WARP][lane] = value;                                 \
        }                                                                                \
        __syncthreads();                                                                 \
        if (threadIdx.x >= REDUCTION_LANES)                                              \
            return;                                                                      \
        unsigned long long value = 0;                                                    \
        for (int warp = 0; warp < ROW_BLOCK / WARP; warp++)                              \
            value = fold(value, warps[warp][threadIdx.x]);                               \
        if (value != 0)                                                                  \
            ATOMIC_##fold((unsigned long long *)&args.result[threadIdx.x], value);       \
    }                                                                                    \
    risq_status name##_cuda(const executor *on, const name##_args *args)                 \
    {                                                                                    \
        unsigned blocks = MIN(row_blocks(args->count), 8u * on->multiprocessors);        \
        if (blocks > 0)                                                                  \
            name##_kernel<<<blocks, ROW_BLOCK, 0, stream_of(on)>>>(*args);               \
        return RISQ_OK;                                                                  \
    }

#define CUDA_OP_NAME(name) name##_cuda,
#define DEFINE_CUDA_OPS(domain, LIST) const domain##_ops domain##_ops_cuda = {LIST(CUDA_OP_NAME)}

#endif
