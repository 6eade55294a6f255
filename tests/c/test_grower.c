/* The grower against a search of every split of every node, straight from the rows. */
#include "growing.h"

#include <stdlib.h>

/* A node as the search sees it. */
typedef struct subset {
    int tree;
    int depth;
    int32_t *rows;
    int64_t count;
    value_range range;
    uint64_t path; /* its ancestors' features, as bits */
} subset;

typedef struct division {
    int feature;
    bool goes_right[MOST_BINS];
} division;

typedef struct side_sums {
    double gradient[2];
    double hessian[2];
} side_sums;

static int side_of(const problem *p, const division *split, int32_t row)
{
    return split->goes_right[p->cells[(int64_t)row * p->features + split->feature]];
}

static side_sums sum_sides(const problem *p, subset node, const division *split, int channel)
{
    const coarse_pair *pairs =
        p->pairs + (node.tree * p->plan.channels + channel) * p->rows * p->plan.parts;
    side_sums sums = {0};
    for (int64_t i = 0; i < node.count; i++) {
        int side = side_of(p, split, node.rows[i]);
        for (int part = 0; part < p->plan.parts; part++) {
            coarse_pair pair = pairs[part * p->rows + node.rows[i]];
            double unit = (1 + p->has_twin) * (part ? 0x1p15 : 1);
            sums.gradient[side] += unit * (int16_t)(pair >> 16);
            sums.hessian[side] += unit * (uint16_t)pair;
        }
    }
    return sums;
}

static double weight_in(const split_rules *rules, value_range range, double gradient,
                        double hessian)
{
    double size = fmax(fabs(gradient) - rules->reg_alpha, 0) / (hessian + rules->reg_lambda);
    size = rules->max_delta_step ? fmin(size, rules->max_delta_step) : size;
    return fmax(fmin(copysign(size, -gradient), range.most), range.least);
}

static double score(const split_rules *rules, value_range range, double gradient, double hessian)
{
    if (rules->criterion == CRITERION_DEVIANCE)
        return gradient ? -2 * gradient * log(-gradient / hessian) : 0;
    double weight = weight_in(rules, range, gradient, hessian);
    return -2 * (gradient * weight + (hessian + rules->reg_lambda) * weight * weight / 2 +
                 rules->reg_alpha * fabs(weight));
}

/* 0 for a split that is not allowed. */
static double gain_of(const problem *p, subset node, const division *split)
{
    const split_rules *rules = &p->plan.rules;
    double gain = 0;
    double hessians[2] = {0};
    for (int channel = 0; channel < p->plan.channels - p->plan.has_tally; channel++) {
        side_sums sums = sum_sides(p, node, split, channel);
        double weights[2];
        gain -= score(rules, node.range, sums.gradient[0] + sums.gradient[1],
                      sums.hessian[0] + sums.hessian[1]);
        for (int side = 0; side < 2; side++) {
            gain += score(rules, node.range, sums.gradient[side], sums.hessian[side]);
            weights[side] = weight_in(rules, node.range, sums.gradient[side], sums.hessian[side]);
            hessians[side] += sums.hessian[side];
        }
        if ((weights[1] - weights[0]) * p->directions[split->feature] < 0)
            return 0;
    }
    if (p->plan.has_tally) {
        side_sums rows = sum_sides(p, node, split, p->plan.channels - 1);
        if (fmin(rows.hessian[0], rows.hessian[1]) < rules->min_child_rows ||
            rows.hessian[0] + rows.hessian[1] < rules->min_split_rows)
            return 0;
    }
    bool allowed = fmin(hessians[0], hessians[1]) >= fmax(rules->min_child_weight, 1);
    return allowed && gain > 1e-6 && gain >= rules->gamma ? gain : 0;
}

static bool sets_one_apart(const problem *p, int feature)
{
    return p->is_category[feature] && bins_of(p, feature) - 1 < p->plan.rules.max_cat_to_onehot;
}

static int count_divisions(const problem *p, int feature)
{
    int bins = bins_of(p, feature);
    return p->is_category[feature] && !sets_one_apart(p, feature)
               ? 1 << bins
               : 2 * bins - 2 * !p->is_category[feature];
}

/* For a number, the index is a branch's rule. */
static void make_division(const problem *p, int feature, int index, division *split)
{
    split->feature = feature;
    split->goes_right[MISSING_BIN] = index % 2 == 0;
    for (int bin = 1; bin < bins_of(p, feature); bin++)
        split->goes_right[bin] = !p->is_category[feature]     ? bin > index / 2
                                 : sets_one_apart(p, feature) ? bin != index / 2
                                                              : index >> bin & 1;
}

static bool may_follow(const problem *p, uint64_t path, int feature)
{
    uint64_t groups = p->groups[feature];
    if (!p->groups[0] || !path || path >> feature & 1)
        return true;
    for (int i = 0; i < p->features; i++)
        groups &= path >> i & 1 ? p->groups[i] : UINT64_MAX;
    return groups != 0;
}

