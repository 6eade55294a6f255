/* Counting sparse rows on the CPU. A thread takes one slice of the features of one node, so no two
 * write to the same bin, and finds that slice in each row by search. */
#include "core/cpu.h"
#include "trees/ops.h"

typedef struct slicing {
    const count_entries_args *args;
    int slices;
} slicing;

static void count_slice(const count_entries_args *args, const open_node *node, int channel,
                        int first_feature, int end_feature)
{
    const frontier *front = &args->front;
    const sparse_bins sparse = args->page.sparse;
    const int32_t *offsets = front->layout.offsets;
    const int32_t *order = row_order(front, &args->page, node->rows.tree, node->rows.depth);
    const coarse_pair *pairs =
        args->pairs + pairs_offset(front, &args->page, node->rows.tree, channel, 0);
    int64_t histogram = (int64_t)node->counted * front->channels + channel;
    pair_sum *counts = front->counts + histogram * front->layout.total_bins;
    pair_sum total = {0, 0};
    for (int32_t place = node->rows.begin; place < node->rows.end; place++) {
        int32_t row = order ? order[place] : place;
        pair_sum pair = whole_pair(args, pairs, row);
        entry_span span = sparse.spans[row];
        total = add_pairs(total, pair);
        for (int32_t at = first_entry_from(&sparse, span, first_feature);
             at < span.end && sparse.entries[at].feature < end_feature; at++) {
            binned_entry entry = sparse.entries[at];
            pair_sum *bins = counts + offsets[entry.feature];
            pair_sum *absent = bins + sparse.absent[entry.feature];
            bins[entry.bin] = add_pairs(bins[entry.bin], pair);
            *absent = subtract_pairs(*absent, pair);
        }
    }
    if (first_feature == 0)
        args->totals[histogram] = total;
}

static void count_slices(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const slicing *job = opaque;
    const frontier *front = &job->args->front;
    int64_t features = front->layout.features;
    for (int64_t item = begin; item < end; item++) {
        const open_node *node = &front->open[item / job->slices];
        int64_t slice = item % job->slices;
        for (int channel = 0; counting_work(node) && channel < front->channels; channel++)
            count_slice(job->args, node, channel, (int)(slice * features / job->slices),
                        (int)((slice + 1) * features / job->slices));
    }
}

risq_status count_entries_cpu(const executor *on, const count_entries_args *args)
{
    slicing job = {args, MIN(on->threads, args->front.layout.features)};
    parallel_for(on, (int64_t)args->front.sizes->counted * job.slices, 1, count_slices, &job);
    return RISQ_OK;
}
