/* Partitioning on the CPU. A thread sorts a tile's rows into two lists, and then claims room for
 * each in its child's range. */
#include "core/cpu.h"
#include "trees/ops.h"

static int split_of_tile(const frontier *front, int64_t tile)
{
    const waiting_split *batch = front->batch;
    int split = 0;
    for (int span = front->sizes->batch; span > 1; span -= span / 2)
        split += batch[split + span / 2].tiles_before <= tile ? span / 2 : 0;
    return split;
}

PORTABLE void partition_tile(const partition_rows_args *args, int64_t tile, bool plain)
{
    const frontier *front = &args->front;
    const router rows = specialised(args->rows, plain);
    int index = split_of_tile(front, tile);
    const waiting_split parent = front->batch[index];
    const int32_t *order = row_order(front, &rows.page, parent.rows.tree, parent.rows.depth);
    int64_t begin = parent.rows.begin + (tile - parent.tiles_before) * PARTITION_TILE;
    int count = (int)MIN(PARTITION_TILE, parent.rows.end - begin);

    int32_t left[PARTITION_TILE];
    int32_t right[PARTITION_TILE];
    int64_t rights = 0;
    for (int i = 0; i < count; i++) {
        int32_t row = order ? order[begin + i] : (int32_t)(begin + i);
        left[i - rights] = right[rights] = row;
        int bin = parent.rows.depth == ABOVE_ROOT
                      ? sieve_bin(front, &rows.page, args->pairs, parent.rows.tree, row)
                      : page_bin(&rows.page, parent.split.feature, row);
        rights += goes_right(&rows, parent.rows.node, parent.split, bin);
    }
    int64_t lefts = count - rights;
    int64_t *sent = front->side_rows + INT64_C(2) * index;
    int32_t *next = row_order(front, &rows.page, parent.rows.tree, parent.rows.depth + 1);
    memcpy(next + parent.rows.begin + __atomic_fetch_add(&sent[0], lefts, __ATOMIC_RELAXED), left,
           (size_t)lefts * sizeof *left);
    memcpy(next + parent.rows.end - __atomic_add_fetch(&sent[1], rights, __ATOMIC_RELAXED), right,
           (size_t)rights * sizeof *right);
}

static void partition_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const partition_rows_args *args = opaque;
    for (int64_t tile = begin; tile < end; tile++) {
        if (is_plain(&args->rows))
            partition_tile(args, tile, true);
        else
            partition_tile(args, tile, false);
    }
}

risq_status partition_rows_cpu(const executor *on, const partition_rows_args *args)
{
    int32_t tiles = args->front.sizes->tiles;
    parallel_for(on, tiles, even_grain(on, tiles, 1), partition_piece, args);
    return RISQ_OK;
}
