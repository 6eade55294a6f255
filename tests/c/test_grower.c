/* The grower against a search of every split of every node, straight from the rows. */
#include "check.h"
#include "trees/grow.h"

#include <stdlib.h>

enum { PLENTY = 1 << 24 };

typedef struct problem {
    int64_t rows;
    int features;
    int bins; /* of the first feature; the others have fewer */
    int trees;
    int channels;
    int parts;
    int max_depth;
    int64_t histogram_bytes;
    split_rules rules;
    bool has_twin;   /* another worker with the same rows */
    bool is_extreme; /* nearly every row is in one bin, with the largest gradient and hessian */

    /* On the host. */
    int32_t *offsets;
    uint16_t *cells; /* [row][feature] */
    coarse_pair *pairs;
    branch *branches;
    float *gains;
} problem;

static int64_t pair_count(const problem *p)
{
    return p->rows * p->trees * p->channels * p->parts;
}

static risq_status draw_rows(risq_context *context, problem *p)
{
    uint64_t state = (uint64_t)p->rows;
    TRY(HOST_SCRATCH(context, p->offsets, p->features + 1));
    TRY(HOST_SCRATCH(context, p->cells, p->rows * p->features));
    TRY(HOST_SCRATCH(context, p->pairs, pair_count(p)));
    for (int i = 0; i < p->features; i++)
        p->offsets[i + 1] = p->offsets[i] + MAX(p->bins >> i % 7, 2);
    for (int64_t i = 0; i < p->rows * p->features; i++) {
        int feature = (int)(i % p->features);
        int least = feature % 2; /* odd features are never missing */
        int bins = p->offsets[feature + 1] - p->offsets[feature];
        p->cells[i] = p->is_extreme && i % 1000 ? 1 : least + next_random(&state) % (bins - least);
    }
    for (int64_t i = 0; i < pair_count(p); i++) {
        const uint16_t *row = p->cells + i % p->rows * p->features;
        int32_t gradient = (int32_t)(next_random(&state) % 40000) - 20000 + row[0] % 5 * 3000;
        p->pairs[i] = (uint32_t)gradient << 16 | (uint32_t)(1 + next_random(&state) % 65535);
        if (p->is_extreme && row[0] == 1)
            p->pairs[i] = 0x8000ffff;
    }
    return RISQ_OK;
}

static risq_status upload_page(risq_context *context, const problem *p, bin_page *page)
{
    *page = (bin_page){.rows = p->rows,
                       .row_stride =
                           (int32_t)ceiling_division(p->features, FEATURE_GROUP) * FEATURE_GROUP,
                       .wide = p->bins > MOST_NARROW_BINS};
    size_t size = page->wide ? 2 : 1;
    char *by_row;
    char *by_feature;
    TRY(HOST_SCRATCH(context, by_row, p->rows * page->row_stride << page->wide));
    TRY(HOST_SCRATCH(context, by_feature, p->rows * p->features << page->wide));
    for (int64_t row = 0; row < p->rows; row++) {
        for (int feature = 0; feature < p->features; feature++) {
            const uint16_t *cell = &p->cells[row * p->features + feature];
            memcpy(by_row + (row * page->row_stride + feature) * size, cell, size);
            memcpy(by_feature + (feature * p->rows + row) * size, cell, size);
        }
    }
    TRY(scratch_upload(context, by_row, p->rows * page->row_stride << page->wide, &page->by_row));
    return scratch_upload(context, by_feature, p->rows * p->features << page->wide,
                          &page->by_feature);
}

