/* SHAP values; shap_math.h has the method. Memory is bounded by taking a piece of the rows at a
 * time, and for each of its outputs a list of the trees at a time. */
#include "ensemble/drivers.h"
#include "ensemble/edges.h"
#include "ensemble/quadrature.h"

enum { MOST_CREDITS = 1 << 23, MOST_STACK_WORDS = 1 << 24 };
enum { WARPS_PER_MULTIPROCESSOR = 32, PROGRESS_STEPS = 1000 };

/* One credit is at most twice its tree's largest leaf, and so is the sum of a feature's in that
 * tree. These powers of two keep them within what add_credit and an int64 can hold. */
enum { LEAF_BITS = 48, TOTAL_BITS = 60 };

typedef struct explainer {
    const evaluation *call;
    shap_rows rows;
    int64_t piece_rows;
    const uint32_t *sets;
    double *scales;   /* on the host, one an output */
    double *expected; /* likewise */
    double work;      /* rows times nodes, for each output */
    double work_done;
} explainer;

static tree_series series_of(const evaluation *call, int32_t output)
{
    int32_t leaf_size = call->model->shape.leaf_size;
    return (tree_series){call->first_tree + output / leaf_size, call->end_tree,
                         trees_per_round(call->model), output % leaf_size};
}

static void measure_output(explainer *e, int32_t output)
{
    const ensemble *model = e->call->model;
    tree_series series = series_of(e->call, output);
    double largest = 0, total = 0;
    for (int64_t i = series.first; i < series.end; i += series.step) {
        const fitted_tree *tree = &model->trees[i];
        float own = 0;
        for (int64_t node = 0; node < tree->size; node++)
            own = MAX(own, fabsf(tree->values[node * model->shape.leaf_size + series.slot]));
        largest = MAX(largest, own);
        total += own;
        e->work += (double)(tree->size - 1) * (double)e->call->rows.end;
    }
    int leaf_exponent, total_exponent;
    (void)frexp(largest, &leaf_exponent);
    (void)frexp(total, &total_exponent);
    e->scales[output] = power_of_two(MIN(LEAF_BITS - leaf_exponent, TOTAL_BITS - total_exponent));
}

static risq_status prepare(risq_context *context, const evaluation *call, explainer *e)
{
    int32_t features = call->rows.features, outputs = call->model->shape.outputs;
    int64_t fitting = MAX(MOST_CREDITS / ((int64_t)features * outputs * SHAP_BLOCK), 1);
    int64_t blocks = MIN(fitting, ceiling_division(call->rows.end, SHAP_BLOCK));
    *e = (explainer){.call = call,
                     .rows = {.features = features, .outputs = outputs},
                     .piece_rows = blocks * SHAP_BLOCK};
    TRY(SCRATCH(context, e->rows.values, e->piece_rows * features));
    TRY(SCRATCH(context, e->rows.credits, e->piece_rows * features * outputs));
    TRY(HOST_SCRATCH(context, e->scales, outputs));
    TRY(HOST_SCRATCH(context, e->expected, outputs));
    for (int32_t output = 0; output < outputs; output++)
        measure_output(e, output);
    return place_sets(context, call->model->sealed, &e->sets);
}

static risq_status allocate_stacks(risq_context *context, int32_t depth, explain_trees_args *args)
{
    args->stack_words = (int64_t)(depth + 1) * FRAME_WORDS;
    int64_t warps = (int64_t)context->on.multiprocessors * WARPS_PER_MULTIPROCESSOR;
    int64_t fitting = MOST_STACK_WORDS / (args->stack_words * SHAP_BLOCK);
    int64_t bytes = args->stack_words * SHAP_BLOCK * (int64_t)sizeof *args->stacks;
    fitting = MIN(fitting, room_under_limit(context) / 2 / bytes);
    args->workers = MAX(MIN(warps, fitting), warps ? 1 : context->on.threads);
    return SCRATCH(context, args->stacks, args->workers * args->stack_words * SHAP_BLOCK);
}

/* Enough for one op, and to give every worker a block, which on the CPU may be a short one. */
static int64_t choose_slice_rows(const risq_context *context, const edge_list *list,
                                 int64_t workers)
{
    double rows = seconds_per_op(context) / (list->edge_count * EDGE_SECONDS);
    int64_t least = context->on.multiprocessors ? workers / list->tree_count / 4 : workers / 4;
    return MAX((int64_t)(rows / SHAP_BLOCK), least + 1) * SHAP_BLOCK;
}

static risq_status weigh_edges(risq_context *context, const edge_list *list, int32_t pass,
                               int32_t passes, edge_weights *weights)
{
    weigh_edges_args args = {.shares = list->shares, .weights = weights, .count = list->edge_count};
    for (int i = 0; i < PASS_POINTS; i++) {
        quadrature_point point = gauss_legendre_point(pass * PASS_POINTS + i, passes * PASS_POINTS);
        args.points.at[i] = point.place;
        args.point_weights.at[i] = point.weight;
    }
    return RUN_WITH(context, ensemble, weigh_edges, &args);
}

