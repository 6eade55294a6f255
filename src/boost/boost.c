/* The boosting loop. A round leaves its tree on a shelf on the device; the host queues as many
 * rounds as there are shelves before it collects their trees. */
#include "boost/boost.h"

#include "boost/ops.h"
#include "boost/targets.h"
#include "trees/leaves.h"
#include "trees/shelves.h"

enum { MOST_SHELVES = 25 };

/* Cells that a card is given between two looks at the progress callback: a fraction of a second. */
static const double CELLS_PER_VISIT = 1e10;

typedef struct booster {
    const risq_boost_options *options;
    ensemble *model;
    bin_cuts cuts;
    grower grower;
    row_targets wanted;
    int32_t parts;
    round_state *round;
    /* For each row. */
    double *margins;
    int32_t *leaves;
    gradient_pair *pairs;
    coarse_pair *coarse;
    /* For each node of the latest tree. */
    pair_sum *sums;
    float *values;
    double *covers;

    shelves shelves;
    int32_t shelf_count;
} booster;

static risq_status run_round(risq_context *context, void *state)
{
    const booster *b = state;
    const grower *g = &b->grower;
    int64_t rows = g->plan.page.rows;
    int bits = fine_bits(g->plan.all_rows);
    TRY(RUN(context, boost, begin_round, .round = b->round, .count = 1));
    TRY(RUN(context, boost, compute_gradients, .objective = (risq_objective)b->options->objective,
            .wanted = b->wanted, .intercept = b->model->intercepts[0], .margins = b->margins,
            .leaves = b->leaves, .values = b->values, .pairs = b->pairs, .count = rows,
            .result = b->round->largest));
    TRY(RUN(context, boost, round_gradients, .pairs = b->pairs, .coarse = b->coarse,
            .parts = b->parts, .rows = rows, .round = b->round,
            .seed = (uint64_t)b->options->random_state,
            .count = ceiling_division(rows, ROWS_PER_DRAW)));
    TRY(grow_trees(context, g));
    TRY(sum_leaves(context, g, b->pairs, b->leaves, b->sums));
    TRY(RUN(context, boost, finish_tree, .front = g->front,
            .learning_rate = b->options->learning_rate, .fine_bits = bits, .sums = b->sums,
            .values = b->values, .covers = b->covers, .count = g->most_nodes));
    return shelve_trees(context, &b->shelves, b->values, b->covers);
}

static risq_status create_grower(risq_context *context, booster *b, const bin_page *page)
{
    const risq_boost_options *options = b->options;
    grower_plan plan = {.layout = b->cuts.layout,
                        .page = *page,
                        .pairs = b->coarse,
                        .largest = b->round->largest,
                        .rules = {.reg_lambda = options->reg_lambda,
                                  .reg_alpha = options->reg_alpha,
                                  .gamma = options->gamma,
                                  .min_child_weight = options->min_child_weight,
                                  .least_gain = 1e-6},
                        .trees = 1,
                        .channels = 1,
                        .parts = b->parts,
                        .max_depth = (int32_t)options->max_depth,
                        .all_rows = page->rows};
    return grower_create(context, &plan, &b->grower);
}

static int32_t count_shelves(const risq_context *context, const grower *g)
{
    if (context->device == RISQ_HOST || !g->has_fixed_steps)
        return 1;
    double rounds = CELLS_PER_VISIT / (double)(g->plan.page.rows * g->plan.page.row_stride);
    return (int32_t)MAX(MIN(rounds, MOST_SHELVES), 1);
}

/* Before the first round every row is in a leaf of value 0. */
static risq_status allocate_rounds(risq_context *context, booster *b, const bin_page *page)
{
    TRY(ZEROED_SCRATCH(context, b->round, 1));
    TRY(ZEROED_SCRATCH(context, b->margins, page->rows));
    TRY(ZEROED_SCRATCH(context, b->leaves, page->rows));
    TRY(SCRATCH(context, b->pairs, page->rows));
    TRY(SCRATCH(context, b->coarse, page->rows * b->parts));
    TRY(create_grower(context, b, page));
    TRY(ZEROED_SCRATCH(context, b->sums, b->grower.most_nodes));
    TRY(ZEROED_SCRATCH(context, b->values, b->grower.most_nodes));
    b->shelf_count = count_shelves(context, &b->grower);
    TRY(SCRATCH(context, b->covers, b->grower.most_nodes));
    return shelves_create(context, &b->grower, b->shelf_count, 1, &b->shelves);
}

static risq_status run_rounds(risq_context *context, booster *b)
{
    int64_t rounds = b->options->n_estimators;
    const recording *round = NULL;
    if (b->grower.has_fixed_steps)
        TRY(record_ops(context, run_round, b, &round));
    for (int64_t done = 0; done < rounds; done += b->shelf_count) {
        int count = (int)MIN(b->shelf_count, rounds - done);
        TRY(report_progress(context, "boosting", done, rounds));
        for (int i = 0; i < count; i++)
            TRY(round ? replay_ops(context, round) : run_round(context, b));
        TRY(collect_trees(context, &b->shelves, count, 1, &b->cuts, b->model));
    }
    return report_progress(context, "boosting", rounds, rounds);
}

static risq_status fit_trees(risq_context *context, booster *b, const training_set *examples)
{
    feature_rows source = {.count = examples->features->rows};
    binned_rows binned;
    TRY(read_boost_targets(context, b->options, examples, &source, &b->wanted,
                           b->model->intercepts));
    row_pulls pulls = {(risq_objective)b->options->objective, b->wanted, b->model->intercepts[0]};
    TRY(choose_parts(context, &pulls, source.count, &b->parts));
    TRY(bin_training_set(context, examples, source.rows, source.count, (int)b->options->max_bin,
                         &binned));
    b->cuts = binned.cuts;
    TRY(allocate_rounds(context, b, &binned.page));
    return run_rounds(context, b);
}

risq_status boost(risq_context *context, const risq_boost_options *options,
                  const training_set *examples, const ensemble **fitted)
{
    booster b = {.options = options};
    link_function link =
        options->objective == RISQ_OBJECTIVE_LOGISTIC ? LINK_LOGISTIC : LINK_IDENTITY;
    TRY(ensemble_create(context, (ensemble_shape){link, 1, 1, false}, NULL, &b.model));
    scope_mark mark = scope_open(context);
    TRY(fit_trees(context, &b, examples));
    scope_close(context, mark);
    *fitted = b.model;
    return ensemble_seal(context, b.model, examples->features->width);
}
