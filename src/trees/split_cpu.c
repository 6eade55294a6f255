/* Searching for splits on the CPU, one feature of one node at a time. */
#include "core/cpu.h"
#include "trees/ops.h"

enum { FEATURES_PER_PIECE = 4 };

/* The candidates of earlier channels wait in memory; the last channel, usually the only one,
 * finishes each in registers. */
static split_key search_feature(const search_splits_args *args, const open_node *node, int feature)
{
    const split_rules rules = args->rules;
    real_pair steps = coarse_steps(args->largest, args->front.parts, 1);
    int bins = feature_bins(&args->front.layout, feature);
    candidate earlier[MOST_BINS];
    pair_sum through[MOST_BINS];
    double parent_score = 0;
    split_key best = 0;
    for (int channel = 0, channels = args->front.channels; channel < channels; channel++) {
        histogram_source source = source_of(&args->front, node, channel, feature);
        pair_sum total = {0, 0};
        for (int bin = 0; bin < bins; bin++)
            through[bin] = total = add_pairs(total, take_bin(&source, bin));
        parent_score += leaf_score(&rules, to_real(total, steps));
        for (int bin = 0; bin + 1 < bins; bin++) {
            /* An empty bin ties with the one before it, and loses. */
            if (channels == 1 && bin > 0 && !memcmp(&through[bin], &through[bin - 1], sizeof total))
                continue;
            candidate splits = channel ? earlier[bin] : (candidate){0};
            add_to_candidate(&splits, &rules, steps, through[MISSING_BIN], through[bin], total);
            if (channel + 1 < channels)
                earlier[bin] = splits;
            else
                best = fold_max(best,
                                candidate_key(&splits, &rules, steps, parent_score, feature, bin));
        }
    }
    return best;
}

static void search_features(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const search_splits_args *args = opaque;
    int features = args->front.layout.features;
    for (int64_t item = begin; item < end; item++) {
        open_node *node = &args->front.open[item / features];
        fold_atomically(&node->best, search_feature(args, node, (int)(item % features)), fold_max);
    }
}

risq_status search_splits_cpu(const executor *on, const search_splits_args *args)
{
    parallel_for(on, (int64_t)args->front.sizes->open * args->front.layout.features,
                 FEATURES_PER_PIECE, search_features, args);
    return RISQ_OK;
}