static risq_status report_work(risq_context *context, explainer *e, double work)
{
    const evaluation *call = e->call;
    e->work_done += work;
    double rows = (double)call->rows_before + (double)call->rows.end * e->work_done / e->work;
    TRY(wait_for_device(context));
    return report_progress(context, "explaining",
                           llround(PROGRESS_STEPS * rows / (double)call->all_rows), PROGRESS_STEPS);
}

static risq_status explain_list(risq_context *context, explainer *e, edge_list list, int32_t output,
                                int64_t rows)
{
    edge_weights *weights;
    TRY(PLACE(context, list.edges, list.edge_count));
    TRY(PLACE(context, list.shares, list.edge_count));
    TRY(PLACE(context, list.starts, list.tree_count + 1));
    TRY(SCRATCH(context, weights, list.edge_count));
    explain_trees_args args = {.edges = list.edges,
                               .weights = weights,
                               .starts = list.starts,
                               .sets = e->sets,
                               .tree_count = list.tree_count,
                               .output = output,
                               .scale = e->scales[output],
                               .rows = e->rows};
    TRY(allocate_stacks(context, list.depth, &args));
    int64_t slice_rows = choose_slice_rows(context, &list, args.workers);
    int32_t passes = (int32_t)ceiling_division(list.path_features, INT64_C(2) * PASS_POINTS);
    for (int32_t pass = 0; pass < passes; pass++) {
        TRY(weigh_edges(context, &list, pass, passes, weights));
        for (args.first = 0; args.first < rows; args.first = args.end) {
            args.end = MIN(args.first + slice_rows, rows);
            TRY(RUN_WITH(context, ensemble, explain_trees, &args));
            TRY(report_work(context, e,
                            (double)(args.end - args.first) * list.edge_count / passes));
        }
    }
    return RISQ_OK;
}

static risq_status explain_output(risq_context *context, explainer *e, int32_t output, int64_t rows)
{
    e->expected[output] = 0;
    for (tree_series series = series_of(e->call, output); series.first < series.end;) {
        scope_mark mark = scope_open(context);
        edge_list list;
        TRY(list_edges(context, e->call->model, &series, &list));
        e->expected[output] += list.expected;
        if (list.edge_count > 0)
            TRY(explain_list(context, e, list, output, rows));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status write_piece(risq_context *context, const explainer *e, walked_rows rows)
{
    const evaluation *call = e->call;
    int32_t *numbers;
    TRY(HOST_SCRATCH(context, numbers, call->width));
    memset(numbers, -1, (size_t)call->width * sizeof *numbers);
    for (int32_t feature = 0; feature < rows.features; feature++)
        numbers[call->model->sealed->columns[feature]] = feature;
    write_contributions_args args = {.rows = e->rows,
                                     .numbers = numbers,
                                     .width = (int32_t)call->width,
                                     .scales = e->scales,
                                     .expected = e->expected,
                                     .rule = call->rule,
                                     .first_row = rows.first,
                                     .result = call->result,
                                     .count = (rows.end - rows.first) * e->rows.outputs *
                                              (call->width + 1)};
    TRY(PLACE(context, args.numbers, call->width));
    TRY(PLACE(context, args.scales, e->rows.outputs));
    TRY(PLACE(context, args.expected, e->rows.outputs));
    return RUN_WITH(context, ensemble, write_contributions, &args);
}

static risq_status explain_piece(risq_context *context, explainer *e, walked_rows rows)
{
    int64_t cells =
        ceiling_division(rows.end - rows.first, SHAP_BLOCK) * SHAP_BLOCK * rows.features;
    TRY(RUN(context, ensemble, block_values, .rows = rows, .values = e->rows.values,
            .count = cells));
    TRY(fill_memory(context, e->rows.credits, 0,
                    cells * e->rows.outputs * (int64_t)sizeof *e->rows.credits));
    for (int32_t output = 0; output < e->rows.outputs; output++)
        TRY(explain_output(context, e, output, rows.end - rows.first));
    return write_piece(context, e, rows);
}

risq_status explain_rows(risq_context *context, const evaluation *call)
{
    explainer e;
    TRY(prepare(context, call, &e));
    for (walked_rows rows = call->rows; rows.first < call->rows.end; rows.first = rows.end) {
        scope_mark mark = scope_open(context);
        rows.end = MIN(rows.first + e.piece_rows, call->rows.end);
        TRY(explain_piece(context, &e, rows));
        scope_close(context, mark);
    }
    return RISQ_OK;
}
