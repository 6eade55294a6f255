/* A scattered read costs the card a whole line of memory, however few bytes it wants. So scattered
 * rows are first packed side by side, and each is then fetched once for all its fields.
 *
 * A block turns 256 rows between columns and packed rows in shared memory. Eight lanes move one
 * packed row to or from device memory, and one lane moves its fields. A row's length in the tile is
 * odd, which keeps neighbouring rows in different banks. */
#include "column/ops.h"
#include "core/cuda.cuh"

enum { MOST_WORDS = MOST_TAKEN_FIELDS, ROWS_AT_ONCE = ROW_BLOCK / MOST_WORDS };

/* Every load is under way before the first store waits for its value. */
static __device__ __forceinline__ void take_fields_row(const take_fields_args *args, int64_t place)
{
    int64_t row = args->rows ? args->rows[place] : place;
    uint64_t values[MOST_TAKEN_FIELDS] = {0};
    UNROLL
    for (int i = 0; i < MOST_TAKEN_FIELDS; i++) {
        const taken_field *field = &args->fields[i];
        if (i < args->field_count && row >= 0)
            values[i] = load_item(field->source, row * field->stride, field->width);
    }
    UNROLL
    for (int i = 0; i < MOST_TAKEN_FIELDS; i++)
        if (i < args->field_count)
            store_item(args->fields[i].target, place, args->fields[i].width, values[i]);
}

CUDA_ROW_OP(take_fields)
CUDA_REDUCE_OP(survey_rows, fold_sum)

static __global__
__launch_bounds__(ROW_BLOCK) void pack_rows_kernel(const __grid_constant__ pack_rows_args args)
{
    __shared__ uint64_t tile[ROW_BLOCK * (MOST_WORDS | 1)];
    int length = args.words | 1, word = threadIdx.x % MOST_WORDS;
    int64_t first = (int64_t)blockIdx.x * ROW_BLOCK;
    if (thread_row() < args.count)
        pack_fields(&args, thread_row(), tile + threadIdx.x * length);
    __syncthreads();
    UNROLL
    for (int i = 0; i < MOST_WORDS; i++) {
        int slot = i * ROWS_AT_ONCE + threadIdx.x / MOST_WORDS;
        if (word < args.words && first + slot < args.count)
            args.packed[(first + slot) * args.words + word] = tile[slot * length + word];
    }
}

static __global__ __launch_bounds__(ROW_BLOCK) void take_packed_rows_kernel(
    const __grid_constant__ take_packed_rows_args args)
{
    __shared__ uint64_t tile[ROW_BLOCK * (MOST_WORDS | 1)];
    __shared__ int32_t rows[ROW_BLOCK];
    int length = args.words | 1, word = threadIdx.x % MOST_WORDS;
    rows[threadIdx.x] = thread_row() < args.count ? args.rows[thread_row()] : -1;
    __syncthreads();
    if (word < args.words) {
        uint64_t fetched[MOST_WORDS];
        UNROLL
        for (int i = 0; i < MOST_WORDS; i++) {
            int64_t row = rows[i * ROWS_AT_ONCE + threadIdx.x / MOST_WORDS];
            fetched[i] = row < 0 ? 0 : args.packed[row * args.words + word];
        }
        UNROLL
        for (int i = 0; i < MOST_WORDS; i++)
            tile[(i * ROWS_AT_ONCE + threadIdx.x / MOST_WORDS) * length + word] = fetched[i];
    }
    __syncthreads();
    if (thread_row() < args.count)
        unpack_fields(&args, tile + threadIdx.x * length, thread_row());
}

risq_status pack_rows_cuda(const executor *on, const pack_rows_args *args)
{
    pack_rows_kernel<<<row_blocks(args->count), ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}

risq_status take_packed_rows_cuda(const executor *on, const take_packed_rows_args *args)
{
    take_packed_rows_kernel<<<row_blocks(args->count), ROW_BLOCK, 0, stream_of(on)>>>(*args);
    return RISQ_OK;
}
