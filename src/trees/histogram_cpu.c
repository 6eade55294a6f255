/* Counting on the CPU. Each thread takes an equal share of the step's rows, whichever nodes they
 * are in, and sums them in a table of its own that it adds to the node's counts.
 *
 * A table's entry holds both 32-bit sums, so a cell costs one addition. The table covers a cache
 * line's worth of features; a block of rows is counted for a quarter of them at a time, because
 * that much of the table fits in the first-level cache. */
#include <sched.h>

#include "core/cpu.h"
#include "trees/ops.h"

enum {
    /* Padding keeps the same bins of different features out of the same cache set. */
    NARROW_STRIDE = MOST_NARROW_BINS + 8,
    WIDE_STRIDE = MOST_BINS + 8,
    NARROW_FEATURES = 64,
    WIDE_FEATURES = 16,
    TABLE_SIZE = NARROW_FEATURES * NARROW_STRIDE,
    PASS_FEATURES = 16,
    BLOCK_ROWS = 1024,
    PREFETCH_ROWS = 16
};

/* Some rows of one node, for one part of one channel of some features. */
typedef struct count_task {
    const bin_page *page;
    const int32_t *order;
    const coarse_pair *pairs;
    int64_t unit;
    int first_feature;
    int features;
    uint64_t *table;
} count_task;

typedef struct row_block {
    int64_t offsets[BLOCK_ROWS + PREFETCH_ROWS]; /* of each row's first bin, in bytes */
    uint64_t addends[BLOCK_ROWS];
    int count;
} row_block;

/* `wide` and `features` are constants, so that the inner loop is straight code. */
PORTABLE void count_pass(const count_task *task, const row_block *block, bool wide, int first,
                         int features)
{
    int64_t stride = wide ? WIDE_STRIDE : NARROW_STRIDE;
    uint64_t *table = task->table + first * stride;
    const uint8_t *bins = (const uint8_t *)task->page->by_row + (first << wide);
    for (int i = 0, count = block->count; i < count; i++) {
        const uint8_t *row = bins + block->offsets[i];
        uint64_t addend = block->addends[i];
        prefetch(bins + block->offsets[i + PREFETCH_ROWS]);
        /* Or the compiler keeps a pointer for each feature, and runs out of registers. */
        __asm__("" : "+r"(table));
#pragma GCC unroll 16
        for (int j = 0; j < features; j++) {
            uint64_t *sums = table + j * stride;
            sums[wide ? ((const uint16_t *)row)[j] : row[j]] += addend;
        }
    }
}

/* The last pass may run into the row's padding, whose sums are never read. */
PORTABLE void count_block(const count_task *task, const row_block *block, bool wide)
{
    int first = 0;
    for (; task->features - first > PASS_FEATURES * 3 / 4; first += PASS_FEATURES)
        count_pass(task, block, wide, first, PASS_FEATURES);
    for (; first < task->features; first += PASS_FEATURES / 4)
        count_pass(task, block, wide, first, PASS_FEATURES / 4);
}

static void count_rows(const count_task *task, int64_t begin, int64_t end)
{
    row_block block;
    for (; begin < end; begin += BLOCK_ROWS) {
        block.count = (int)MIN(BLOCK_ROWS, end - begin);
        for (int i = 0; i < block.count; i++) {
            int64_t row = task->order ? task->order[begin + i] : begin + i;
            coarse_pair pair = task->pairs[row];
            block.offsets[i] = (row * task->page->row_stride + task->first_feature)
                               << task->page->wide;
            block.addends[i] = (uint64_t)coarse_gradient(pair) << 32 | coarse_hessian(pair);
        }
        memset(block.offsets + block.count, 0, PREFETCH_ROWS * sizeof *block.offsets);
        if (task->page->wide)
            count_block(task, &block, true);
        else
            count_block(task, &block, false);
    }
}

/* Other threads may be adding to the same node, so each feature is locked in turn. They then follow
 * one another through the features instead of fighting over every bin. */
enum { LOCKS = 1024 };

typedef struct counting {
    const count_histograms_args *args;
    bool *locks;
} counting;

static void flush_feature(uint64_t *table, pair_sum *counts, int bins, int64_t unit, bool *lock)
{
    while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
        sched_yield();
    for (int bin = 0; bin < bins; bin++) {
        counts[bin].gradient += unit * (int32_t)(table[bin] >> 32);
        counts[bin].hessian += unit * (uint32_t)table[bin];
    }
    __atomic_clear(lock, __ATOMIC_RELEASE);
    memset(table, 0, (size_t)bins * sizeof *table);
}

static void flush_table(const counting *job, const count_task *task, int64_t histogram)
{
    const bin_layout *layout = &job->args->front.layout;
    pair_sum *counts = job->args->front.counts + histogram * layout->total_bins;
    int64_t stride = task->page->wide ? WIDE_STRIDE : NARROW_STRIDE;
    for (int i = 0; i < task->features; i++) {
        int feature = task->first_feature + i;
        flush_feature(task->table + i * stride, counts + layout->offsets[feature],
                      feature_bins(layout, feature), task->unit,
                      &job->locks[(histogram * layout->features + feature) * 67 % LOCKS]);
    }
    /* Padding is always in the missing bin. */
    for (int64_t i = task->features; i * stride < TABLE_SIZE; i++)
        task->table[i * stride + MISSING_BIN] = 0;
}

static void count_node(const counting *job, const open_node *node, int64_t begin, int64_t end,
                       uint64_t *table)
{
    const frontier *front = &job->args->front;
    const bin_page *page = &job->args->page;
    int width = page->wide ? WIDE_FEATURES : NARROW_FEATURES;
    for (int layer = 0; layer < front->channels * front->parts; layer++) {
        int channel = layer / front->parts;
        int part = layer % front->parts;
        for (int first = 0; first < front->layout.features; first += width) {
            count_task task = {.page = page,
                               .order = row_order(front, page, node->rows.tree, node->rows.depth),
                               .pairs = job->args->pairs +
                                        pairs_offset(front, page, node->rows.tree, channel, part),
                               .unit = part_unit(part),
                               .first_feature = first,
                               .features = MIN(width, front->layout.features - first),
                               .table = table};
            for (int64_t from = begin; from < end; from += ROWS_PER_FLUSH) {
                count_rows(&task, from, MIN(from + ROWS_PER_FLUSH, end));
                flush_table(job, &task, (int64_t)node->counted * front->channels + channel);
            }
        }
    }
}

static void count_share(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const counting *job = opaque;
    const frontier *front = &job->args->front;
    uint64_t table[TABLE_SIZE] = {0};
    for (int i = 0; i < front->sizes->counted; i++) {
        const open_node *node = &front->open[i];
        if (counting_work(node) && place_of_work(node, begin) < place_of_work(node, end))
            count_node(job, node, place_of_work(node, begin), place_of_work(node, end), table);
    }
}

risq_status count_histograms_cpu(const executor *on, const count_histograms_args *args)
{
    bool locks[LOCKS] = {false};
    int64_t work = args->front.sizes->work;
    int64_t share = MAX(ceiling_division(work, on->threads), NODE_WORK);
    parallel_for(on, work, share, count_share, &(counting){args, locks});
    return RISQ_OK;
}
