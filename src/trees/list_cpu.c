/* The frontier's lists on the CPU. They are short, so one thread keeps them. */
#include "core/cpu.h"
#include "trees/ops.h"

static void clear_counts(const void *counts, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    memset((pair_sum *)counts + begin, 0, (size_t)(end - begin) * sizeof(pair_sum));
}

risq_status open_nodes_cpu(const executor *on, const open_nodes_args *args)
{
    const frontier *front = &args->front;
    frontier_sizes sizes = opening_sizes(args);
    int64_t histograms = 0;
    for (int i = 0; i < sizes.open; i++) {
        open_node *node = &front->open[i];
        *node = open_one(args, &sizes, i);
        node->work_before = sizes.work;
        sizes.work += counting_work(node);
        histograms = MAX(histograms, node->counted + 1);
    }
    sizes.tickets += sizes.counted;
    *front->sizes = sizes;
    parallel_for(on, histograms * histogram_size(front), INT64_C(4) * ROW_GRAIN, clear_counts,
                 front->counts);
    return RISQ_OK;
}

risq_status select_splits_cpu(const executor *on, const select_splits_args *args)
{
    (void)on;
    const frontier *front = &args->front;
    frontier_sizes *sizes = front->sizes;
    const open_node *nodes = args->chosen ? args->chosen : front->open;
    int32_t count = args->chosen ? args->most_closed : sizes->open;
    for (const open_node *node = nodes; node < nodes + count; node++) {
        if (!key_splits(node->best))
            continue;
        int32_t *waiting = &sizes->waiting[size_of(front, &node->rows)];
        close_node(front, node, sizes->nodes, *waiting);
        sizes->nodes += 2;
        *waiting += will_wait(front, node);
    }
    size_batch(front, sizes);
    for (int i = 0; i < sizes->batch; i++) {
        enter_batch(front, *taken_split(front, sizes, i), i, sizes->tiles);
        sizes->tiles += partition_tiles(&front->batch[i].rows);
    }
    return RISQ_OK;
}