static risq_status add_twin(risq_context *context, int64_t *values, int64_t count)
{
    scope_mark mark = scope_open(context);
    uint64_t *sums;
    uint64_t *uploaded;
    TRY(HOST_SCRATCH(context, sums, count));
    TRY(DOWNLOAD(context, sums, values, count));
    for (int64_t i = 0; i < count; i++)
        sums[i] *= 2;
    TRY(UPLOAD(context, uploaded, sums, count));
    TRY(copy_memory(context, values, uploaded, count * (int64_t)sizeof *values));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status grow(risq_context *context, problem *p)
{
    /* These make both steps of the coarse grid 1. */
    double top = p->parts == 1 ? 0x1p15 : 0x1p30;
    const uint64_t largest[] = {bits_of(top / 2), bits_of(top)};
    grower_plan plan = {.layout = {.features = p->features,
                                   .total_bins = p->offsets[p->features],
                                   .most_bins = p->bins},
                        .rules = p->rules,
                        .trees = p->trees,
                        .channels = p->channels,
                        .parts = p->parts,
                        .max_depth = p->max_depth,
                        .histogram_bytes = p->histogram_bytes,
                        .all_reduce = p->has_twin ? add_twin : NULL,
                        .all_rows = p->rows << p->has_twin};
    grower g;
    frontier_sizes sizes;
    TRY(upload_page(context, p, &plan.page));
    TRY(UPLOAD(context, plan.layout.offsets, p->offsets, p->features + 1));
    TRY(UPLOAD(context, plan.pairs, p->pairs, pair_count(p)));
    TRY(UPLOAD(context, plan.largest, largest, 2));
    TRY(grower_create(context, &plan, &g));
    TRY(grow_trees(context, &g));
    TRY(DOWNLOAD(context, &sizes, g.front.sizes, 1));
    CHECK(sizes.nodes > p->trees && sizes.nodes <= g.most_nodes);
    TRY(HOST_SCRATCH(context, p->branches, sizes.nodes));
    TRY(HOST_SCRATCH(context, p->gains, sizes.nodes));
    TRY(DOWNLOAD(context, p->branches, g.front.branches, sizes.nodes));
    record_for_parity(p->branches, sizes.nodes * (int64_t)sizeof(branch));
    return DOWNLOAD(context, p->gains, g.front.gains, sizes.nodes);
}

typedef struct subset {
    int tree;
    int32_t *rows;
    int64_t count;
} subset;

static bool is_left(const problem *p, int32_t row, int feature, int rule)
{
    int bin = p->cells[(int64_t)row * p->features + feature];
    return bin == 0 ? rule % 2 : bin <= rule / 2;
}

static double score(const split_rules *rules, double gradient, double hessian)
{
    double shrunk = fmax(fabs(gradient) - rules->reg_alpha, 0);
    return shrunk * shrunk / (hessian + rules->reg_lambda);
}

/* 0 for a split that is not allowed. */
static double gain_of(const problem *p, subset node, int feature, int rule)
{
    double gain = 0;
    double weights[2] = {0};
    for (int channel = 0; channel < p->channels; channel++) {
        const coarse_pair *pairs =
            p->pairs + (node.tree * p->channels + channel) * p->rows * p->parts;
        double gradients[2] = {0};
        double hessians[2] = {0};
        for (int64_t i = 0; i < node.count; i++) {
            int side = is_left(p, node.rows[i], feature, rule);
            for (int part = 0; part < p->parts; part++) {
                coarse_pair pair = pairs[part * p->rows + node.rows[i]];
                double unit = (1 + p->has_twin) * (part ? 0x1p15 : 1);
                gradients[side] += unit * (int16_t)(pair >> 16);
                hessians[side] += unit * (uint16_t)pair;
            }
        }
        gain -= score(&p->rules, gradients[0] + gradients[1], hessians[0] + hessians[1]);
        for (int side = 0; side < 2; side++) {
            gain += score(&p->rules, gradients[side], hessians[side]);
            weights[side] += hessians[side];
        }
    }
    bool allowed = fmin(weights[0], weights[1]) >= fmax(p->rules.min_child_weight, 1);
    return allowed && gain > 1e-6 && gain >= p->rules.gamma ? gain : 0;
}

static double best_gain(const problem *p, subset node)
{
    double best = 0;
    for (int feature = 0; feature < p->features; feature++)
        for (int rule = 0; rule < 2 * (p->offsets[feature + 1] - p->offsets[feature]); rule++)
            best = fmax(best, gain_of(p, node, feature, rule));
    return best;
}

static risq_status check_node(risq_context *context, const problem *p, subset node, int32_t index,
                              int depth)
{
    branch split = p->branches[index];
    double best = depth < p->max_depth ? best_gain(p, node) : 0;
    CHECK((split.left != 0) == (best > 0));
    if (!split.left)
        return RISQ_OK;
    CHECK(gain_of(p, node, split.feature, split.rule) > best * (1 - 1e-7));
    CHECK(fabs(p->gains[index] - best) < best * 1e-6);
    int64_t lefts = 0;
    for (int64_t i = 0; i < node.count; i++) {
        int32_t row = node.rows[i];
        if (is_left(p, row, split.feature, split.rule)) {
            node.rows[i] = node.rows[lefts];
            node.rows[lefts++] = row;
        }
    }
    TRY(check_node(context, p, (subset){node.tree, node.rows, lefts}, split.left, depth + 1));
    return check_node(context, p, (subset){node.tree, node.rows + lefts, node.count - lefts},
                      split.left + 1, depth + 1);
}

static risq_status check_problem(risq_context *context, problem p)
{
    int32_t *rows;
    TRY(draw_rows(context, &p));
    TRY(grow(context, &p));
    TRY(HOST_SCRATCH(context, rows, p.rows));
    for (int32_t i = 0; i < p.rows; i++)
        rows[i] = i;
    for (int tree = 0; tree < p.trees; tree++)
        TRY(check_node(context, &p, (subset){tree, rows, p.rows}, tree, 0));
    return RISQ_OK;
}

static const problem usual = {.rows = 600,
                              .features = 5,
                              .bins = 32,
                              .trees = 1,
                              .channels = 1,
                              .parts = 1,
                              .max_depth = 5,
                              .histogram_bytes = PLENTY,
                              .rules = {.reg_lambda = 1000}};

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
        p.rules = rules[i];
        TRY(check_problem(context, p));
    }
    return RISQ_OK;
}

static risq_status deep_trees_grow_in_any_histogram_memory(risq_context *context,
                                                           risq_context *caller)
{
    (void)caller;
    for (int64_t bytes = 1; bytes <= PLENTY; bytes *= 32) {
        problem p = usual;
        p.max_depth = 40;
        p.histogram_bytes = bytes;
        TRY(check_problem(context, p));
    }
    return RISQ_OK;
}

static risq_status trees_grow_side_by_side_on_several_channels(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.trees = 3;
    p.channels = 3;
    p.parts = 2;
    TRY(check_problem(context, p));
    p.histogram_bytes = 1;
    return check_problem(context, p);
}

static risq_status splits_are_chosen_on_the_rows_of_all_workers(risq_context *context,
                                                                risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.has_twin = true;
    TRY(check_problem(context, p));
    p.histogram_bytes = 1;
    return check_problem(context, p);
}

/* A card shares the rows among more than a hundred blocks, so it takes many to fill one. */
static risq_status sums_beyond_32_bits_do_not_wrap(risq_context *context, risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.rows = getenv("RISQ_TEST_GPU") ? 12000000 : 300000;
    p.features = 1;
    p.bins = 3;
    p.max_depth = 2;
    p.is_extreme = true;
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
        TEST(sums_beyond_32_bits_do_not_wrap),
    };
    return run_tests(tests, COUNT_OF(tests));
}
