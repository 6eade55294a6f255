#include "cluster/weights.h"

#include "metrics/targets.h"
#include "primitives/primitives.h"

risq_status weigh_rows(risq_context *context, const risq_column *column, int64_t rows,
                       row_weights *weights)
{
    *weights = (row_weights){.unit = 1, .rows = rows};
    if (!column)
        return RISQ_OK;
    targets given = {.labels = column, .weights = column};
    targets_view view;
    TRY(prepare_targets(context, &given, rows, &view));
    weights->given = view.weights;
    weights->unit = MIN(power_of_two(FIXED_BITS) / view.weight_scale, 0x1p1023);
    return RISQ_OK;
}

risq_status span_weighted(risq_context *context, const row_weights *weights, real_matrix values,
                          magnitudes *span)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, cluster, largest_product, .weights = *weights, .values = values,
           .count = values.rows * values.width);
    *span = (magnitudes){lanes[1] ? real_of(~lanes[1]) : 0, real_of(lanes[0])};
    return RISQ_OK;
}

risq_status weighted_total(risq_context *context, const row_weights *weights, const double *values,
                           double *total)
{
    const real_matrix column = {values, weights->rows, 1, true};
    uint64_t lanes[REDUCTION_LANES];
    magnitudes span;
    TRY(span_weighted(context, weights, column, &span));
    REDUCE(context, lanes, cluster, sum_products, .weights = *weights, .values = column,
           .scale = fixed_scale(span.largest), .count = column.rows);
    *total = total_of_lanes(lanes) / fixed_scale(span.largest);
    return RISQ_OK;
}

risq_status sort_keyed_rows(risq_context *context, key_rows_args *order)
{
    order->count = order->weights.rows;
    TRY(SCRATCH(context, order->keys, order->count));
    TRY(SCRATCH(context, order->rows, order->count));
    TRY(RUN_WITH(context, cluster, key_rows, order));
    return sort_pairs(context, order->keys, order->rows, order->count, 64);
}
