/* Sizing a grower, and its memory. */
#include "bins/lean.h"
#include "trees/leaf_limit.h"
#include "trees/runs.h"

enum {
    USUAL_HISTOGRAM_BYTES = 512 << 20,
    SLOTS_PER_SPLIT = 4, /* a batch's children, and all of the level that they came from */
    COUNTS_PER_SPLIT = 2,
    MOST_FIXED_DEPTH = 12, /* deeper than this, most steps would find nothing to do */
    /* A feature's histogram costs about as much as reading this many rows of it. */
    ROWS_PER_HISTOGRAM = 1024,
    BINS_PER_SPARSE_CELL = 4, /* finding a cell in a sparse row costs as much as this many bins */
    MOST_SMALL_ROWS = 16384,
    /* A card reads a table of this many cells in less time than it takes to start counting. */
    CELLS_NOT_WORTH_COUNTING = 1 << 20
};

static int32_t all_unless(int32_t chosen, int32_t all)
{
    return chosen > 0 ? MIN(chosen, all) : all;
}

/* A counted node pays for a histogram of every feature, and a small one only reads its own. */
static int32_t choose_small_rows(const grower_plan *plan, const feature_sample *sample,
                                 bool is_on_card)
{
    if (plan->all_reduce || plan->page.lean)
        return -1;
    if (plan->small_rows)
        return MIN(plan->small_rows, ROWS_PER_FLUSH);
    if (plan->page.sparse.spans)
        return MIN(plan->layout.total_bins / BINS_PER_SPARSE_CELL / sample->by_node,
                   MOST_SMALL_ROWS);
    if (is_on_card && plan->page.rows <= MOST_SMALL_ROWS &&
        plan->page.rows * plan->trees * sample->by_node <= CELLS_NOT_WORTH_COUNTING)
        return MOST_SMALL_ROWS;
    return MIN(ROWS_PER_HISTOGRAM * sample->by_tree / sample->by_node, MOST_SMALL_ROWS);
}

static frontier shape_frontier(const risq_context *context, const grower_plan *plan)
{
    frontier front = {.sets.words =
                          (int32_t)ceiling_division(plan->layout.most_category_bins, SET_WORD_BITS),
                      .layout = plan->layout,
                      .largest = plan->largest,
                      .rules = plan->rules,
                      .sample = plan->sample,
                      .limits = plan->limits,
                      .trees = plan->trees,
                      .channels = plan->channels,
                      .parts = plan->parts,
                      .has_tally = plan->has_tally,
                      .drops_rows = plan->drops_rows,
                      .max_depth = all_unless(plan->max_depth, INT32_MAX)};
    front.rules.min_split_rows = MAX(front.rules.min_split_rows, 2);
    front.sample.by_tree = all_unless(plan->sample.by_tree, plan->layout.features);
    front.sample.by_level = all_unless(plan->sample.by_level, front.sample.by_tree);
    front.sample.by_node = all_unless(plan->sample.by_node, front.sample.by_level);
    front.small_rows = choose_small_rows(plan, &front.sample, context->device != RISQ_HOST);
    return front;
}

static bool leaves_are_limited(const grower *g)
{
    const grower_plan *plan = &g->plan;
    return plan->max_leaves > 0 &&
           (int64_t)plan->trees * plan->max_leaves < most_nodes_at(plan, g->front.max_depth);
}

static int64_t histogram_budget(const grower_plan *plan)
{
    if (plan->histogram_bytes)
        return plan->histogram_bytes;
    return plan->page.lean ? plan->page.lean->working_bytes / 4 : USUAL_HISTOGRAM_BYTES;
}

/* Waiting splits have no rows in common, and at least two each. */
static void size_batches(grower *g)
{
    const grower_plan *plan = &g->plan;
    frontier *front = &g->front;
    int64_t widest = most_nodes_at(plan, MAX(front->max_depth - 2, 0));
    widest = MIN(widest, plan->trees * MAX(plan->all_rows / 2, 1));
    if (leaves_are_limited(g))
        widest = MIN(widest, (int64_t)plan->trees * plan->max_leaves);
    int64_t large = MIN(widest, plan->trees * (plan->all_rows / MAX(front->small_rows + 1, 1)));
    int64_t affordable = histogram_budget(plan) / (int64_t)sizeof(pair_sum) /
                         histogram_size(front) / (SLOTS_PER_SPLIT + COUNTS_PER_SPLIT);
    affordable = MAX(MIN(affordable, MOST_LARGE_BATCH), plan->trees);
    front->most_waiting = (int32_t)widest;
    front->most_large_batch = (int32_t)MIN(large, affordable);
    front->most_batch =
        front->small_rows < 0 ? front->most_large_batch : (int32_t)MIN(widest, MOST_BATCH);
    front->slot_count = SLOTS_PER_SPLIT * front->most_large_batch;
    g->has_fixed_steps = front->most_batch == widest && front->most_large_batch == large &&
                         front->max_depth <= MOST_FIXED_DEPTH && !leaves_are_limited(g);
}

