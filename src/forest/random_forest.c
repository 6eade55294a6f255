/* The random forest's loop: draw the bags of a batch of trees, grow them side by side, collect
 * them. All that is random goes by a tree's number in the forest, so batches leave no trace. */
#include "forest/random_forest.h"

#include "bins/lean.h"
#include "core/workers.h"
#include "forest/lesson.h"
#include "forest/ops.h"
#include "forest/prune.h"
#include "forest/sizes.h"
#include "trees/constraints.h"
#include "trees/grow.h"
#include "trees/shelves.h"

/* For the trees that grow at a time. More trees give a card fuller launches; on the CPU they only
 * push each other out of the cache. */
static const int64_t CARD_BYTES = INT64_C(4) << 30;
static const int64_t HOST_BYTES = INT64_C(1) << 28;
enum { HOST_TREES = 4 };

/* Where gradients are rounded, a gain below this, in the grid's units, is taken for that alone. */
static const double ROUNDING_GAIN = 0x1p-22;

typedef struct forester {
    const risq_forest_options *options;
    lesson taught;
    pair_recipe recipe;
    real_pair steps;
    binned_rows binned;
    grower grower;
    shelves shelf;
    ensemble *model;
    /* On the device, for the batch. */
    int64_t *first_tree;
    int32_t *counts; /* NULL without bags */
    coarse_pair *pairs;
    float *values;
    double *covers;
} forester;

static bool uses_deviance(const risq_forest_options *options)
{
    return options->criterion == RISQ_CRITERION_ENTROPY ||
           options->criterion == RISQ_CRITERION_LOG_LOSS ||
           options->criterion == RISQ_CRITERION_POISSON;
}

/* Without bags, the members' total; and classes are balanced so as to keep a bag's. */
static double tree_weight(const forester *f)
{
    const bagging *bags = &f->taught.bags;
    return bags->draws ? (double)bags->draws : bags->members.total;
}

/* The grower's gain for removing 1 of scikit-learn's impurity from a whole tree. */
static double gain_per_impurity(const forester *f)
{
    if (uses_deviance(f->options))
        return 2 * tree_weight(f) * (f->taught.classes ? LOG2_HIGH + LOG2_LOW : 1);
    return tree_weight(f) / (f->taught.classes == 2 ? 2 : 1);
}

/* A count that the heaviest member passes in about one bag of 10^9, and is then cut to. */
static double most_weight_in_a_tree(const lesson *taught)
{
    const bagging *bags = &taught->bags;
    if (!bags->draws)
        return bags->members.heaviest;
    if (taught->balances_bags)
        return (double)bags->draws;
    double expected = (double)bags->draws * (bags->members.heaviest / bags->members.total);
    return MIN(floor(expected + 6 * sqrt(expected) + 8), (double)bags->draws);
}

/* Chooses the grids, and writes what the grower derives them from. */
static void choose_recipe(forester *f, bool has_tally, uint64_t *largest)
{
    const lesson *taught = &f->taught;
    double heaviest = most_weight_in_a_tree(taught);
    bool is_whole = taught->bags.draws ? !taught->balances_bags
                                       : !taught->bags.members.weights && heaviest == 1;
    pair_recipe *recipe = &f->recipe;
    *recipe = (pair_recipe){
        .labels = taught->labels,
        .members = taught->bags.members,
        .classes = taught->classes,
        .channels =
            taught->classes == 2 && !uses_deviance(f->options) ? 1 : MAX(taught->classes, 1),
        .parts = taught->classes && is_whole && heaviest < (double)part_unit(1) ? 1 : MOST_PARTS,
        .has_tally = has_tally,
        .centre = f->model->intercepts[0],
        .label_scale = 1};
    recipe->weight_scale = grid_step(bits_of(heaviest), recipe->parts * PART_BITS, -1);
    double label_range = 1;
    if (!taught->classes) {
        double widest = MAX(taught->highest - recipe->centre, recipe->centre - taught->lowest);
        label_range = grid_step(bits_of(MAX(widest, FLT_MIN)), 0, 1);
        recipe->label_scale = (1 << LABEL_BITS) / label_range;
    }
    /* A hessian has room for one more bit than a gradient, which is left unused. */
    largest[LARGEST_HESSIAN] = bits_of(2 * heaviest);
    largest[LARGEST_GRADIENT] = bits_of(heaviest * label_range);
    f->steps = coarse_steps(largest, recipe->parts, 1);
}

