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
    frontier_sizes *sizes = front->sizes;
    if (!args->all_side_rows)
        *sizes = (frontier_sizes){.nodes = front->trees};
    sizes->open = args->all_side_rows ? 2 * sizes->batch : front->trees;
    sizes->work = 0;
    for (int i = 0; i < sizes->open; i++) {
        front->open[i] = args->all_side_rows ? make_child(front, args->all_side_rows, i)
                                             : make_root(i, args->root_rows);
        front->open[i].work_before = sizes->work;
        sizes->work += counting_work(&front->open[i]);
    }
    sizes->tickets += sizes->open;
    parallel_for(on, args->most_counted * histogram_size(front), INT64_C(4) * ROW_GRAIN,
                 clear_counts, front->counts);
    return RISQ_OK;
}

risq_status select_splits_cpu(const executor *on, const select_splits_args *args)
{
    (void)on;
    const frontier *front = &args->front;
    frontier_sizes *sizes = front->sizes;
    for (int i = 0; i < sizes->open; i++) {
        close_node(front, &front->open[i], sizes->nodes, sizes->waiting);
        sizes->nodes += front->open[i].best ? 2 : 0;
        sizes->waiting += will_wait(front, &front->open[i]);
    }
    sizes->batch = MIN(sizes->waiting, front->most_batch);
    sizes->waiting -= sizes->batch;
    sizes->tiles = 0;
    for (int i = 0; i < sizes->batch; i++) {
        batch_of(front)[i].tiles_before = sizes->tiles;
        sizes->tiles += partition_tiles(&batch_of(front)[i].rows);
    }
    memset(front->side_rows, 0, 2 * sizeof *front->side_rows * (size_t)sizes->batch);
    return RISQ_OK;
}
