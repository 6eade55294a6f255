#include "boost/quantiles.h"

#include "boost/ops.h"

/* Trees of many nodes take shorter digits, and so more passes, to keep their buckets few. */
enum { MOST_DIGIT_BITS = 8, LEAST_DIGIT_BITS = 2, USUAL_MOST_BUCKETS = 1 << 23 };

static risq_status search_create(risq_context *context, int32_t most_nodes, quantile_search *search)
{
    int64_t searches = (int64_t)most_nodes * NEIGHBOURS;
    int bits = MOST_DIGIT_BITS;
    while (bits > LEAST_DIGIT_BITS && searches << bits > USUAL_MOST_BUCKETS)
        bits /= 2;
    *search = (quantile_search){.most_nodes = most_nodes, .digit_bits = bits};
    TRY(SCRATCH(context, search->nodes, most_nodes));
    return ZEROED_SCRATCH(context, search->buckets, searches << bits);
}

static risq_status find_quantiles(risq_context *context, const residual_rows *source, int64_t rows,
                                  pick_digits_args pick)
{
    pick.is_weighted = source->is_weighted;
    pick.count = pick.search.most_nodes;
    for (; pick.bits_found < RESIDUAL_BITS; pick.bits_found += pick.search.digit_bits) {
        TRY(RUN(context, boost, tally_digits, .source = *source, .search = pick.search,
                .bits_found = pick.bits_found, .count = rows, .buckets = pick.search.buckets));
        TRY(sum_over_workers(context, (int64_t *)pick.search.buckets,
                             (int64_t)pick.search.most_nodes * NEIGHBOURS
                                 << pick.search.digit_bits));
        TRY(RUN_WITH(context, boost, pick_digits, &pick));
    }
    return RISQ_OK;
}

risq_status label_quantile(risq_context *context, const boost_targets *given, double alpha,
                           double *quantile)
{
    scope_mark mark = scope_open(context);
    residual_rows source = {
        .wanted = given->wanted, .is_weighted = given->is_weighted, .all_rows = given->share.total};
    pick_digits_args pick = {.alpha = alpha};
    float found;
    TRY(UPLOAD(context, source.largest, given->largest, REDUCTION_LANES));
    TRY(search_create(context, 1, &pick.search));
    TRY(SCRATCH(context, pick.values, 1));
    TRY(find_quantiles(context, &source, given->count, pick));
    TRY(DOWNLOAD(context, &found, pick.values, 1));
    *quantile = found;
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status leaf_refit_create(risq_context *context, const grower *g, leaf_refit *created)
{
    *created = (leaf_refit){.grown = g};
    if (g->plan.limits.directions)
        TRY(SCRATCH(context, created->subtrees, g->most_nodes));
    return search_create(context, g->most_nodes, &created->search);
}

risq_status refit_leaves(risq_context *context, const leaf_refit *refit, const objective *goal,
                         residual_rows source, const double *rate, const double *covers,
                         float *values)
{
    const grower *g = refit->grown;
    for (source.output = 0; source.output < goal->outputs; source.output++)
        TRY(find_quantiles(context, &source, g->plan.page.rows,
                           (pick_digits_args){.search = refit->search,
                                              .alpha = alpha_of(goal, source.output),
                                              .nodes = &g->front.sizes->nodes,
                                              .rate = rate,
                                              .values = values}));
    if (!refit->subtrees)
        return RISQ_OK;
    return RUN(context, boost, order_leaves, .front = g->front, .covers = covers,
               .subtrees = refit->subtrees, .values = values, .count = 1);
}
