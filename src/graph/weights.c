#include "graph/weights.h"

#include "frame/compute.h"

risq_status read_graph_weights(risq_context *context, const risq_column *column, double **weights)
{
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID, "weights must be numbers, not %s",
                    type_name(column->view.type));
    uint64_t lanes[REDUCTION_LANES];
    TRY(column_move(context, column, context->device, &column));
    TRY(SCRATCH(context, *weights, column->rows));
    REDUCE(context, lanes, graph, read_edge_weights, .source = column->view, .weights = *weights,
           .count = column->rows);
    if (!lanes[0])
        return RISQ_OK;
    long long row = first_faulty_row(lanes[0]);
    double size;
    TRY(DOWNLOAD(context, &size, *weights + row, 1));
    const char *fault = is_finite(size) ? "negative" : "infinite";
    return FAIL_AT_ROW(
        context, row,
        "row {row} is %s, and a weight must be a finite number, 0 or more. Replace it, or "
        "filter the row out.",
        is_nan(size) ? "null or NaN" : fault);
}

risq_status weigh_edges(risq_context *context, const risq_frame *frame, const char *text,
                        double **weights)
{
    const risq_column *column;
    double total;
    TRY(compute_column(context, frame, "weight", text, &column));
    TRY(locate(context, read_graph_weights(context, column, weights), "weight \"%.200s\"", text));
    return sum_all_weights(context, *weights, frame->rows, &total);
}

risq_status sum_weights_in_runs(risq_context *context, const double *weights, int64_t count,
                                const int32_t *offsets, int64_t runs, double *sums)
{
    scope_mark mark = scope_open(context);
    sum_weight_runs_args args = {
        .tiers = {weights}, .offsets = offsets, .sums = sums, .count = runs};
    for (int tier = 1; weights && tier < TIERS && count >= TIER_STEP; tier++) {
        double *above;
        count /= TIER_STEP;
        TRY(SCRATCH(context, above, count));
        TRY(RUN(context, graph, sum_tier, .below = args.tiers[tier - 1], .sums = above,
                .count = count));
        args.tiers[tier] = above;
    }
    TRY(RUN_WITH(context, graph, sum_weight_runs, &args));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sum_all_weights(risq_context *context, const double *weights, int64_t count,
                            double *total)
{
    const int32_t ends[] = {0, (int32_t)count};
    int32_t *offsets;
    double *sum;
    TRY(UPLOAD(context, offsets, ends, COUNT_OF(ends)));
    TRY(SCRATCH(context, sum, 1));
    TRY(sum_weights_in_runs(context, weights, count, offsets, 1, sum));
    TRY(DOWNLOAD(context, total, sum, 1));
    if (*total > 1e306)
        return FAIL(context, RISQ_INVALID,
                    "the weights add up to more than 1e306. Divide them by a constant.");
    return RISQ_OK;
}
