/* The boosting loop. A round leaves its tree on a shelf on the device; the host queues as many
 * rounds as there are shelves before it collects their trees. */
#include "boost/boost.h"

#include "boost/ops.h"
#include "boost/targets.h"
#include "trees/grow.h"

enum { HISTOGRAM_BYTES = 512 << 20, MOST_SHELVES = 25, DEPTH_WITHOUT_LIMIT = INT32_MAX };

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

    grown_node *shelves;
    int32_t *shelf_sizes;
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
    TRY(RUN(context, trees, sum_leaves, .front = g->front, .page = g->plan.page, .pairs = b->pairs,
            .largest = b->round->largest, .fine_bits = bits, .most_nodes = g->most_nodes,
            .leaves = b->leaves, .sums = b->sums));
    return RUN(context, boost, finish_tree, .front = g->front, .rules = g->plan.rules,
               .learning_rate = b->options->learning_rate, .round = b->round, .fine_bits = bits,
               .sums = b->sums, .values = b->values, .shelves = b->shelves,
               .shelf_sizes = b->shelf_sizes, .shelf_count = b->shelf_count,
               .count = g->most_nodes);
}

static risq_status create_grower(risq_context *context, booster *b, const bin_page *page)
{
    const risq_boost_options *options = b->options;
    grower_plan plan = {.layout = b->cuts.layout,
                        .page = *page,
                        .pairs = b->coarse,
                        .largest = b->round->largest,
                        .rules = {options->reg_lambda, options->reg_alpha, options->gamma,
                                  options->min_child_weight},
                        .trees = 1,
                        .channels = 1,
                        .parts = b->parts,
                        .max_depth =
                            options->max_depth ? (int32_t)options->max_depth : DEPTH_WITHOUT_LIMIT,
                        .histogram_bytes = HISTOGRAM_BYTES,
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
    TRY(SCRATCH(context, b->shelf_sizes, b->shelf_count));
    return SCRATCH(context, b->shelves, (int64_t)b->shelf_count * b->grower.most_nodes);
}

/* Renumbers the nodes level by level, so that the model does not show in what order they grew. */
static risq_status store_tree(risq_context *context, const booster *b, grown_node *grown,
                              int32_t size)
{
    for (int32_t i = size - 1; i >= 0; i--) {
        int32_t left = grown[i].split.left;
        if (left)
            grown[i].cover = grown[left].cover + grown[left + 1].cover;
    }
    fitted_tree *stored;
    int32_t *queue;
    TRY(ensemble_add_tree(context, b->model, size, 0, &stored));
    TRY(HOST_SCRATCH(context, queue, size));
    for (int32_t i = 0, queued = 1; i < size; i++) {
        const grown_node *from = &grown[queue[i]];
        tree_node *node = &stored->nodes[i];
        *node = (tree_node){.category_set = NO_CATEGORY_SET,
                            .cover = finite_float(from->cover),
                            .gain = from->gain};
        if (!from->split.left) {
            stored->values[i] = from->value;
            continue;
        }
        node->left = queued;
        node->feature = from->split.feature;
        node->threshold = bin_edge(&b->cuts, node->feature, from->split.rule / 2 + 1);
        node->missing_left = from->split.rule % 2;
        queue[queued++] = from->split.left;
        queue[queued++] = from->split.left + 1;
    }
    return RISQ_OK;
}

static risq_status collect_trees(risq_context *context, const booster *b, int count)
{
    scope_mark mark = scope_open(context);
    int32_t sizes[MOST_SHELVES];
    grown_node *grown;
    int64_t shelf_length = b->grower.most_nodes;
    TRY(DOWNLOAD(context, sizes, b->shelf_sizes, count));
    int64_t nodes = (count - 1) * shelf_length + sizes[count - 1];
    TRY(HOST_SCRATCH(context, grown, nodes));
    TRY(DOWNLOAD(context, grown, b->shelves, nodes));
    for (int i = 0; i < count; i++)
        TRY(store_tree(context, b, grown + i * shelf_length, sizes[i]));
    scope_close(context, mark);
    return RISQ_OK;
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
        TRY(collect_trees(context, b, count));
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
