/* The screen for leaks: bin the features as trees do, count each bin's rows by half and class, and
 * weigh the counts on the host. */
#include "metrics/targets.h"
#include "model/model.h"
#include "review/evidence.h"
#include "review/table.h"
#include "risq/review.h"

enum { SCREEN_BINS = 64 };

static const double SECONDS_A_CELL = 1e-8;

typedef struct screening {
    risq_context *context;
    bool is_classifier;
    const feature_schema *schema;
    training_set set;
    binned_rows binned;
    bin_counts *counts; /* on the host, placed as the bins are */
} screening;

static risq_status bin_examples(screening *s, const risq_examples *given)
{
    risq_context *context = s->context;
    selection weighted = {.count = given->features->rows};
    targets checked = {given->labels, given->weights, .binary = s->is_classifier};
    TRY(prepare_targets(context, &checked, weighted.count, &(targets_view){0}));
    if (checked.weights)
        TRY(select_weighted(context, checked.weights, &weighted));
    s->set = (training_set){.features = given->features, .labels = checked.labels};
    TRY(schema_learn(context, NULL, checked.weights, &s->set.features, &s->schema));
    s->set.category_counts = s->schema->category_counts;
    return bin_training_set(context, &s->set, weighted.rows, weighted.count, SCREEN_BINS,
                            &s->binned);
}

/* The least key above the median, or the median itself if none is. */
static risq_status find_upper_half(risq_context *context, const uint64_t *keys, int64_t rows,
                                   uint64_t *least)
{
    uint64_t *sorted, median, greatest;
    int32_t *order;
    TRY(SCRATCH(context, sorted, rows));
    TRY(ZEROED_SCRATCH(context, order, rows));
    TRY(copy_memory(context, sorted, keys, rows * (int64_t)sizeof *keys));
    TRY(sort_pairs(context, sorted, order, rows, 64));
    TRY(DOWNLOAD(context, &median, sorted + (rows - 1) / 2, 1));
    TRY(DOWNLOAD(context, &greatest, sorted + rows - 1, 1));
    *least = median + (median < greatest);
    return RISQ_OK;
}

static risq_status count_bins(screening *s)
{
    risq_context *context = s->context;
    const bin_layout *layout = &s->binned.cuts.layout;
    int64_t rows = s->binned.page.rows;
    uint64_t *keys, *buckets, least_of_class_one = ordered_bits(1);
    uint8_t *quarters;
    TRY(SCRATCH(context, keys, rows));
    TRY(RUN(context, review, key_screened_labels, .labels = s->set.labels->view,
            .rows = s->binned.rows, .keys = keys, .count = rows));
    if (!s->is_classifier)
        TRY(find_upper_half(context, keys, rows, &least_of_class_one));
    TRY(SCRATCH(context, quarters, rows));
    TRY(RUN(context, review, assign_quarters, .keys = keys,
            .least_of_class_one = least_of_class_one, .quarters = quarters, .count = rows));
    TRY(ZEROED_SCRATCH(context, buckets, (int64_t)layout->total_bins * QUARTERS));
    TRY(RUN(context, review, tally_quarters, .page = s->binned.page, .offsets = layout->offsets,
            .quarters = quarters, .buckets = buckets, .count = rows * layout->features));
    TRY(HOST_SCRATCH(context, s->counts, layout->total_bins));
    return DOWNLOAD(context, s->counts, buckets, layout->total_bins);
}

static risq_status tabulate(const screening *s, risq_frame **table)
{
    static const char *const names[] = {"auc",          "missing_share", "missing_auc",
                                        "missing_rate", "present_rate",  "decided_share",
                                        "decided_label"};
    risq_context *context = s->context;
    const int32_t *offsets = s->binned.cuts.host_offsets;
    int64_t width = s->schema->width;
    double *figures[COUNT_OF(names)];
    const char **categories, **findings;
    TRY(use_device(context, RISQ_HOST));
    TRY(HOST_SCRATCH(context, categories, width));
    TRY(HOST_SCRATCH(context, findings, width));
    TRY(frame_create(context, width, RISQ_HOST, table));
    TRY(add_texts(context, *table, "feature", s->schema->names));
    TRY(add_figures(context, *table, names, COUNT_OF(names), figures));
    for (int64_t i = 0; i < width; i++) {
        const char **texts = s->schema->categories[i].texts;
        evidence found = weigh_evidence(s->counts + offsets[i], offsets[i + 1] - offsets[i], !texts,
                                        s->is_classifier);
        const double values[COUNT_OF(names)] = {
            found.auc,          found.missing_share, found.missing_auc,  found.missing_rate,
            found.present_rate, found.decided_share, found.decided_label};
        for (int figure = 0; figure < COUNT_OF(names); figure++)
            figures[figure][i] = values[figure];
        if (texts && found.telling_bin != MISSING_BIN)
            categories[i] = texts[found.telling_bin - 1];
        findings[i] = found.finding;
    }
    TRY(add_texts(context, *table, "category", categories));
    return add_texts(context, *table, "finding", findings);
}

static risq_status find_leaks(risq_context *context, const risq_examples *examples,
                              bool is_classifier, risq_frame **screen)
{
    screening s = {context, .is_classifier = is_classifier};
    risq_examples given;
    risq_frame *made;
    TRY(read_examples(context, examples, &given));
    const risq_frame *features = given.features;
    const risq_column *labels = given.labels;
    REQUIRE(context, labels);
    REQUIRE(context, screen);
    if (given.base_margin)
        return FAIL(context, RISQ_INVALID, "the screen for leaks takes no base_margin");
    if (features->rows == 0)
        return FAIL(context, RISQ_INVALID, "there are no rows to screen for leaks");
    TRY(choose_device(context, features->device,
                      SECONDS_A_CELL * (double)features->rows * (double)features->width));
    TRY(bin_examples(&s, &given));
    TRY(count_bins(&s));
    TRY(tabulate(&s, &made));
    return hand_over(context, made, screen);
}

risq_status risq_review_leaks(risq_context *context, const risq_examples *examples,
                              bool is_classifier, risq_frame **screen)
{
    return PUBLIC_CALL(context, find_leaks(context, examples, is_classifier, screen));
}