static risq_status read_row_limits(risq_context *context, const forester *f, split_rules *rules)
{
    static const size_rule split_rule = {"min_samples_split", 2, 1, true, NULL};
    static const size_rule leaf_rule = {"min_samples_leaf", 1, 1, true, NULL};
    double members = (double)f->taught.bags.members.all_count;
    int64_t split = split_rule.least;
    int64_t leaf = leaf_rule.least;
    if (f->options->min_samples_split)
        TRY(read_size(context, &split_rule, f->options->min_samples_split, members, &split));
    if (f->options->min_samples_leaf)
        TRY(read_size(context, &leaf_rule, f->options->min_samples_leaf, members, &leaf));
    rules->min_child_rows = (int32_t)MIN(leaf, INT32_MAX);
    rules->min_split_rows = (int32_t)MIN(MAX(split, 2 * leaf), INT32_MAX);
    return RISQ_OK;
}

static void set_gain_limits(const forester *f, split_rules *rules)
{
    const risq_forest_options *options = f->options;
    rules->criterion = uses_deviance(options) ? CRITERION_DEVIANCE : CRITERION_SECOND_ORDER;
    rules->needs_gradients = options->criterion == RISQ_CRITERION_POISSON;
    /* Every channel has the rows' weights, and the grower adds them up. */
    rules->min_child_weight =
        options->min_weight_fraction_leaf * tree_weight(f) * f->recipe.channels;
    rules->gamma = options->min_impurity_decrease * gain_per_impurity(f);
    bool is_exact = f->taught.classes || (f->recipe.weight_scale >= 1 << LABEL_BITS &&
                                          (f->taught.bags.draws || !f->recipe.members.weights));
    if (!is_exact && !uses_deviance(options))
        rules->least_gain =
            ROUNDING_GAIN * f->steps.gradient * f->steps.gradient / f->steps.hessian;
}

static risq_status read_feature_rules(risq_context *context, const forester *f,
                                      const training_set *set, grower_plan *plan)
{
    const risq_forest_options *options = f->options;
    int64_t width = set->features->width;
    const char *usual = f->taught.classes ? "sqrt" : "1.0";
    int32_t tried;
    TRY(read_feature_count(context, options->max_features ? options->max_features : usual, width,
                           &tried));
    plan->sample = (feature_sample){.by_node = tried < width ? tried : 0,
                                    .looks_further = true,
                                    .seed = (uint64_t)options->random_state};
    if (!options->monotonic_cst)
        return RISQ_OK;
    if (f->taught.classes > 2)
        return FAIL(
            context, RISQ_INVALID,
            "monotonic_cst needs a regressor or two classes, and there are %d. Leave it out.",
            f->taught.classes);
    return locate(context, parse_monotone(context, options->monotonic_cst, set, &plan->limits),
                  "monotonic_cst");
}

