/* Choosing cuts: sort a sample of each feature, and cut between its distinct values if they fit,
 * else at quantiles that lie closer together toward both tails, where rare outcomes are. Where
 * ties make quantiles coincide, the bins that they leave go to the widest of the others.
 *
 * Sparse rows give the cuts that their dense form gives. For dense rows the host waits only once.
 */
#include "bins/bins.h"
#include "bins/ops.h"
#include "column/sparse.h"
#include "primitives/primitives.h"

enum {
    SORTED_AT_ONCE = 1 << 23, /* dense keys; bounds the memory for any number of features */
    BYTES_PER_KEY = 64,       /* to sort it, with room to spare */
    LEAST_VALUE_BINS = 2
};

/* What the host needs of the sample, in one piece of memory. */
typedef struct proposals {
    float *cuts;        /* [feature][value_bins] */
    int32_t *collapses; /* for each feature; they follow the cuts */
} proposals;

typedef struct cutter {
    const feature_rows *source;
    const int32_t *category_counts;
    int32_t features;
    int32_t *drawn;
    int32_t size; /* of the sample */
    int32_t value_bins;
    proposals proposed;
} cutter;

static int64_t proposal_bytes(const cutter *work)
{
    return work->features * (work->value_bins * (int64_t)sizeof(float) + (int64_t)sizeof(int32_t));
}

static proposals proposals_at(const cutter *work, char *memory)
{
    float *cuts = (float *)memory;
    return (proposals){cuts, (int32_t *)(cuts + (int64_t)work->features * work->value_bins)};
}

static risq_status allocate_keys(risq_context *context, sorted_sample *sample, int64_t count)
{
    if (count > MOST_ROWS)
        return FAIL(context, RISQ_INVALID, "the sparse rows are too full. Give them as dense.");
    sample->key_count = (int32_t)count;
    TRY(SCRATCH(context, sample->keys, count));
    return SCRATCH(context, sample->rows, count);
}

static risq_status sort_sample(risq_context *context, sorted_sample *sample, int32_t *collapses)
{
    int64_t keys = sample->key_count;
    TRY(sort_pairs(context, sample->keys, sample->rows, keys,
                   32 + bit_length(sample->features - 1)));
    TRY(SCRATCH(context, sample->runs, sample->features));
    TRY(SCRATCH(context, sample->ranks, keys + 1));
    TRY(SCRATCH(context, sample->firsts, keys));
    TRY(RUN(context, bins, find_feature_runs, .sample = *sample, .count = sample->features));
    TRY(RUN(context, bins, flag_distinct_values, .sample = *sample, .collapses = collapses,
            .count = keys));
    return list_flagged(context, sample->ranks, keys, sample->firsts);
}

/* `sample` has the keys of the features from `first` on. */
static risq_status propose(risq_context *context, const cutter *work, int64_t first,
                           sorted_sample sample)
{
    TRY(sort_sample(context, &sample, work->proposed.collapses + first));
    int64_t items = (int64_t)sample.features * work->value_bins;
    cut_plan plan = {.sample = sample,
                     .cuts = work->proposed.cuts + first * work->value_bins,
                     .value_bins = work->value_bins,
                     .has_unseen_rows =
                         work->source->is_sample || work->size < work->source->count};
    TRY(SCRATCH(context, plan.quantiles, 3 * items));
    plan.parts = plan.quantiles + items;
    plan.chosen = plan.parts + items;
    TRY(RUN(context, bins, place_quantiles, .plan = plan, .count = items));
    TRY(RUN(context, bins, share_spare_bins, .plan = plan, .count = sample.features));
    return RUN(context, bins, propose_cuts, .plan = plan, .count = items);
}

