/* Seeded problems for the grower, and its trees on the host. */
#ifndef TESTS_GROWING_H
#define TESTS_GROWING_H

#include "check.h"
#include "trees/grow.h"

enum { MOST_TEST_FEATURES = 70 };

typedef struct problem {
    int64_t rows;
    int features;
    int bins;          /* of the first feature; the others have fewer */
    grower_plan plan;  /* but for what follows from the other fields */
    bool has_twin;     /* another worker with the same rows */
    bool is_extreme;   /* nearly every row is in one bin, with the largest gradient and hessian */
    bool is_one_sided; /* no gradient is positive */
    int absent_share;  /* one row in this many has pairs of 0 */
    uint8_t is_category[MOST_TEST_FEATURES];
    int8_t directions[MOST_TEST_FEATURES];
    uint64_t groups[MOST_TEST_FEATURES];

    /* On the host. */
    int32_t *offsets;
    uint16_t *cells; /* [row][feature] */
    coarse_pair *pairs;
    branch *branches;
    float *gains;
    bin_sets sets;
    pair_sum *sums;
} problem;

static const problem usual = {
    .rows = 600,
    .features = 5,
    .bins = 32,
    .plan = {.trees = 1, .channels = 1, .parts = 1, .max_depth = 5, .rules.reg_lambda = 1000}};

static inline int64_t pair_count(const problem *p)
{
    return p->rows * p->plan.trees * p->plan.channels * p->plan.parts;
}

static inline int bins_of(const problem *p, int feature)
{
    return p->offsets[feature + 1] - p->offsets[feature];
}

static inline coarse_pair draw_pair(const problem *p, int64_t index, uint64_t *state)
{
    int64_t layer = index / p->rows;
    int64_t tree = layer / p->plan.parts / p->plan.channels;
    const uint16_t *row = p->cells + index % p->rows * p->features;
    if (p->absent_share && (index % p->rows + tree) % p->absent_share == 0)
        return 0;
    if (p->plan.has_tally && layer / p->plan.parts % p->plan.channels == p->plan.channels - 1)
        return layer % p->plan.parts == 0;
    if (p->is_extreme && row[0] == 1)
        return 0x8000ffff;
    int32_t gradient = (int32_t)(next_random(state) % 40000) - 20000 + row[0] % 5 * 3000;
    gradient = p->is_one_sided ? -MAX(gradient, 0) : gradient;
    return (uint32_t)gradient << 16 | (uint32_t)(1 + next_random(state) % 65535);
}

static inline risq_status draw_rows(risq_context *context, problem *p)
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
        p->cells[i] = p->is_extreme && i % 1000
                          ? 1
                          : least + next_random(&state) % (bins_of(p, feature) - least);
    }
    for (int64_t i = 0; i < pair_count(p); i++)
        p->pairs[i] = draw_pair(p, i, &state);
    return RISQ_OK;
}

static inline risq_status upload_page(risq_context *context, const problem *p, bin_page *page)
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

static inline risq_status add_twin(risq_context *context, int64_t *values, int64_t count)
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

static inline risq_status upload_features(risq_context *context, const problem *p,
                                          grower_plan *plan)
{
    plan->layout = (bin_layout){
        .features = p->features, .total_bins = p->offsets[p->features], .most_bins = p->bins};
    TRY(UPLOAD(context, plan->layout.offsets, p->offsets, p->features + 1));
    for (int i = 0; i < p->features; i++) {
        if (p->is_category[i]) {
            plan->layout.most_category_bins = MAX(plan->layout.most_category_bins, bins_of(p, i));
            TRY(UPLOAD(context, plan->layout.is_category, p->is_category, p->features));
        }
        if (p->directions[i])
            TRY(UPLOAD(context, plan->limits.directions, p->directions, p->features));
        if (p->groups[i])
            TRY(UPLOAD(context, plan->limits.groups, p->groups, p->features));
    }
    plan->limits.group_words = 1;
    return upload_page(context, p, &plan->page);
}

