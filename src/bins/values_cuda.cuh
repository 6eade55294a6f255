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

/* Reads the tile's rows row, row + step ... of one feature, with the loads all in flight at once.
 */
template <int COUNT>
static __device__ __forceinline__ void read_strand(const value_tile &tile, int feature, int row,
                                                   int step)
{
    const column_view view = tile.views[feature];
    int64_t rows[COUNT];
    float values[COUNT];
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
    /* The lanes that hold one row would all store to one bank. So each takes its rows in an order
     * of its own, i ^ turn, into which it swaps them in its registers. */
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

/* Called by the whole block, which it synchronises. */
static __device__ __forceinline__ void read_tile(const value_tile &tile)
{
    int lane = threadIdx.x % WARP;
    int bands = tile.height / WARP;
    int patches = bands * ((tile.features + PATCH_FEATURES - 1) / PATCH_FEATURES);
    for (int patch = threadIdx.x / WARP; patch < patches; patch += blockDim.x / WARP) {
        int first = patch / bands * PATCH_FEATURES;
        int row = patch % bands * WARP;
        int features = MIN(PATCH_FEATURES, tile.features - first);
        if (tile.views[first].stride == 1)
            for (int feature = first; feature < first + features; feature++)
                read_strand<1>(tile, feature, row + lane, 0);
        else if (lane % PATCH_FEATURES < features)
            read_strand<PATCH_FEATURES>(tile, first + lane % PATCH_FEATURES,
                                        row + lane / PATCH_FEATURES, WARP / PATCH_FEATURES);
    }
    __syncthreads();
}

#endif