static risq_status propose_for_dense(risq_context *context, const cutter *work)
{
    int64_t keys = MIN(room_under_limit(context) / BYTES_PER_KEY, SORTED_AT_ONCE);
    int32_t batch = MAX((int32_t)keys / work->size, 1);
    for (int32_t first = 0; first < work->features; first += batch) {
        TRY(report_progress(context, "binning", first, work->features));
        scope_mark mark = scope_open(context);
        sorted_sample sample = {.views = work->source->views + first,
                                .features = MIN(batch, work->features - first),
                                .size = work->size};
        TRY(allocate_keys(context, &sample, (int64_t)sample.features * sample.size));
        TRY(RUN(context, bins, read_bin_sample, .sample = sample, .drawn = work->drawn,
                .count = sample.key_count));
        TRY(propose(context, work, first, sample));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status propose_for_sparse(risq_context *context, const cutter *work)
{
    const risq_frame *drawn;
    TRY(report_progress(context, "binning", 0, work->features));
    TRY(frame_take(context, work->source->frame, work->drawn, work->size, &drawn));
    const sparse_rows *rows = drawn->sparse;
    int64_t entries = rows->values->rows;
    int32_t zero_keys = rows->absent == 0 ? work->features : 0;
    sorted_sample sample = {.features = work->features, .size = work->size, .is_sparse = true};
    TRY(UPLOAD(context, sample.views, &rows->values->view, 1));
    TRY(allocate_keys(context, &sample, entries + zero_keys));
    if (zero_keys)
        TRY(ZEROED_SCRATCH(context, sample.stored, work->features));
    TRY(RUN(context, bins, read_sampled_entries, .sample = sample,
            .features = rows->features->view.values, .count = entries));
    TRY(RUN(context, bins, add_absent_zeros, .sample = sample, .count = zero_keys));
    return propose(context, work, 0, sample);
}

/* Leaves the proposals at `host`. */
static risq_status propose_for_all(risq_context *context, cutter *work, char *host)
{
    const feature_rows *source = work->source;
    scope_mark mark = scope_open(context);
    char *memory;
    TRY(ZEROED_SCRATCH(context, memory, proposal_bytes(work)));
    work->proposed = proposals_at(work, memory);
    TRY(SCRATCH(context, work->drawn, work->size));
    TRY(RUN(context, bins, draw_bin_sample, .drawn = work->drawn, .rows = source->rows,
            .population = source->count, .count = work->size));
    TRY(source->frame->sparse ? propose_for_sparse(context, work)
                              : propose_for_dense(context, work));
    TRY(DOWNLOAD(context, host, memory, proposal_bytes(work)));
    work->proposed = proposals_at(work, host);
    scope_close(context, mark);
    return report_progress(context, "binning", work->features, work->features);
}

static void warn_of_collapses(risq_context *context, const cutter *work)
{
    for (int32_t feature = 0; feature < work->features; feature++)
        if (work->proposed.collapses[feature])
            warn(context,
                 "column \"%s\" has distinct values that are equal as float32, which trees cannot "
                 "tell apart. If the difference matters, subtract a constant from the column.",
                 work->source->frame->names[feature]);
}

static int32_t categories_of(const cutter *work, int32_t feature)
{
    return work->category_counts ? work->category_counts[feature] : 0;
}

/* Counts a feature's edges, and writes them unless `edges` is NULL. */
static int32_t list_edges(const cutter *work, int32_t feature, float *edges)
{
    const float *proposed = work->proposed.cuts + (int64_t)feature * work->value_bins;
    int32_t categories = categories_of(work, feature);
    int32_t count = 2;
    float last = -INFINITY;
    if (edges)
        edges[0] = edges[1] = last;
    for (int32_t i = 0; i < (categories ? categories - 1 : work->value_bins); i++) {
        float edge = categories ? (float)(i + 1) : proposed[i];
        if (edge > last) {
            if (edges)
                edges[count] = edge;
            last = edge;
            count++;
        }
    }
    return count;
}

static risq_status lay_out_edges(risq_context *context, const cutter *work, bin_cuts *cuts)
{
    bin_layout layout = {.features = work->features};
    int32_t *offsets;
    uint8_t *is_category;
    float *edges;
    TRY(HOST_SCRATCH(context, offsets, work->features + 1));
    TRY(HOST_SCRATCH(context, is_category, work->features));
    for (int32_t feature = 0; feature < work->features; feature++) {
        int32_t bins = list_edges(work, feature, NULL);
        offsets[feature + 1] = layout.total_bins += bins;
        layout.most_bins = MAX(layout.most_bins, bins);
        is_category[feature] = categories_of(work, feature) > 0;
        if (is_category[feature])
            layout.most_category_bins = MAX(layout.most_category_bins, bins);
    }
    TRY(HOST_SCRATCH(context, edges, layout.total_bins));
    for (int32_t feature = 0; feature < work->features; feature++)
        list_edges(work, feature, edges + offsets[feature]);
    *cuts = (bin_cuts){.layout = layout,
                       .host_offsets = offsets,
                       .host_edges = edges,
                       .host_is_category = layout.most_category_bins ? is_category : NULL};
    return upload_cuts(context, cuts);
}

risq_status choose_cuts(risq_context *context, const feature_rows *source,
                        const int32_t *category_counts, int max_bin, bin_cuts *cuts)
{
    cutter work = {.source = source,
                   .category_counts = category_counts,
                   .features = (int32_t)source->frame->width,
                   .size = (int32_t)MIN(source->count, SAMPLE_ROWS),
                   .value_bins = MAX(max_bin - 1, LEAST_VALUE_BINS)};
    char *host;
    TRY(HOST_SCRATCH(context, host, proposal_bytes(&work)));
    TRY(propose_for_all(context, &work, host));
    warn_of_collapses(context, &work);
    return lay_out_edges(context, &work, cuts);
}
