/* Adding rows to many integer sums on the card. Most rows fall in a few buckets, and additions to
 * one global address queue up. So a block has a cache in shared memory, each place of which goes to
 * the first bucket that asks for it; the others are added in place. Shared memory has no fast
 * 64-bit addition: a sum is two words and a carry. */
#ifndef PRIMITIVES_TALLY_CUDA_CUH
#define PRIMITIVES_TALLY_CUDA_CUH

#include "core/cuda.cuh"
#include "primitives/tally.h"

enum { TALLY_THREADS = 512 };

typedef struct tally_cache {
    unsigned long long owners[TALLY_PLACES]; /* a bucket plus 1; 0 for none yet */
    uint32_t low[TALLY_PLACES];
    uint32_t high[TALLY_PLACES];
} tally_cache;

static __device__ void clear_cache(tally_cache *cache)
{
    for (int place = threadIdx.x; place < TALLY_PLACES; place += TALLY_THREADS)
        cache->owners[place] = cache->low[place] = cache->high[place] = 0;
    __syncthreads();
}

static __device__ void add_to_cache(tally_cache *cache, uint64_t *buckets, tally_entry entry)
{
    if (!entry.amount)
        return;
    int place = tally_place(entry.bucket);
    unsigned long long wanted = entry.bucket + 1;
    unsigned long long owner = *(volatile unsigned long long *)&cache->owners[place];
    if (!owner)
        owner = atomicCAS(&cache->owners[place], 0, wanted);
    if (owner && owner != wanted) {
        atomic_add64(&buckets[entry.bucket], entry.amount);
        return;
    }
    uint32_t low = (uint32_t)entry.amount;
    uint32_t high =
        (uint32_t)(entry.amount >> 32) + (atomicAdd(&cache->low[place], low) + low < low);
    if (high)
        atomicAdd(&cache->high[place], high);
}

static __device__ void write_back(const tally_cache *cache, uint64_t *buckets)
{
    __syncthreads();
    for (int place = threadIdx.x; place < TALLY_PLACES; place += TALLY_THREADS)
        if (cache->owners[place])
            atomic_add64(&buckets[cache->owners[place] - 1],
                         (unsigned long long)cache->high[place] << 32 | cache->low[place]);
}

/* See CPU_TALLY_OP. */
#define CUDA_TALLY_OP(name)                                                                  \
    static __global__ __launch_bounds__(TALLY_THREADS) void name##_kernel(                   \
        const __grid_constant__ name##_args args)                                            \
    {                                                                                        \
        __shared__ tally_cache cache;                                                        \
        clear_cache(&cache);                                                                 \
        for (int64_t row = thread_row(); row < args.count; row += gridDim.x * TALLY_THREADS) \
            add_to_cache(&cache, args.buckets, name##_row(&args, row));                      \
        write_back(&cache, args.buckets);                                                    \
    }                                                                                        \
    risq_status name##_cuda(const executor *on, const name##_args *args)                     \
    {                                                                                        \
        int64_t blocks =                                                                     \
            MIN(ceiling_division(args->count, TALLY_THREADS), 3 * on->multiprocessors);      \
        if (blocks > 0)                                                                      \
            name##_kernel<<<(unsigned)blocks, TALLY_THREADS, 0, stream_of(on)>>>(*args);     \
        return RISQ_OK;                                                                      \
    }

#endif
