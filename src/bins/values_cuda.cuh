/* Reading features as float32 into a block's shared memory, laid out [feature][row] so that each
 * thread can then work on one row with no bank conflicts.
 *
 * A warp reads patches of 8 features by 32 rows. Of separate columns, each load takes 32 rows of
 * one feature. Of a row-major matrix, it takes 8 features, a whole memory sector, of 4 rows. */
#ifndef BINS_VALUES_CUDA_CUH
#define BINS_VALUES_CUDA_CUH

#include "column/view.h"
#include "core/cuda.cuh"

enum { PATCH_FEATURES = 8 };

typedef struct value_tile {
    const column_view *views;
    int features;
    const int32_t *rows; /* NULL for 0, 1, 2 ... */
    int64_t first;
    int64_t end; /* of all the rows; the tile repeats the last one beyond it */
    int height;  /* a multiple of the warp */
    float *values;
} value_tile;

/* A strand is the tile's rows row, row + step ... of one feature. Loading it does not wait. */
template <int COUNT>
static __device__ __forceinline__ void load_strand(const value_tile &tile, int feature, int row,
                                                   int step, float *values)
{
    const column_view view = tile.views[feature];
    int64_t rows[COUNT];
    UNROLL
    for (int i = 0; i < COUNT; i++) {
        rows[i] = MIN(tile.first + row + i * step, tile.end - 1);
        rows[i] = tile.rows ? tile.rows[rows[i]] : rows[i];
    }
    if (!view.validity && view.type == RISQ_FLOAT32) {
        UNROLL
        for (int i = 0; i < COUNT; i++)
            values[i] = __ldg((const float *)view.values + rows[i] * view.stride);
    } else if (!view.validity && view.type == RISQ_FLOAT64) {
        UNROLL
        for (int i = 0; i < COUNT; i++)
            values[i] = (float)__ldg((const double *)view.values + rows[i] * view.stride);
    } else {
        UNROLL
        for (int i = 0; i < COUNT; i++)
            values[i] = (float)view_real(&view, rows[i]);
    }
}

/* The lanes that hold one row would all store to one bank. So each takes its rows in an order of
 * its own, i ^ turn, into which it swaps them in its registers. */
template <int COUNT>
static __device__ __forceinline__ void store_strand(const value_tile &tile, int feature, int row,
                                                    int step, float *values)
{
    int turn = threadIdx.x % COUNT;
    UNROLL
    for (int bit = 1; bit < COUNT; bit *= 2) {
        UNROLL
        for (int i = 0; i < COUNT; i++) {
            if (i & bit)
                continue;
            float low = values[i], high = values[i | bit];
            values[i] = turn & bit ? high : low;
            values[i | bit] = turn & bit ? low : high;
        }
    }
    UNROLL
    for (int i = 0; i < COUNT; i++)
        tile.values[feature * tile.height + row + (i ^ turn) * step] = values[i];
}

/* The strands of FEATURES neighbouring features, with all their loads in flight at once. */
template <int FEATURES, int COUNT>
static __device__ __forceinline__ void read_strands(const value_tile &tile, int first, int row)
{
    float values[FEATURES][COUNT];
    UNROLL
    for (int i = 0; i < FEATURES; i++)
        if (first + i < tile.features)
            load_strand<COUNT>(tile, first + i, row, WARP / COUNT, values[i]);
    UNROLL
    for (int i = 0; i < FEATURES; i++)
        if (first + i < tile.features)
            store_strand<COUNT>(tile, first + i, row, WARP / COUNT, values[i]);
}

/* Called by the whole block, which it synchronises. */
static __device__ __forceinline__ void read_tile(const value_tile &tile)
{
    int lane = threadIdx.x % WARP;
    int bands = tile.height / WARP;
    int patches = bands * ((tile.features + PATCH_FEATURES - 1) / PATCH_FEATURES);
    for (int patch = threadIdx.x / WARP; patch < patches; patch += blockDim.x / WARP) {
        int first = patch / bands * PATCH_FEATURES;
        int row = patch % bands * WARP;
        if (tile.views[first].stride == 1)
            read_strands<PATCH_FEATURES, 1>(tile, first, row + lane);
        else
            read_strands<1, PATCH_FEATURES>(tile, first + lane % PATCH_FEATURES,
                                            row + lane / PATCH_FEATURES);
    }
    __syncthreads();
}

#endif
