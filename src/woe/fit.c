/* Fitting weights of evidence: count goods and bads in fine bins on the device, for all features at
 * once, and merge the bins on the host. */
#include "metrics/targets.h"
#include "woe/merging.h"
#include "woe/woe.h"

enum { FINE_BINS = 256 };

static const double CELL_SECONDS = 1e-8;

const char *const monotone_choices[5] = {"none", "ascending", "descending", "auto", NULL};

static const risq_option woe_options[] = {WOE_OPTIONS(risq_woe_options)};

const risq_option_table woe_option_table = {sizeof(risq_woe_options), COUNT_OF(woe_options),
                                            woe_options};

void risq_woe_defaults(risq_woe_options *options, size_t size)
{
    risq_options_defaults(&woe_option_table, options, size);
}

double woe_fit_seconds(int64_t rows, int64_t width)
{
    return (double)rows * (double)width * CELL_SECONDS;
}

typedef struct fine_counts {
    const bin_cuts *cuts;
    outcome_counts *counts; /* on the host, placed by the cuts */
    double units;           /* in a weight of 1 */
    int64_t rows;
} fine_counts;

static risq_status count_fine_bins(risq_context *context, const training_set *set,
                                   const binned_rows *binned, fine_counts *fine)
{
    const bin_layout *layout = &binned->cuts.layout;
    int64_t rows = binned->page.rows;
    targets_view view = view_of_targets(set->labels, set->weights);
    double heaviest = 1;
    if (set->weights)
        TRY(check_values(context, &view, set->weights, &count_labels, &heaviest));
    view.weight_scale = fixed_scale(heaviest) * power_of_two(-bit_length((uint64_t)rows));
    *fine = (fine_counts){.cuts = &binned->cuts, .units = view.weight_scale, .rows = rows};
    TRY(HOST_SCRATCH(context, fine->counts, layout->total_bins));
    scope_mark mark = scope_open(context);
    uint64_t *outcomes, *buckets;
    TRY(SCRATCH(context, outcomes, rows));
    TRY(ZEROED_SCRATCH(context, buckets, 2 * (int64_t)layout->total_bins));
    TRY(RUN(context, woe, pack_outcomes, .targets = view, .rows = binned->rows,
            .outcomes = outcomes, .count = rows));
    TRY(RUN(context, woe, count_outcomes, .page = binned->page, .layout = *layout,
            .outcomes = outcomes, .buckets = buckets,
            .count = layout->features * ceiling_division(rows, OUTCOME_STRETCH)));
    TRY(DOWNLOAD(context, fine->counts, buckets, layout->total_bins));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status settle_rules(risq_context *context, const fine_counts *fine,
                                merging_rules *rules)
{
    outcome_counts all = {0};
    for (int32_t bin = 0; bin < fine->cuts->host_offsets[1]; bin++) {
        all.goods += fine->counts[bin].goods;
        all.bads += fine->counts[bin].bads;
    }
    if (!all.goods || !all.bads)
        return FAIL(context, RISQ_INVALID,
                    "the labels hold only one class, and weights of evidence need both goods and "
                    "bads");
    double row = MIN(fine->units, (double)(all.goods + all.bads) / (double)fine->rows);
    rules->all = all;
    rules->added_share = rules->options->smoothing * row / (double)MIN(all.goods, all.bads);
    return RISQ_OK;
}

/* Appends a feature to those that `bins` has. */
static void merge_feature(const merging_rules *rules, const fine_counts *fine, int32_t feature,
                          woe_bins *bins)
{
    const bin_cuts *cuts = fine->cuts;
    const outcome_counts *counts = fine->counts + cuts->host_offsets[feature];
    int fine_count = cuts->host_offsets[feature + 1] - cuts->host_offsets[feature];
    bool is_text = cuts->host_is_category && cuts->host_is_category[feature];
    int32_t coarse[MOST_BINS] = {-1}; /* so that MISSING_BIN stays first */
    int count = 1 + (is_text ? merge_categories : merge_numbers)(rules, counts + 1, fine_count - 1,
                                                                 coarse + 1);
    outcome_counts merged[FINE_BINS] = {0};
    int32_t slot = bins->first_slots[feature], first = bins->first_bins[feature];
    for (int i = 0; i < fine_count; i++) {
        merged[coarse[i] + 1].goods += counts[i].goods;
        merged[coarse[i] + 1].bads += counts[i].bads;
        if (is_text || i == 0 || coarse[i] != coarse[i - 1]) {
            bins->edges[slot] = bin_edge(cuts, feature, i);
            bins->slot_bins[slot++] = coarse[i] + 1;
        }
    }
    for (int i = 0; i < count; i++) {
        bins->goods[first + i] = (double)merged[i].goods / fine->units;
        bins->bads[first + i] = (double)merged[i].bads / fine->units;
        bins->evidence[first + i] = weight_of_evidence(rules, merged[i]);
    }
    bins->first_slots[feature + 1] = slot;
    bins->first_bins[feature + 1] = first + count;
}

risq_status fit_woe(risq_context *context, const risq_woe_options *options, const training_set *set,
                    binned_rows *binned, const woe_bins **bins)
{
    selection weighted = {0};
    fine_counts fine;
    merging_rules rules = {.options = options};
    woe_bins *made;
    if (set->weights)
        TRY(select_weighted(context, set->weights, &weighted));
    const int32_t *rows = weighted.count < set->features->rows ? weighted.rows : NULL;
    TRY(bin_training_set(context, set, rows, weighted.count, FINE_BINS, binned));
    TRY(count_fine_bins(context, set, binned, &fine));
    TRY(settle_rules(context, &fine, &rules));
    const bin_layout *layout = &binned->cuts.layout;
    TRY(woe_create(context, layout->features, layout->total_bins,
                   MIN(layout->features * (options->max_bins + 1), layout->total_bins), &made));
    for (int32_t feature = 0; feature < made->width; feature++)
        merge_feature(&rules, &fine, feature, made);
    woe_seal(made);
    *bins = made;
    return RISQ_OK;
}

risq_status information_values(risq_context *context, const training_set *set, double *values)
{
    scope_mark mark = scope_open(context);
    risq_woe_options options;
    binned_rows binned;
    const woe_bins *bins;
    risq_woe_defaults(&options, sizeof options);
    TRY(fit_woe(context, &options, set, &binned, &bins));
    for (int32_t feature = 0; feature < bins->width; feature++)
        values[feature] = feature_information(bins, feature);
    scope_close(context, mark);
    return RISQ_OK;
}
