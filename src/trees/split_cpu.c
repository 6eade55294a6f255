/* Searching for splits on the CPU, one feature of one node at a time. */
#include "core/cpu.h"
#include "trees/ops.h"

enum { FEATURES_PER_PIECE = 4 };

static split_key search_feature(const search_splits_args *args, const open_node *node, int feature)
{
    const split_rules rules = args->rules;
    real_pair steps = coarse_steps(args->largest, args->front.parts, 1);
    int bins = feature_bins(&args->front.layout, feature);
    candidate candidates[MOST_BINS];
    pair_sum through[MOST_BINS];
    bool filled[MOST_BINS];
    memset(candidates, 0, (size_t)bins * sizeof *candidates);
    memset(filled, 0, (size_t)bins * sizeof *filled);
    double parent_score = 0;
    for (int channel = 0; channel < args->front.channels; channel++) {
        histogram_source source = source_of(&args->front, node, channel, feature);
        pair_sum total = {0, 0};
        for (int bin = 0; bin < bins; bin++) {
            pair_sum sum = take_bin(&source, bin);
            filled[bin] |= (sum.gradient | sum.hessian) != 0;
            through[bin] = total = add_pairs(total, sum);
        }
        parent_score += leaf_score(&rules, to_real(total, steps));
        /* A bin that is empty in every channel ties with the one before it, and loses. */
        bool is_last = channel + 1 == args->front.channels;
        for (int bin = 0; bin + 1 < bins; bin++)
            if (filled[bin] || !is_last)
                add_to_candidate(&candidates[bin], &rules, steps, through[MISSING_BIN],
                                 through[bin], total);
    }
    split_key best = 0;
    for (int bin = 0; bin + 1 < bins; bin++)
        if (filled[bin])
            best = fold_max(
                best, candidate_key(&candidates[bin], &rules, steps, parent_score, feature, bin));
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