static risq_status plan_growth(risq_context *context, forester *f, const training_set *set,
                               grower_plan *plan)
{
    const risq_forest_options *options = f->options;
    const population *members = &f->taught.bags.members;
    if (options->max_leaf_nodes == 1)
        return FAIL(context, RISQ_INVALID, "max_leaf_nodes must be at least 2, not 1");
    *plan = (grower_plan){.rules = {.max_cat_to_onehot = 4, .shares_ties = true},
                          .drops_rows = f->taught.bags.draws > 0,
                          .keeps_sums = true,
                          .max_depth = (int32_t)options->max_depth,
                          .max_leaves = (int32_t)options->max_leaf_nodes,
                          .is_best_first = options->max_leaf_nodes > 0,
                          .all_reduce = has_workers(context) ? sum_over_workers : NULL,
                          .all_rows = members->all_count};
    TRY(read_row_limits(context, f, &plan->rules));
    TRY(read_feature_rules(context, f, set, plan));
    uint64_t largest[REDUCTION_LANES] = {0};
    plan->has_tally = plan->rules.min_child_rows > 1;
    choose_recipe(f, plan->has_tally, largest);
    set_gain_limits(f, &plan->rules);
    plan->channels = f->recipe.channels + plan->has_tally;
    plan->parts = f->recipe.parts;
    TRY(UPLOAD(context, plan->largest, largest, REDUCTION_LANES));
    TRY(IN_STAGE(context, "binning",
                 bin_training_set(context, set, members->rows, members->count,
                                  (int)options->max_bin, &f->binned)));
    plan->layout = f->binned.cuts.layout;
    plan->page = f->binned.page;
    return RISQ_OK;
}

static int64_t batch_bytes(const risq_context *context, const forester *f, const grower_plan *plan)
{
    int64_t rows = plan->page.rows;
    int64_t leaves = plan->max_depth ? MIN(INT64_C(1) << MIN(plan->max_depth, 31), plan->all_rows)
                                     : plan->all_rows;
    int64_t row_bytes = (plan->channels * plan->parts + 1) * (int64_t)sizeof(coarse_pair);
    /* Here, and about as much again on the shelf. */
    int64_t node_bytes =
        2 * (int64_t)(f->model->shape.leaf_size * sizeof(float) + 2 * sizeof(double));
    return MIN(grower_bytes(context, plan), INT64_MAX / 2) +
           plan->trees * (rows * row_bytes + 2 * leaves * node_bytes);
}

/* As many as fit, and then as few as need no more batches. */
static risq_status choose_batch(risq_context *context, const forester *f, int64_t wanted,
                                grower_plan *plan)
{
    bool is_host = context->device == RISQ_HOST;
    int64_t room;
    TRY(memory_room(context, &room));
    room = is_host ? HOST_BYTES : MIN(room / 2, CARD_BYTES);
    plan->trees = (int32_t)MIN(wanted, is_host ? HOST_TREES : MOST_TREES);
    while (plan->trees > 1 && batch_bytes(context, f, plan) > room)
        plan->trees = plan->trees * 7 / 8;
    uint64_t batches = (uint64_t)ceiling_division(wanted, plan->trees);
    TRY(most_on_host(context, &batches, 1));
    plan->trees = (int32_t)ceiling_division(wanted, (int64_t)batches);
    return RISQ_OK;
}

static risq_status allocate_batch(risq_context *context, forester *f, grower_plan *plan)
{
    int64_t places = plan->trees * plan->page.rows;
    int32_t leaf_size = f->model->shape.leaf_size;
    TRY(SCRATCH(context, f->first_tree, 1));
    spill_rows_beyond(context, &plan->page, 0);
    if (f->taught.bags.draws)
        TRY(SCRATCH(context, f->counts, places));
    TRY(SCRATCH(context, f->pairs, places * plan->channels * plan->parts));
    stop_spilling(context);
    plan->first_tree = f->first_tree;
    plan->pairs = f->pairs;
    TRY(grower_create(context, plan, &f->grower));
    TRY(SCRATCH(context, f->values, (int64_t)f->grower.most_nodes * leaf_size));
    TRY(SCRATCH(context, f->covers, f->grower.most_nodes));
    return shelves_create(context, &f->grower, 1, leaf_size, f->values, f->covers, &f->shelf);
}

static risq_status write_pairs(risq_context *context, const forester *f, int64_t first_tree)
{
    const lesson *taught = &f->taught;
    int32_t trees = f->grower.plan.trees;
    double *class_weights = NULL;
    if (f->counts)
        TRY(count_draws(context, &taught->bags, first_tree, trees, f->counts));
    if (taught->balances_bags) {
        TRY(SCRATCH(context, class_weights, (int64_t)trees * taught->classes));
        TRY(balance_weights(context, taught, &taught->bags.members, f->counts, trees,
                            class_weights));
    }
    return RUN(context, forest, write_forest_pairs, .recipe = f->recipe, .counts = f->counts,
               .class_weights = class_weights, .pairs = f->pairs, .trees = trees,
               .count = taught->bags.members.count);
}