static double best_gain(const problem *p, subset node)
{
    double best = 0;
    division split;
    for (int feature = 0; feature < p->features; feature++) {
        for (int i = 0; may_follow(p, node.path, feature) && i < count_divisions(p, feature); i++) {
            make_division(p, feature, i, &split);
            best = fmax(best, gain_of(p, node, &split));
        }
    }
    return best;
}

static void divide(const problem *p, subset node, const division *split, subset *children)
{
    int64_t lefts = 0;
    for (int64_t i = 0; i < node.count; i++) {
        int32_t row = node.rows[i];
        if (side_of(p, split, row) == 0) {
            node.rows[i] = node.rows[lefts];
            node.rows[lefts++] = row;
        }
    }
    side_sums sums = sum_sides(p, node, split, 0);
    double middle = (weight_in(&p->plan.rules, node.range, sums.gradient[0], sums.hessian[0]) +
                     weight_in(&p->plan.rules, node.range, sums.gradient[1], sums.hessian[1])) /
                    2;
    node.depth++;
    node.path |= UINT64_C(1) << split->feature % 64;
    children[0] = children[1] = node;
    children[0].count = lefts;
    children[1].rows += lefts;
    children[1].count -= lefts;
    if (p->directions[split->feature]) {
        bool rises = p->directions[split->feature] > 0;
        children[!rises].range.most = children[rises].range.least = middle;
    }
}

static risq_status check_sums(risq_context *context, const problem *p, subset node, int64_t index)
{
    for (int channel = 0; p->plan.keeps_sums && channel < p->plan.channels; channel++) {
        side_sums sums = sum_sides(p, node, &(division){0}, channel);
        pair_sum kept = p->sums[index * p->plan.channels + channel];
        CHECK((double)kept.gradient == sums.gradient[0] && (double)kept.hessian == sums.hessian[0]);
    }
    return RISQ_OK;
}

static risq_status check_node(risq_context *context, const problem *p, subset node, int32_t index)
{
    branch grown = p->branches[index];
    double best = node.depth < p->plan.max_depth || !p->plan.max_depth ? best_gain(p, node) : 0;
    TRY(check_sums(context, p, node, index));
    if (!grown.left) {
        CHECK(best == 0);
        return RISQ_OK;
    }
    division split = {.feature = grown.feature};
    CHECK((grown.rule == BY_CATEGORY) == p->is_category[grown.feature]);
    if (grown.rule != BY_CATEGORY)
        make_division(p, grown.feature, grown.rule, &split);
    for (int bin = 0; grown.rule == BY_CATEGORY && bin < bins_of(p, grown.feature); bin++)
        split.goes_right[bin] = set_holds(set_of(&p->sets, index), bin);
    CHECK(may_follow(p, node.path, grown.feature));
    CHECK(gain_of(p, node, &split) > best * (1 - 1e-7));
    CHECK(fabs(p->gains[index] - best) < best * 1e-6);
    subset children[2];
    divide(p, node, &split, children);
    TRY(check_node(context, p, children[0], grown.left));
    return check_node(context, p, children[1], grown.left + 1);
}

static risq_status check_trees(risq_context *context, problem *p)
{
    int32_t *rows;
    p->plan.rules.least_gain = 1e-6;
    TRY(grow(context, p));
    TRY(HOST_SCRATCH(context, rows, p->rows));
    for (int32_t i = 0; i < p->rows; i++)
        rows[i] = i;
    for (int tree = 0; tree < p->plan.trees; tree++) {
        CHECK(p->branches[tree].left);
        TRY(check_node(context, p,
                       (subset){.tree = tree, .rows = rows, .count = p->rows, .range = any_value()},
                       tree));
    }
    return RISQ_OK;
}

/* With every node counted, and then with some and with all searched from their rows. */
static risq_status check_problem(risq_context *context, problem p)
{
    p.plan.small_rows = -1;
    TRY(check_trees(context, &p));
    const problem counted = p;
    for (p.plan.small_rows = 40; p.plan.small_rows <= 40000; p.plan.small_rows *= 1000) {
        TRY(grow(context, &p));
        for (int tree = 0; tree < p.plan.trees; tree++)
            CHECK(digest_of(&p, tree) == digest_of(&counted, tree));
    }
    return RISQ_OK;
}

static risq_status every_split_is_the_best_one(risq_context *context, risq_context *caller)
{
    (void)caller;
    const int shapes[][3] = {
        {9000, 3, 16}, {200, 70, 24}, {300, 2, 256}, {100, 19, 300}, {200, 2, 1024}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        problem p = usual;
        p.rows = shapes[i][0];
        p.features = shapes[i][1];
        p.bins = shapes[i][2];
        TRY(check_problem(context, p));
    }
    return RISQ_OK;
}