/* False if the nodes could not be numbered. */
static bool size_grower(const risq_context *context, const grower_plan *plan, grower *g)
{
    *g = (grower){.plan = *plan, .front = shape_frontier(context, plan)};
    int64_t nodes = 2 * most_nodes_at(plan, g->front.max_depth) - plan->trees;
    if (leaves_are_limited(g))
        nodes = MIN(nodes, most_limited_nodes(plan));
    if (nodes > INT32_MAX)
        return false;
    g->most_nodes = (int32_t)nodes;
    size_batches(g);
    return true;
}

typedef struct array {
    void *pointer; /* its address */
    size_t item_size;
    int64_t count;
} array;

// clang-format off
#define ARRAY(pointer, count) {&(pointer), sizeof *(pointer), count}
// clang-format on

enum { ARRAYS = 17 };

static void list_arrays(grower *g, array *listed)
{
    const grower_plan *plan = &g->plan;
    frontier *front = &g->front;
    int64_t nodes = g->most_nodes;
    int64_t children = INT64_C(2) * front->most_batch;
    int64_t sums = plan->keeps_sums || plan->limits.directions ? nodes * plan->channels : 0;
    const array arrays[ARRAYS] = {
        ARRAY(front->open, children),
        ARRAY(front->waiting, front->most_waiting),
        ARRAY(front->batch, front->most_batch),
        ARRAY(front->side_rows, children),
        ARRAY(g->all_side_rows, plan->all_reduce ? children : 0),
        ARRAY(front->orders, plan->page.lean ? 0 : 2 * plan->page.rows * plan->trees),
        ARRAY(front->counts, histogram_size(front) * COUNTS_PER_SPLIT * front->most_large_batch),
        ARRAY(front->slots, histogram_size(front) * front->slot_count),
        ARRAY(g->totals, plan->page.sparse.spans ? children * plan->channels : 0),
        ARRAY(front->tree_keys, plan->trees),
        ARRAY(front->branches, nodes),
        ARRAY(front->gains, nodes),
        ARRAY(front->sets.bits, nodes * front->sets.words),
        ARRAY(front->parents, plan->limits.groups ? nodes : 0),
        ARRAY(front->ranges, plan->limits.directions ? nodes : 0),
        ARRAY(front->sums, sums),
        ARRAY(front->left_sums, sums),
    };
    memcpy(listed, arrays, sizeof arrays);
}

int64_t grower_bytes(const risq_context *context, const grower_plan *plan)
{
    grower g;
    array arrays[ARRAYS];
    if (!size_grower(context, plan, &g))
        return INT64_MAX;
    list_arrays(&g, arrays);
    int64_t bytes = 0;
    for (int i = 0; i < ARRAYS; i++)
        bytes += arrays[i].count * (int64_t)arrays[i].item_size;
    return bytes;
}

/* Above each root is a split that sends bin 1 left, to the root, and the missing bin right. */
static risq_status create_sieve(risq_context *context, grower *g)
{
    waiting_split *batch;
    frontier_sizes sizes = {.batch = g->plan.trees};
    TRY(HOST_SCRATCH(context, batch, sizes.batch));
    for (int32_t tree = 0; tree < sizes.batch; tree++) {
        node_rows rows = {.tree = tree, .depth = ABOVE_ROOT, .end = (int32_t)g->plan.page.rows};
        batch[tree] = (waiting_split){rows, {.rule = 2 * 1}, sizes.tiles};
        sizes.tiles += partition_tiles(&rows);
    }
    g->sieve = g->front;
    TRY(UPLOAD(context, g->sieve.sizes, &sizes, 1));
    return UPLOAD(context, g->sieve.batch, batch, sizes.batch);
}

/* These leave the device with padding or with spare places, which no op has written. */
static risq_status clear_sent_arrays(risq_context *context, const grower *g, const array *arrays)
{
    for (const array *each = arrays; each < arrays + ARRAYS; each++) {
        bool is_summed = each->pointer == &g->front.side_rows || each->pointer == &g->front.counts;
        bool is_listed = each->pointer == &g->front.open;
        if ((is_summed && g->plan.all_reduce) || (is_listed && leaves_are_limited(g)))
            TRY(fill_memory(context, *(void **)each->pointer, 0,
                            each->count * (int64_t)each->item_size));
    }
    return RISQ_OK;
}

risq_status grower_create(risq_context *context, const grower_plan *plan, grower *created)
{
    array arrays[ARRAYS];
    if (!size_grower(context, plan, created))
        return FAIL(context, RISQ_INVALID,
                    "on this many rows the trees could pass 2^31 nodes. Lower max_depth.");
    list_arrays(created, arrays);
    for (int i = 0; i < ARRAYS; i++)
        if (arrays[i].count)
            TRY(scratch_allocate(context, arrays[i].count, arrays[i].item_size, arrays[i].pointer));
    TRY(clear_sent_arrays(context, created, arrays));
    TRY(ZEROED_SCRATCH(context, created->front.sizes, 1));
    if (plan->page.lean)
        TRY(run_counter_create(context, created, &created->runs));
    else if (plan->drops_rows)
        TRY(create_sieve(context, created));
    return leaves_are_limited(created) ? leaf_limit_create(context, created, &created->limit)
                                       : RISQ_OK;
}