static inline risq_status download_trees(risq_context *context, const grower *g, problem *p)
{
    frontier_sizes sizes;
    TRY(DOWNLOAD(context, &sizes, g->front.sizes, 1));
    CHECK(sizes.nodes <= g->most_nodes);
    int64_t sums = p->plan.keeps_sums ? (int64_t)sizes.nodes * p->plan.channels : 0;
    int64_t words = (int64_t)sizes.nodes * g->front.sets.words;
    p->sets.words = g->front.sets.words;
    TRY(HOST_SCRATCH(context, p->branches, sizes.nodes));
    TRY(HOST_SCRATCH(context, p->gains, sizes.nodes));
    TRY(HOST_SCRATCH(context, p->sets.bits, words));
    TRY(HOST_SCRATCH(context, p->sums, sums));
    TRY(DOWNLOAD(context, p->branches, g->front.branches, sizes.nodes));
    TRY(DOWNLOAD(context, p->sets.bits, g->front.sets.bits, words));
    TRY(DOWNLOAD(context, p->sums, g->front.sums, sums));
    return DOWNLOAD(context, p->gains, g->front.gains, sizes.nodes);
}

/* Of a subtree's splits, and its sums if they are kept, whatever its nodes' numbers. */
static inline uint64_t digest_of(const problem *p, int32_t node)
{
    branch split = p->branches[node];
    uint64_t digest = 0;
    for (int64_t i = 0; p->plan.keeps_sums && i < p->plan.channels; i++) {
        pair_sum sum = p->sums[(int64_t)node * p->plan.channels + i];
        digest = derived_key(digest ^ (uint64_t)sum.gradient, (uint64_t)sum.hessian);
    }
    if (!split.left)
        return digest;
    digest =
        derived_key(digest ^ bits_of(p->gains[node]), (uint64_t)split.feature << 16 | split.rule);
    for (int i = 0; split.rule == BY_CATEGORY && i < p->sets.words; i++)
        digest = derived_key(digest, set_of(&p->sets, node)[i]);
    return derived_key(derived_key(digest, digest_of(p, split.left)), digest_of(p, split.left + 1));
}

/* What a node has no use for is never written, and download_trees reads it all. */
static inline risq_status clear_trees(risq_context *context, const grower *g)
{
    const frontier *front = &g->front;
    int64_t nodes = g->most_nodes;
    TRY(fill_memory(context, front->gains, 0, nodes * (int64_t)sizeof *front->gains));
    if (front->sums)
        TRY(fill_memory(context, front->sums, 0,
                        nodes * g->plan.channels * (int64_t)sizeof *front->sums));
    if (front->sets.bits)
        TRY(fill_memory(context, front->sets.bits, 0,
                        nodes * front->sets.words * (int64_t)sizeof *front->sets.bits));
    return RISQ_OK;
}

/* Draws the rows, unless they have been, and grows twice: nothing may be left from the first. */
static inline risq_status grow(risq_context *context, problem *p)
{
    /* These make both steps of the coarse grid 1. */
    double top = p->plan.parts == 1 ? 0x1p15 : 0x1p30;
    const uint64_t largest[] = {bits_of(top / 2), bits_of(top)};
    grower_plan plan = p->plan;
    grower g;
    plan.all_reduce = p->has_twin ? add_twin : NULL;
    plan.all_rows = p->rows << p->has_twin;
    if (!p->cells)
        TRY(draw_rows(context, p));
    TRY(upload_features(context, p, &plan));
    TRY(UPLOAD(context, plan.pairs, p->pairs, pair_count(p)));
    TRY(UPLOAD(context, plan.largest, largest, 2));
    TRY(ZEROED_SCRATCH(context, plan.first_tree, 1));
    TRY(grower_create(context, &plan, &g));
    TRY(clear_trees(context, &g));
    TRY(grow_trees(context, &g));
    TRY(grow_trees(context, &g));
    TRY(download_trees(context, &g, p));
    for (int32_t tree = 0; tree < plan.trees; tree++)
        record_for_parity(&(uint64_t){digest_of(p, tree)}, sizeof(uint64_t));
    return RISQ_OK;
}

#endif
