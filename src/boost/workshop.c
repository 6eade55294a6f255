#include "boost/workshop.h"

#include "bins/lean.h"
#include "boost/deriving.h"
#include "boost/tracking.h"

/* A split must gain more than this whatever gamma is, as in XGBoost. */
static const double LEAST_BOOSTED_GAIN = 1e-6;

/* The work that a card is given between two looks at the progress callback: a fraction of a second.
 * The unit is a cell counted at one level. */
static const double CELLS_PER_VISIT = 6e10;
static const double CELLS_TO_JUDGE = 1000; /* one row, perhaps with a sort */
enum { MOST_SHELVES = 25 };

/* In float32, as XGBoost counts them. */
static int32_t share_of_features(double share, int32_t features)
{
    return MAX((int32_t)((float)share * (float)features), 1);
}

static feature_sample sample_of(const risq_boost_options *options, int32_t features)
{
    feature_sample sample = {.seed = (uint64_t)options->random_state};
    sample.by_tree = share_of_features(options->colsample_bytree, features);
    sample.by_level = share_of_features(options->colsample_bylevel, sample.by_tree);
    sample.by_node = share_of_features(options->colsample_bynode, sample.by_level);
    return sample;
}

static risq_status create_grower(risq_context *context, const boosting *b, int32_t parts,
                                 workshop *shop)
{
    const risq_boost_options *options = b->options;
    grower_plan plan = {.layout = b->cuts.layout,
                        .page = b->training.page,
                        .pairs = shop->coarse,
                        .derive = derives_pairs(b) ? derive_run : NULL,
                        .derived_from = b,
                        .largest = b->state->largest,
                        .first_tree = &b->state->first_tree,
                        .rules = {.reg_lambda = options->reg_lambda,
                                  .reg_alpha = options->reg_alpha,
                                  .gamma = options->gamma,
                                  .min_child_weight = options->min_child_weight,
                                  .min_ranked_weight = options->min_child_weight,
                                  .max_delta_step = b->goal.max_delta_step,
                                  .least_gain = LEAST_BOOSTED_GAIN,
                                  .max_cat_to_onehot = (int32_t)options->max_cat_to_onehot,
                                  .max_cat_threshold = (int32_t)options->max_cat_threshold},
                        .sample = sample_of(options, b->cuts.layout.features),
                        .limits = b->limits,
                        .trees = b->goal.outputs,
                        .channels = 1,
                        .parts = parts,
                        .drops_rows = options->subsample < 1,
                        .max_depth = (int32_t)options->max_depth,
                        .max_leaves = (int32_t)options->max_leaves,
                        .is_best_first = options->grow_policy == RISQ_GROW_LOSSGUIDE,
                        .all_reduce = has_workers(context) ? sum_over_workers : NULL,
                        .all_rows = b->given.share.total};
    return grower_create(context, &plan, &shop->grower);
}

static int32_t count_shelves(const risq_context *context, const boosting *b, const grower *g)
{
    const grower_plan *plan = &g->plan;
    if (context->device == RISQ_HOST || !can_record(g))
        return 1;
    double cells =
        (double)plan->page.rows * plan->page.row_stride * plan->parts * g->front.max_depth;
    for (int64_t i = 0; i < b->set_count; i++)
        cells += (double)b->sets[i].judged.rows * CELLS_TO_JUDGE;
    double rounds = CELLS_PER_VISIT / (cells * plan->trees);
    return (int32_t)MAX(MIN(rounds, MOST_SHELVES), 1);
}

static risq_status fill_workshop(risq_context *context, const boosting *b, int32_t parts,
                                 workshop *shop)
{
    const risq_boost_options *options = b->options;
    const grower *g = &shop->grower;
    int64_t pairs = b->training.page.rows * b->goal.outputs;
    spill_rows_beyond(context, &b->training.page, 0);
    if (!derives_pairs(b)) {
        TRY(SCRATCH(context, shop->coarse, pairs * parts));
        TRY(SCRATCH(context, shop->pairs, pairs));
    }
    stop_spilling(context);
    TRY(create_grower(context, b, parts, shop));
    TRY(ZEROED_SCRATCH(context, shop->sums, g->most_nodes));
    TRY(ZEROED_SCRATCH(context, shop->values, g->most_nodes));
    TRY(SCRATCH(context, shop->covers, g->most_nodes));
    if (fits_quantiles(&b->goal))
        TRY(leaf_refit_create(context, g, &shop->refit));
    if (options->subsample < 1 && options->sampling_method == RISQ_SAMPLING_GRADIENT_BASED)
        TRY(ZEROED_SCRATCH(context, shop->grades, 1));
    shop->shelf_count = count_shelves(context, b, g);
    TRY(SCRATCH(context, shop->measures, measures_per_round(b) * (shop->shelf_count + 1)));
    return shelves_create(context, g, shop->shelf_count, 1, shop->values, shop->covers,
                          &shop->shelves);
}

/* Before the first round every row is in a leaf of value 0. */
risq_status equip_booster(risq_context *context, boosting *b, int32_t parts)
{
    if (b->shop)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    workshop *shop;
    TRY(HOST_SCRATCH(context, shop, 1));
    TRY(fill_workshop(context, b, parts, shop));
    scope_hand_to(context, mark, b);
    b->shop = shop;
    b->training.margins.leaves = b->training.leaves;
    b->training.margins.values = shop->values;
    return RISQ_OK;
}
