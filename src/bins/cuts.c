/* Choosing cuts: sort a sample of each feature, and cut between its distinct values if they fit,
 * else at quantiles that lie closer together toward both tails, where rare outcomes are. Where
 * ties make quantiles coincide, the bins that they leave are spread over the distinct values. */
#include <stdlib.h>

#include "bins/bins.h"
#include "bins/ops.h"
#include "primitives/primitives.h"

enum {
    SAMPLE_ROWS = 1 << 17,    /* puts five rows in the outermost of 256 bins */
    SORTED_AT_ONCE = 1 << 23, /* keys; bounds the memory for any number of features */
    LEAST_VALUE_BINS = 2
};

typedef struct cutter {
    const feature_rows *source;
    const int32_t *category_counts;
    int32_t *drawn;
    int32_t size; /* of the sample */
    int32_t value_bins;
    float *proposals;
    float *reserves;
    int32_t *collapses;
} cutter;

static risq_status propose_for_features(risq_context *context, const cutter *work, int64_t first,
                                        int32_t features)
{
    scope_mark mark = scope_open(context);
    int64_t items = (int64_t)features * work->size;
    sorted_sample sample = {
        .views = work->source->views + first, .features = features, .size = work->size};
    selection distinct;
    TRY(SCRATCH(context, sample.keys, items));
    TRY(SCRATCH(context, sample.rows, items));
    TRY(RUN(context, bins, read_bin_sample, .sample = sample, .drawn = work->drawn,
            .count = items));
    TRY(sort_pairs(context, sample.keys, sample.rows, items, 32 + bit_length(features - 1)));
    TRY(SCRATCH(context, sample.ranks, items + 1));
    TRY(RUN(context, bins, flag_distinct_values, .sample = sample,
            .collapses = work->collapses + first, .count = items));
    TRY(select_rows(context, sample.ranks, items, &distinct));
    sample.firsts = distinct.rows;
    TRY(RUN(context, bins, propose_cuts, .sample = sample,
            .cuts = work->proposals + first * work->value_bins,
            .reserves = work->reserves + first * work->value_bins, .value_bins = work->value_bins,
            .has_unseen_rows = work->size < work->source->count,
            .count = (int64_t)features * work->value_bins));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status warn_of_collapses(risq_context *context, const cutter *work)
{
    const risq_frame *frame = work->source->frame;
    int32_t *collapses;
    TRY(HOST_SCRATCH(context, collapses, frame->width));
    TRY(DOWNLOAD(context, collapses, work->collapses, frame->width));
    for (int64_t feature = 0; feature < frame->width; feature++)
        if (collapses[feature])
            warn(context,
                 "column \"%s\" has distinct values that are equal as float32, which trees cannot "
                 "tell apart. If the difference matters, subtract a constant from the column.",
                 frame->names[feature]);
    return RISQ_OK;
}

static int compare_edges(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Writes one feature's edges and counts them: its distinct proposals, and in the room that is left
 * an even choice of its other reserves. Overwrites the reserves. */
static int32_t choose_edges(const float *proposals, float *reserves, int32_t value_bins,
                            float *edges)
{
    int32_t count = 0;
    edges[count++] = -INFINITY;
    edges[count++] = -INFINITY;
    for (int32_t i = 0; i < value_bins; i++)
        if (proposals[i] > edges[count - 1])
            edges[count++] = proposals[i];
    int32_t room = value_bins + 1 - count;
    if (room == 0)
        return count;
    int32_t unused = 0;
    for (int32_t i = 0; i < value_bins; i++)
        if (!is_nan(reserves[i]) &&
            !bsearch(&reserves[i], edges, (size_t)count, sizeof *edges, compare_edges))
            reserves[unused++] = reserves[i];
    for (int32_t i = 0, added = MIN(room, unused); i < added; i++)
        edges[count++] = reserves[(2 * i + 1) * unused / (2 * added)];
    qsort(edges, (size_t)count, sizeof *edges, compare_edges);
    return count;
}

static int32_t category_edges(int32_t categories, float *edges)
{
    for (int32_t bin = 0; bin <= categories; bin++)
        edges[bin] = bin < 2 ? -INFINITY : (float)(bin - 1);
    return categories + 1;
}

static int32_t categories_of(const cutter *work, int64_t feature)
{
    return work->category_counts ? work->category_counts[feature] : 0;
}

static risq_status lay_out_edges(risq_context *context, const cutter *work, bin_cuts *cuts)
{
    int64_t features = work->source->frame->width;
    float *proposals;
    float *reserves;
    float *edges;
    int32_t *offsets;
    TRY(HOST_SCRATCH(context, proposals, features * work->value_bins));
    TRY(HOST_SCRATCH(context, reserves, features * work->value_bins));
    uint8_t *is_category;
    int64_t room = 0;
    for (int64_t feature = 0; feature < features; feature++)
        room += MAX(categories_of(work, feature), work->value_bins) + 1;
    TRY(HOST_SCRATCH(context, edges, room));
    TRY(HOST_SCRATCH(context, is_category, features));
    TRY(HOST_SCRATCH(context, offsets, features + 1));
    TRY(DOWNLOAD(context, proposals, work->proposals, features * work->value_bins));
    TRY(DOWNLOAD(context, reserves, work->reserves, features * work->value_bins));
    bin_layout layout = {.features = (int32_t)features};
    for (int64_t feature = 0; feature < features; feature++) {
        int64_t first = feature * work->value_bins;
        float *next = edges + layout.total_bins;
        is_category[feature] = categories_of(work, feature) > 0;
        int32_t bins = is_category[feature] ? category_edges(categories_of(work, feature), next)
                                            : choose_edges(proposals + first, reserves + first,
                                                           work->value_bins, next);
        layout.total_bins += bins;
        offsets[feature + 1] = layout.total_bins;
        layout.most_bins = MAX(layout.most_bins, bins);
        if (is_category[feature])
            layout.most_category_bins = MAX(layout.most_category_bins, bins);
    }
    *cuts = (bin_cuts){.layout = layout,
                       .host_offsets = offsets,
                       .host_edges = edges,
                       .host_is_category = layout.most_category_bins ? is_category : NULL};
    return upload_cuts(context, cuts);
}

risq_status choose_cuts(risq_context *context, const feature_rows *source,
                        const int32_t *category_counts, int max_bin, bin_cuts *cuts)
{
    int64_t features = source->frame->width;
    cutter work = {.source = source,
                   .category_counts = category_counts,
                   .size = (int32_t)MIN(source->count, SAMPLE_ROWS),
                   .value_bins = MAX(max_bin - 1, LEAST_VALUE_BINS)};
    TRY(SCRATCH(context, work.drawn, work.size));
    TRY(SCRATCH(context, work.proposals, features * work.value_bins));
    TRY(SCRATCH(context, work.reserves, features * work.value_bins));
    TRY(ZEROED_SCRATCH(context, work.collapses, features));
    TRY(RUN(context, bins, draw_bin_sample, .drawn = work.drawn, .rows = source->rows,
            .population = source->count, .count = work.size));
    int64_t batch = SORTED_AT_ONCE / work.size;
    for (int64_t first = 0; first < features; first += batch) {
        TRY(report_progress(context, "binning", first, features));
        TRY(propose_for_features(context, &work, first, (int32_t)MIN(batch, features - first)));
    }
    TRY(report_progress(context, "binning", features, features));
    TRY(warn_of_collapses(context, &work));
    return lay_out_edges(context, &work, cuts);
}
