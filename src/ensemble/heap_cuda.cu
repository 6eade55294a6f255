/* Walking heaps on the card, entirely in shared memory, whose bandwidth is the limit: a step reads
 * a threshold, a feature and a value, three words with no bank conflict down to the sixth level.
 *
 * The block's rows stay there, [feature][row], so that each thread has a bank to itself, while the
 * trees pass through a stage beside them. A thread takes one row down several trees at once, to
 * have that many reads in flight. Three blocks share a multiprocessor if they can, so that some
 * walk while others load. Threads beyond the tile's rows only help to load. */
#include <cuda_pipeline.h>

#include "bins/values_cuda.cuh"
#include "ensemble/ops.h"

enum { HEAP_THREADS = 256, HEAP_BLOCKS = 3, LEAST_SHARING_ROWS = 64 };
enum { RESERVED_BYTES = 1024 }; /* of shared memory, by CUDA for each block */

template <int DEPTH> struct heap_shape {
    static constexpr int LEAVES = 1 << DEPTH;
    static constexpr int WORDS = HEAP_ARRAYS * LEAVES;
    static constexpr int TOGETHER = MIN(4, HEAP_STAGE_WORDS / WORDS);
    /* Trees in the stage: half of its room where that is enough, which leaves more for rows. */
    static constexpr int STAGED = MAX(TOGETHER, HEAP_STAGE_WORDS / 2 / WORDS);
};

/* Copies `count` trees that lie `step` trees apart, and fills their last group with zeros. Trees
 * are multiples of 8 bytes. */
template <int DEPTH>
static __device__ __forceinline__ void stage_heaps(const heap_word *first, int64_t step, int count,
                                                   heap_word *stage)
{
    using shape = heap_shape<DEPTH>;
    constexpr int PIECE = DEPTH > 1 ? 4 : 2;
    int filled = (count + shape::TOGETHER - 1) / shape::TOGETHER * shape::TOGETHER;
    for (unsigned at = threadIdx.x * PIECE; at < filled * shape::WORDS;
         at += HEAP_THREADS * PIECE) {
        unsigned tree = at / shape::WORDS;
        if (tree < count)
            __pipeline_memcpy_async(stage + at,
                                    first + tree * step * shape::WORDS + at % shape::WORDS,
                                    PIECE * sizeof *stage);
        else
            for (int i = 0; i < PIECE; i++)
                stage[at + i].bits = 0;
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
}

template <typename T> static __device__ __forceinline__ T at_byte(const T *array, uint32_t offset)
{
    return *(const T *)((const char *)array + offset);
}

/* Offsets are in bytes, which saves a shift a step. Scaling a feature by `line_bytes`, which is
 * even, also drops its top bit. */
template <int DEPTH>
static __device__ __forceinline__ double add_heaps(const heap_word *heaps, const float *values,
                                                   uint32_t line_bytes, double sum)
{
    using shape = heap_shape<DEPTH>;
    constexpr uint32_t WORD = sizeof *heaps;
    uint32_t at[shape::TOGETHER];
    UNROLL
    for (int level = 0; level < DEPTH; level++) {
        UNROLL
        for (int i = 0; i < shape::TOGETHER; i++) {
            const heap_word *heap = heaps + i * shape::WORDS;
            uint32_t node = level ? at[i] : WORD;
            heap_word feature = at_byte(heap + shape::LEAVES, node);
            float value = at_byte(values, feature.bits * line_bytes);
            at[i] = 2 * node + (takes_second_child(at_byte(heap, node), feature, value) ? WORD : 0);
        }
    }
    UNROLL
    for (int i = 0; i < shape::TOGETHER; i++)
        sum += at_byte(heaps + i * shape::WORDS + shape::LEAVES, at[i]).real;
    return sum;
}

template <int DEPTH>
static __global__ __launch_bounds__(HEAP_THREADS, HEAP_BLOCKS) void heap_kernel(
    const __grid_constant__ walk_heaps_args args, int height)
{
    using shape = heap_shape<DEPTH>;
    extern __shared__ __align__(16) heap_word stage[];
    float *tile = (float *)stage + shape::STAGED * shape::WORDS;
    const walked_rows &rows = args.rows;
    int64_t first_row = rows.first + (int64_t)blockIdx.x * height;
    bool has_row = threadIdx.x < height && first_row + threadIdx.x < rows.end;
    int64_t outputs = args.writer.outputs;
    read_tile({rows.views, rows.features, NULL, first_row, rows.end, height, tile});
    for (int32_t output = 0; output < outputs; output++) {
        double sum = 0;
        for (int32_t round = 0; round < args.rounds; round += shape::STAGED) {
            int count = MIN(shape::STAGED, args.rounds - round);
            stage_heaps<DEPTH>(args.trees.words + (round * outputs + output) * shape::WORDS,
                               outputs, count, stage);
            __syncthreads();
            if (has_row)
                for (int tree = 0; tree < count; tree += shape::TOGETHER)
                    sum = add_heaps<DEPTH>(stage + tree * shape::WORDS, tile + threadIdx.x,
                                           height * sizeof *tile, sum);
            __syncthreads();
        }
        if (has_row)
            write_sum(&args.writer, first_row + threadIdx.x, output, sum);
    }
}

/* The rows of a block, in whole warps: few enough to give every multiprocessor some. */
static int tile_height(const executor *on, const walked_rows &rows, int stage_bytes)
{
    int row_bytes = rows.features * (int)sizeof(float);
    int fitting = (on->shared_memory / HEAP_BLOCKS - RESERVED_BYTES - stage_bytes) / row_bytes;
    if (fitting < LEAST_SHARING_ROWS)
        fitting = (on->shared_memory - stage_bytes) / row_bytes;
    int64_t wanted = ceiling_division(rows.end - rows.first, WARP * on->multiprocessors);
    return WARP * (int)MIN(MIN(fitting, HEAP_THREADS) / WARP, wanted);
}

template <int DEPTH>
static risq_status launch_heaps(const executor *on, const walk_heaps_args *args)
{
    if constexpr (DEPTH < MOST_HEAP_DEPTH) {
        if (args->trees.depth > DEPTH)
            return launch_heaps<DEPTH + 1>(on, args);
    }
    int stage_bytes = heap_shape<DEPTH>::STAGED * heap_shape<DEPTH>::WORDS * sizeof(heap_word);
    int height = tile_height(on, args->rows, stage_bytes);
    CUDA_TRY(on,
             cudaFuncSetAttribute(heap_kernel<DEPTH>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                  on->shared_memory));
    heap_kernel<DEPTH>
        <<<(unsigned)ceiling_division(args->rows.end - args->rows.first, height), HEAP_THREADS,
           stage_bytes + height * args->rows.features * sizeof(float), stream_of(on)>>>(*args,
                                                                                        height);
    return RISQ_OK;
}

risq_status walk_heaps_cuda(const executor *on, const walk_heaps_args *args)
{
    return launch_heaps<1>(on, args);
}