/* Grows a whole batch, and keeps its first `kept` trees. */
static risq_status grow_batch(risq_context *context, const forester *f, int32_t kept)
{
    const grower *g = &f->grower;
    int64_t first_tree = f->model->tree_count;
    scope_mark mark = scope_open(context);
    TRY(upload_into(context, f->first_tree, &first_tree, sizeof first_tree));
    TRY(write_pairs(context, f, first_tree));
    TRY(grow_trees(context, g));
    TRY(RUN(context, forest, value_forest_leaves, .front = g->front, .steps = f->steps,
            .leaf_size = f->model->shape.leaf_size, .values = f->values, .covers = f->covers,
            .count = g->most_nodes));
    TRY(shelve_trees(context, &f->shelf));
    TRY(collect_trees(context, &f->shelf, 1, kept, &f->binned.cuts, f->model));
    for (int64_t tree = first_tree; f->options->ccp_alpha > 0 && tree < first_tree + kept; tree++)
        TRY(prune_tree(context, &f->model->trees[tree], f->model->shape.leaf_size,
                       f->options->ccp_alpha * gain_per_impurity(f)));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status grow_batches(risq_context *context, forester *f, const training_set *set,
                                int32_t side_by_side)
{
    int64_t wanted = f->options->n_estimators;
    grower_plan plan;
    TRY(plan_growth(context, f, set, &plan));
    plan.trees = side_by_side;
    if (!side_by_side)
        TRY(choose_batch(context, f, wanted - f->model->tree_count, &plan));
    TRY(allocate_batch(context, f, &plan));
    while (f->model->tree_count < wanted) {
        TRY(report_progress(context, "growing trees", f->model->tree_count, wanted));
        TRY(grow_batch(context, f, (int32_t)MIN(plan.trees, wanted - f->model->tree_count)));
    }
    return report_progress(context, "growing trees", wanted, wanted);
}

ensemble_shape random_forest_shape(int32_t classes)
{
    int32_t outputs = classes > 2 ? classes : 1;
    return (ensemble_shape){.link = classes ? LINK_SHARES : LINK_IDENTITY,
                            .outputs = outputs,
                            .leaf_size = outputs,
                            .is_averaged = true};
}

/* Leaves are float32, so they count from the point of the labels' range that is nearest to 0: a
 * target near 10^9 keeps its decimals, and an outlier does not blur the small labels. */
static risq_status start_forest(risq_context *context, forester *f, const ensemble *earlier)
{
    if (earlier)
        return ensemble_share(context, earlier, 0, earlier->tree_count, &f->model);
    const lesson *taught = &f->taught;
    ensemble_shape shape = random_forest_shape(taught->classes);
    double *intercepts;
    TRY(HOST_SCRATCH(context, intercepts, shape.outputs));
    if (!taught->classes && !uses_deviance(f->options))
        intercepts[0] = MIN(MAX(0, taught->lowest), taught->highest);
    return ensemble_create(context, shape, intercepts, &f->model);
}

risq_status grow_random_forest(risq_context *context, const risq_forest_options *options,
                               const training_set *set, const ensemble *earlier,
                               int32_t side_by_side, ensemble **fitted)
{
    forester f = {.options = options};
    TRY(read_lesson(context, options, set->labels, set->weights, &f.taught));
    TRY(start_forest(context, &f, earlier));
    scope_mark mark = scope_open(context);
    if (f.model->tree_count < options->n_estimators)
        TRY(IN_STAGE(context, "growing trees", grow_batches(context, &f, set, side_by_side)));
    scope_close(context, mark);
    *fitted = f.model;
    return ensemble_seal(context, f.model, set->features->width);
}
