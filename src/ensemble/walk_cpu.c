/* Prediction on the CPU. A block of rows is read into a tile of floats, [feature][row], and goes
 * down each tree together, so that no step waits for the one before it. */
#include "bins/values_cpu.h"
#include "core/cpu.h"
#include "ensemble/ops.h"

/* The tile holds at least one row of the widest model. */
enum { MOST_BLOCK_ROWS = 256, TILE_SIZE = UINT16_MAX + 1, CACHED_TILE_SIZE = 6144 };
enum { LEAST_BLOCK_ROWS = 32, PIECE_ROWS = 512 };

/* Near the root it is quicker to put all rows to every node, in vectors, than each to its own. */
enum { MOST_SWEPT_LEVELS = 5, MOST_SWEPT_NODES = 1 << MOST_SWEPT_LEVELS, LEAST_SWEPT_ROWS = 8 };

typedef struct row_block {
    const float *tile;
    int64_t first;
    int count;
} row_block;

PORTABLE row_block read_block(const walked_rows *rows, int64_t first, int64_t end, int most_rows,
                              float *tile)
{
    int count = (int)MIN(MIN(most_rows, TILE_SIZE / rows->features), end - first);
    for (int64_t feature = 0; feature < rows->features; feature++)
        read_values(rows->views[feature], NULL, first, count, tile + feature * count);
    return (row_block){tile, first, count};
}

PORTABLE void write_sums(const result_writer *writer, row_block block, int32_t output,
                         const double *sums)
{
    for (int i = 0; i < block.count; i++)
        write_sum(writer, block.first + i, output, sums[i]);
}

PORTABLE const float *values_for(row_block block, heap_word feature)
{
    return block.tile + (size_t)(feature.bits & ~HEAP_MIRRORED) * (size_t)block.count;
}

/* Finds each row's node below `levels`, a constant, from a bit for each test above it. */
PORTABLE int32_t sweep_heap(const heap_word *thresholds, const heap_word *features, int32_t levels,
                            row_block block, uint32_t *at)
{
    const float *values[MOST_SWEPT_NODES];
    for (int node = 1; node < 1 << levels; node++)
        values[node] = values_for(block, features[node]);
#pragma omp simd
    for (int i = 0; i < block.count; i++) {
        uint32_t outcomes = 0, reached = 1;
#pragma GCC unroll 32
        for (int node = (1 << levels) - 1; node > 0; node--)
            outcomes = 2 * outcomes +
                       takes_second_child(thresholds[node], features[node], values[node][i]);
        UNROLL
        for (int level = 0; level < levels; level++)
            reached = 2 * reached + (2 * outcomes >> reached & 1);
        at[i] = reached;
    }
    return levels;
}

/* Returns the level that the rows have come to. */
PORTABLE int32_t start_heap(const heap_word *thresholds, int32_t depth, row_block block,
                            uint32_t *at)
{
    const heap_word *features = thresholds + (1 << depth);
    if (block.count < LEAST_SWEPT_ROWS)
        return sweep_heap(thresholds, features, 0, block, at);
    if (depth >= MOST_SWEPT_LEVELS)
        return sweep_heap(thresholds, features, MOST_SWEPT_LEVELS, block, at);
    if (depth >= 3)
        return sweep_heap(thresholds, features, 3, block, at);
    return sweep_heap(thresholds, features, 1, block, at);
}

PORTABLE void add_heap(const heap_word *thresholds, int32_t depth, row_block block, double *sums)
{
    const heap_word *features = thresholds + (1 << depth);
    uint32_t at[MOST_BLOCK_ROWS];
    for (int32_t level = start_heap(thresholds, depth, block, at); level < depth; level++) {
#pragma omp simd /* keeps GCC from fusing two levels into one chain of waits */
        for (int i = 0; i < block.count; i++) {
            const heap_word feature = features[at[i]];
            at[i] = 2 * at[i] +
                    takes_second_child(thresholds[at[i]], feature, values_for(block, feature)[i]);
        }
    }
    for (int i = 0; i < block.count; i++)
        sums[i] += features[at[i]].real; /* the leaves follow the features */
}

/* Heaps are small, so a block is sized to keep its tile in the nearest cache. */
VECTORIZED static void walk_heaps_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const walk_heaps_args *args = opaque;
    int32_t outputs = args->writer.outputs, depth = args->trees.depth;
    int fitting = CACHED_TILE_SIZE / args->rows.features / LEAST_BLOCK_ROWS * LEAST_BLOCK_ROWS;
    int most_rows = MIN(MAX(fitting, LEAST_BLOCK_ROWS), MOST_BLOCK_ROWS);
    float tile[TILE_SIZE];
    double sums[MOST_BLOCK_ROWS];
    for (int64_t first = args->rows.first + begin; first < args->rows.first + end;) {
        row_block block = read_block(&args->rows, first, args->rows.first + end, most_rows, tile);
        for (int32_t output = 0; output < outputs; output++) {
            memset(sums, 0, (size_t)block.count * sizeof *sums);
            for (int64_t tree = output; tree < (int64_t)args->rounds * outputs; tree += outputs)
                add_heap(args->trees.words + tree * heap_size(depth), depth, block, sums);
            write_sums(&args->writer, block, output, sums);
        }
        first += block.count;
    }
}

