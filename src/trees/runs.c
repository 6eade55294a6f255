#include "trees/runs.h"

#include "bins/lean.h"
#include "primitives/primitives.h"
#include "trees/ops.h"

struct run_counter {
    int64_t most_rows;
    int32_t *places;
    /* For each open node. */
    open_node *open;
    int64_t *rows;
    frontier_sizes *sizes;
    /* For each item. */
    pair_arrays sorted[2];
    gradient_pair *derived;
    coarse_pair *pairs;
    int32_t *starts;
};

/* Sorting takes a little besides its two pairs of arrays. */
enum { SORTING_BYTES = 2 * (sizeof(uint32_t) + sizeof(int32_t)) + 2 };

risq_status run_counter_create(risq_context *context, const grower *g, run_counter **created)
{
    const grower_plan *plan = &g->plan;
    const lean_bins *lean = plan->page.lean;
    int64_t layers = (int64_t)plan->channels * plan->parts;
    int64_t row_bytes = plan->trees * (SORTING_BYTES + layers * (int64_t)sizeof(coarse_pair));
    row_bytes += plan->derive ? sizeof(gradient_pair) : 0;
    int32_t most_open = 2 * g->front.most_batch;
    run_counter *made;
    TRY(HOST_SCRATCH(context, made, 1));
    made->most_rows = MAX(MIN(lean->working_bytes / 2 / row_bytes, plan->page.rows), 1);
    int64_t items = made->most_rows * plan->trees;
    TRY(ZEROED_SCRATCH(context, made->places, g->most_nodes));
    TRY(SCRATCH(context, made->open, most_open));
    TRY(SCRATCH(context, made->rows, most_open));
    TRY(SCRATCH(context, made->sizes, 1));
    for (int i = 0; i < 2; i++) {
        TRY(scratch_allocate(context, items, sizeof(uint32_t), &made->sorted[i].keys));
        TRY(SCRATCH(context, made->sorted[i].values, items));
    }
    TRY(SCRATCH(context, made->pairs, items * layers));
    if (plan->derive)
        TRY(SCRATCH(context, made->derived, items));
    *created = made;
    return SCRATCH(context, made->starts, item_key(plan->trees, 1, most_open));
}

int64_t most_run_rows(const grower *g)
{
    return g->runs->most_rows;
}

risq_status derive_run_pairs(risq_context *context, const grower *g, int64_t first, int64_t rows,
                             const gradient_pair **pairs)
{
    *pairs = g->runs->derived;
    return g->plan.derive(context, g->plan.derived_from, first, rows, g->runs->derived,
                          g->runs->pairs);
}

typedef struct counting_step {
    const grower *g;
    int32_t most_open;
} counting_step;

static risq_status count_run(risq_context *context, const void *state, const bin_page *run,
                             int64_t first)
{
    const counting_step *step = state;
    const grower *g = step->g;
    const run_counter *counter = g->runs;
    int64_t items = run->rows * g->plan.trees;
    uint32_t keys = item_key(g->plan.trees, 0, step->most_open);
    pair_arrays sorted = counter->sorted[0], spare = counter->sorted[1];
    if (g->plan.derive)
        TRY(derive_run_pairs(context, g, first, run->rows, &(const gradient_pair *){NULL}));
    TRY(RUN(context, trees, seek_open_nodes, .front = g->front, .run = {*run, g->front.sets},
            .places = counter->places, .most_open = step->most_open,
            .all_pairs = g->plan.derive ? NULL : g->plan.pairs + first,
            .all_rows = g->plan.page.rows, .pairs = counter->pairs, .keys = sorted.keys,
            .rows = sorted.values, .count = items));
    TRY(sort_between(context, &sorted, &spare, sizeof keys, items, bit_length(keys - 1)));
    TRY(find_key_starts(context, sorted.keys, sizeof keys, items, 0, keys, counter->starts));
    TRY(RUN(context, trees, bound_run_nodes, .front = g->front, .starts = counter->starts,
            .most_open = step->most_open, .run_rows = run->rows, .open = counter->open,
            .sizes = counter->sizes, .rows = counter->rows, .count = step->most_open + 1));
    frontier in_run = g->front;
    in_run.open = counter->open;
    in_run.sizes = counter->sizes;
    in_run.orders = sorted.values;
    return RUN(context, trees, count_histograms, .front = in_run, .page = *run,
               .pairs = counter->pairs);
}

risq_status count_runs(risq_context *context, const grower *g, int32_t most_open)
{
    const run_counter *counter = g->runs;
    TRY(RUN(context, trees, place_open_nodes, .front = g->front, .places = counter->places,
            .rows = counter->rows, .count = most_open));
    TRY(visit_page(context, &g->plan.page, counter->most_rows, count_run,
                   &(counting_step){g, most_open}));
    return RUN(context, trees, mark_small_nodes, .front = g->front, .rows = counter->rows,
               .count = most_open);
}
