#include "cluster/weights.h"

#include "core/workers.h"
#include "primitives/primitives.h"
#include "primitives/ranking.h"

risq_status weigh_rows(risq_context *context, const risq_column *column, int64_t rows,
                       weighted_rows *weights)
{
    worker_share share;
    magnitudes span;
    TRY(find_share(context, rows, &share));
    *weights = (weighted_rows){
        .unit = 1, .rows = rows, .before = share.first, .after = share.total - share.first - rows};
    if (!column)
        return RISQ_OK;
    weights->given = column->view;
    TRY(span_weighted(context, weights, (real_matrix){.rows = rows, .width = 1}, &span));
    weights->unit = MIN(power_of_two(FIXED_BITS) / fixed_scale(span.largest), 0x1p1023);
    return RISQ_OK;
}

risq_status span_weighted(risq_context *context, const weighted_rows *weights, real_matrix values,
                          magnitudes *span)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE_MAXIMA(context, lanes, cluster, largest_product, .weights = *weights, .values = values,
                  .count = values.rows * values.width);
    *span = (magnitudes){lanes[1] ? real_of(~lanes[1]) : 0, real_of(lanes[0])};
    return RISQ_OK;
}

risq_status weighted_total(risq_context *context, const weighted_rows *weights,
                           const double *values, double *total)
{
    const real_matrix column = {values, weights->rows, 1, true};
    uint64_t lanes[REDUCTION_LANES];
    magnitudes span;
    TRY(span_weighted(context, weights, column, &span));
    REDUCE_SUMS(context, lanes, cluster, sum_products, .weights = *weights, .values = column,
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

/* This worker's first `count` rows, on the host, by their numbers among all workers' rows. */
static risq_status place_own_rows(risq_context *context, key_rows_args *order, int64_t count,
                                  ranked_item **placed)
{
    uint64_t *keys;
    int32_t *rows;
    TRY(HOST_SCRATCH(context, *placed, count));
    if (count == 0)
        return RISQ_OK;
    TRY(HOST_SCRATCH(context, keys, count));
    TRY(HOST_SCRATCH(context, rows, count));
    TRY(sort_keyed_rows(context, order));
    TRY(DOWNLOAD(context, keys, order->keys, count));
    TRY(DOWNLOAD(context, rows, order->rows, count));
    for (int64_t i = 0; i < count; i++)
        (*placed)[i] = (ranked_item){.tie = keys[i], .item = order->weights.before + rows[i]};
    return RISQ_OK;
}

risq_status find_leading_rows(risq_context *context, key_rows_args order, int64_t count,
                              leading_rows *found)
{
    int64_t offered = MIN(count, order.weights.rows), size = offered * (int64_t)sizeof(ranked_item);
    ranked_item *placed;
    int32_t *rows;
    TRY(place_own_rows(context, &order, offered, &placed));
    if (has_workers(context)) {
        TRY(gather_bytes(context, placed, size, (const void **)&placed, &size));
        sort_items(placed, size / (int64_t)sizeof *placed);
    }
    TRY(HOST_SCRATCH(context, rows, count));
    found->keyed = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t row = placed[i].item - order.weights.before;
        rows[i] = row >= 0 && row < order.weights.rows ? (int32_t)row : -1;
        found->keyed += placed[i].tie != LAST_KEY;
    }
    return UPLOAD(context, found->rows, rows, count);
}