risq_status walk_heaps_cpu(const executor *on, const walk_heaps_args *args)
{
    return cancellable_for(on, args->rows.end - args->rows.first, PIECE_ROWS, walk_heaps_range,
                           args);
}

/* A row leaves the list of those still walking when it comes to its leaf. */
PORTABLE void descend(const walk_node *nodes, const uint32_t *sets, int32_t root, row_block block,
                      int32_t *at)
{
    int32_t walking[MOST_BLOCK_ROWS];
    for (int i = 0; i < block.count; i++) {
        at[i] = root;
        walking[i] = i;
    }
    for (int count = block.count; count > 0;) {
        int kept = 0;
        for (int i = 0; i < count; i++) {
            int32_t row = walking[i];
            const walk_node *node = &nodes[at[row]];
            int32_t is_split = node->left != 0;
            float value = block.tile[node->test.feature * block.count + row];
            at[row] = next_node(node, at[row], sets, value);
            walking[kept] = row;
            kept += is_split;
        }
        count = kept;
    }
}

PORTABLE void find_block_leaves(const linked_trees *trees, int32_t tree, row_block block,
                                int32_t *at)
{
    if (trees->sets)
        descend(trees->nodes, trees->sets, trees->roots[tree], block, at);
    else /* a copy with no test for categories */
        descend(trees->nodes, NULL, trees->roots[tree], block, at);
}

PORTABLE void write_leaves(const walk_trees_args *args, row_block block)
{
    int32_t *leaves = (int32_t *)args->writer.result + block.first * args->tree_count;
    int32_t at[MOST_BLOCK_ROWS];
    for (int32_t tree = 0; tree < args->tree_count; tree++) {
        find_block_leaves(&args->trees, tree, block, at);
        for (int64_t i = 0; i < block.count; i++)
            leaves[i * args->tree_count + tree] = at[i] - args->trees.roots[tree];
    }
}

PORTABLE void sum_values(const walk_trees_args *args, row_block block)
{
    int32_t at[MOST_BLOCK_ROWS];
    double sums[MOST_BLOCK_ROWS];
    for (int32_t output = 0; output < args->writer.outputs; output++) {
        memset(sums, 0, (size_t)block.count * sizeof *sums);
        for (int32_t tree = output; tree < args->tree_count; tree += args->writer.outputs) {
            find_block_leaves(&args->trees, tree, block, at);
            for (int i = 0; i < block.count; i++)
                sums[i] += args->trees.nodes[at[i]].test.value;
        }
        write_sums(&args->writer, block, output, sums);
    }
}

/* The sums gather where the margins will be. */
PORTABLE void sum_vectors(const walk_trees_args *args, row_block block)
{
    const linked_trees *trees = &args->trees;
    int64_t size = trees->leaf_size;
    int32_t at[MOST_BLOCK_ROWS];
    double *sums = margins_of_row(&args->writer, block.first);
    memset(sums, 0, (size_t)(block.count * size) * sizeof *sums);
    for (int32_t tree = 0; tree < args->tree_count; tree++) {
        find_block_leaves(trees, tree, block, at);
        for (int i = 0; i < block.count; i++) {
            const float *vector = trees->vectors + trees->nodes[at[i]].test.vector * size;
            for (int32_t output = 0; output < size; output++)
                sums[i * size + output] += vector[output];
        }
    }
    for (int i = 0; i < block.count; i++)
        for (int32_t output = 0; output < size; output++)
            write_sum(&args->writer, block.first + i, output, sums[i * size + output]);
}

VECTORIZED static void walk_trees_range(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const walk_trees_args *args = opaque;
    float tile[TILE_SIZE];
    for (int64_t first = args->rows.first + begin; first < args->rows.first + end;) {
        row_block block =
            read_block(&args->rows, first, args->rows.first + end, MOST_BLOCK_ROWS, tile);
        if (args->writer.wanted == RISQ_OUTPUT_LEAVES)
            write_leaves(args, block);
        else if (args->trees.leaf_size > 1)
            sum_vectors(args, block);
        else
            sum_values(args, block);
        first += block.count;
    }
}

risq_status walk_trees_cpu(const executor *on, const walk_trees_args *args)
{
    return cancellable_for(on, args->rows.end - args->rows.first, PIECE_ROWS, walk_trees_range,
                           args);
}