static risq_status a_card_with_64_kib_of_shared_memory_finds_them_too(risq_context *context,
                                                                      risq_context *caller)
{
    context->on.shared_memory = 64 << 10;
    return every_split_is_the_best_one(context, caller);
}

static risq_status splits_obey_the_penalties_and_limits(risq_context *context, risq_context *caller)
{
    (void)caller;
    const split_rules rules[] = {
        {.reg_lambda = 1e6}, {.reg_alpha = 5e4}, {.gamma = 2e4}, {.min_child_weight = 1e6}};
    for (int i = 0; i < COUNT_OF(rules); i++) {
        problem p = usual;
        p.plan.rules = rules[i];
        TRY(check_problem(context, p));
    }
    return RISQ_OK;
}

static risq_status deep_trees_grow_in_any_histogram_memory(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    for (int64_t bytes = 1; bytes <= 1 << 24; bytes *= 32) {
        problem p = usual;
        p.rows = MAX(p.rows / trial_step(), 50);
        p.plan.max_depth = 40;
        p.plan.histogram_bytes = bytes;
        TRY(check_problem(context, p));
    }
    return RISQ_OK;
}

static risq_status trees_grow_side_by_side_on_several_channels(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.plan.trees = 3;
    p.plan.channels = 3;
    p.plan.parts = 2;
    TRY(check_problem(context, p));
    p.plan.histogram_bytes = 1;
    return check_problem(context, p);
}

static risq_status splits_are_chosen_on_the_rows_of_all_workers(risq_context *context,
                                                                risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.has_twin = true;
    TRY(check_problem(context, p));
    p.plan.histogram_bytes = 1;
    return check_problem(context, p);
}

/* A card shares the rows among more than a hundred blocks, so it takes many to fill one. */
static risq_status sums_beyond_32_bits_do_not_wrap(risq_context *context, risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.rows = getenv("RISQ_TEST_GPU") ? MAX(12000000 / trial_step(), 300000) : 300000;
    p.features = 1;
    p.bins = 3;
    p.plan.max_depth = 2;
    p.is_extreme = true;
    return check_trees(context, &p);
}

static risq_status categories_are_divided_as_well_as_any_subset_would(risq_context *context,
                                                                      risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.rows = 200;
    p.features = 3;
    p.bins = 8;
    /* With a penalty, ranking finds a good division but not always the best. */
    p.plan.rules.reg_lambda = 0;
    p.is_category[0] = p.is_category[1] = true;
    TRY(check_problem(context, p));
    p.plan.rules.max_cat_to_onehot = 4;
    TRY(check_problem(context, p));
    p.bins = 300;
    p.plan.rules.max_cat_to_onehot = 1000;
    return check_problem(context, p);
}

static risq_status weights_keep_their_order_and_size_under_constraints(risq_context *context,
                                                                       risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.directions[0] = -1;
    p.directions[1] = p.directions[2] = 1;
    TRY(check_problem(context, p));
    p.plan.rules.max_delta_step = 0.2;
    p.plan.rules.reg_alpha = 1e4;
    return check_problem(context, p);
}

static risq_status a_path_stays_within_one_interaction_group(risq_context *context,
                                                             risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.groups[0] = 3;
    p.groups[1] = 1;
    p.groups[2] = p.groups[3] = 2;
    return check_problem(context, p);
}

static risq_status a_forest_gets_deviance_least_rows_and_sums(risq_context *context,
                                                              risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.is_one_sided = true;
    p.absent_share = 3;
    p.plan = (grower_plan){
        .trees = 2,
        .channels = 3,
        .parts = 1,
        .has_tally = true,
        .drops_rows = true,
        .keeps_sums = true,
        .rules = {.criterion = CRITERION_DEVIANCE, .min_child_rows = 4, .min_split_rows = 15}};
    TRY(check_problem(context, p));
    p.has_twin = true;
    return check_problem(context, p);
}

int main(void)
{
    const test tests[] = {
        TEST(every_split_is_the_best_one),
        TEST(a_card_with_64_kib_of_shared_memory_finds_them_too),
        TEST(splits_obey_the_penalties_and_limits),
        TEST(deep_trees_grow_in_any_histogram_memory),
        TEST(trees_grow_side_by_side_on_several_channels),
        TEST(splits_are_chosen_on_the_rows_of_all_workers),
        TEST(categories_are_divided_as_well_as_any_subset_would),
        TEST(weights_keep_their_order_and_size_under_constraints),
        TEST(a_path_stays_within_one_interaction_group),
        TEST(a_forest_gets_deviance_least_rows_and_sums),
        TEST(sums_beyond_32_bits_do_not_wrap),
    };
    return run_tests(tests, COUNT_OF(tests));
}
