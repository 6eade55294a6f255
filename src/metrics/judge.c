#include "metrics/judge.h"

#include "primitives/primitives.h"

/* NULL if any finite label will do. */
static const value_rule *rule_for_labels(int32_t kind)
{
    static const value_rule logged = {{.least = ABOVE_MINUS_ONE, .most = DBL_MAX},
                                      "labels must be above -1"},
                            divisors = {{-DBL_MAX, DBL_MAX, .excludes_zero = true},
                                        "labels must not be 0"};
    switch (kind) {
    case RISQ_LOG_LOSS:
    case RISQ_ERROR_RATE:
        return &share_labels;
    case RISQ_RMSLE:
        return &logged;
    case RISQ_MAPE:
        return &divisors;
    case RISQ_POISSON_LOG_LOSS:
    case RISQ_GAMMA_LOG_LOSS:
    case RISQ_GAMMA_DEVIANCE:
    case METRIC_TWEEDIE_LOG_LOSS:
        return &count_labels;
    default:
        return judges_order(kind) ? &binary_labels : NULL;
    }
}

static risq_status check_metric_labels(risq_context *context, const metric_judge *j,
                                       const risq_column *labels, int32_t kind)
{
    if (j->outputs > 1 && kind != METRIC_QUANTILE)
        return check_classes(context, &j->targets, labels, j->outputs, NULL);
    const value_rule *rule = rule_for_labels(kind);
    return rule ? check_values(context, &j->targets, labels, rule, NULL) : RISQ_OK;
}

risq_status judge_create(risq_context *context, targets given, int64_t rows, int32_t outputs,
                         const metric_choice *metrics, int metric_count, metric_judge *created)
{
    *created = (metric_judge){
        .rows = rows, .outputs = outputs, .metrics = metrics, .metric_count = metric_count};
    TRY(prepare_targets(context, &given, rows, &created->targets));
    TRY(adopt(context, scope_owner(context), given.labels));
    TRY(adopt(context, scope_owner(context), given.weights));
    bool only_sorts = metric_count > 0;
    for (int i = 0; i < metric_count; i++) {
        only_sorts &= judges_order(metrics[i].kind);
        created->sorts |= judges_order(metrics[i].kind);
        TRY(check_metric_labels(context, created, given.labels, metrics[i].kind));
    }
    if (!only_sorts)
        TRY(SCRATCH(context, created->terms, rows));
    TRY(ZEROED_SCRATCH(context, created->sums, 1));
    return RUN(context, metrics, sum_weights, .targets = created->targets, .count = rows,
               .result = created->sums->weight);
}

risq_status rank_scores(risq_context *context, const targets_view *view, column_view scores,
                        int64_t rows, int32_t positive_label, ranking *ranked)
{
    int32_t *order;
    ranked->count = rows;
    TRY(SCRATCH(context, ranked->keys, rows));
    TRY(SCRATCH(context, order, rows));
    TRY(RUN(context, metrics, descending_keys, .scores = scores, .keys = ranked->keys,
            .order = order, .count = rows));
    TRY(sort_pairs(context, ranked->keys, order, rows, 64));
    for (int label = 0; label < 2; label++)
        TRY(SCRATCH(context, ranked->before[label], (rows + 1) * WEIGHT_LIMBS));
    TRY(RUN(context, metrics, class_weights, .targets = *view, .positive_label = positive_label,
            .order = order, .ranked = *ranked, .count = rows));
    for (int label = 0; label < 2; label++)
        TRY(wide_prefix_sums(context, ranked->before[label], rows, WEIGHT_LIMBS));
    return RISQ_OK;
}

/* Leaves `ranked` empty if it would not be much shorter than the whole. */
static risq_status rank_condensed(risq_context *context, const targets_view *view,
                                  column_view scores, int64_t rows, int32_t positive_label,
                                  ranking *ranked)
{
    enum { LEAST_ROWS = 1 << 20, LEAST_ROWS_A_POSITIVE = 2 * ENTRIES_A_POSITIVE };
    *ranked = (ranking){0};
    if (view->weights.values || rows < LEAST_ROWS)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    ranking whole = {.count = rows};
    int32_t *flags;
    selection positives;
    uint64_t found[REDUCTION_LANES];
    TRY(SCRATCH(context, whole.keys, rows));
    TRY(SCRATCH(context, flags, rows + 1));
    REDUCE(context, found, metrics, flag_positive_keys, .scores = scores, .labels = view->labels,
           .positive_label = positive_label, .keys = whole.keys, .flags = flags, .count = rows);
    if ((int64_t)found[0] * LEAST_ROWS_A_POSITIVE > rows) {
        scope_close(context, mark);
        return RISQ_OK;
    }
    TRY(sort_pairs(context, whole.keys, flags, rows, 64));
    TRY(select_rows(context, flags, rows, &positives));
    ranked->count = ENTRIES_A_POSITIVE * positives.count + 1;
    TRY(SCRATCH(context, ranked->keys, ranked->count));
    for (int label = 0; label < 2; label++)
        TRY(SCRATCH(context, ranked->before[label], (ranked->count + 1) * WEIGHT_LIMBS));
    TRY(RUN(context, metrics, condense_ranking, .whole = whole, .positives_before = flags,
            .places = positives.rows, .targets = *view, .condensed = *ranked,
            .count = positives.count + 1));
    for (int label = 0; label < 2; label++)
        TRY(wide_prefix_sums(context, ranked->before[label], ranked->count, WEIGHT_LIMBS));
    return RISQ_OK;
}

static risq_status sum_and_finish(risq_context *context, const metric_judge *j,
                                  finish_metric_args finish)
{
    finish.outputs = j->outputs;
    finish.sums = j->sums;
    finish.count = 1;
    TRY(RUN(context, metrics, sum_terms, .terms = j->terms, .largest = j->sums->largest,
            .count = j->rows, .result = j->sums->terms));
    return RUN_WITH(context, metrics, finish_metric, &finish);
}

static risq_status judge_order(risq_context *context, const metric_judge *j, column_view scores,
                               int32_t output, double *values)
{
    scope_mark mark = scope_open(context);
    ranking ranked;
    if (output > 0)
        scores.values = (const double *)scores.values + output;
    int32_t positive_label = j->outputs > 1 ? output : 1;
    TRY(rank_condensed(context, &j->targets, scores, j->rows, positive_label, &ranked));
    if (!ranked.keys)
        TRY(rank_scores(context, &j->targets, scores, j->rows, positive_label, &ranked));
    metric_judge of_entries = *j;
    of_entries.rows = ranked.count;
    if (!of_entries.terms)
        TRY(SCRATCH(context, of_entries.terms, ranked.count));
    j = &of_entries;
    for (int i = 0; i < j->metric_count; i++) {
        int32_t kind = j->metrics[i].kind;
        if (!judges_order(kind))
            continue;
        TRY(RUN(context, metrics, order_terms, .ranked = ranked, .kind = kind,
                .parameter = j->metrics[i].parameter, .terms = j->terms, .count = j->rows,
                .result = j->sums->largest));
        TRY(sum_and_finish(context, j,
                           (finish_metric_args){.kind = kind,
                                                .is_macro = j->metrics[i].is_macro,
                                                .output = output,
                                                .ranked = ranked,
                                                .value = values + i}));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status judge_scores(risq_context *context, const metric_judge *j, column_view scores,
                         double *values)
{
    for (int i = 0; i < j->metric_count; i++) {
        int32_t kind = j->metrics[i].kind;
        if (judges_order(kind))
            continue;
        TRY(RUN(context, metrics, loss_terms, .targets = j->targets, .scores = scores,
                .outputs = j->outputs, .measured = j->metrics[i], .terms = j->terms,
                .count = j->rows, .result = j->sums->largest));
        TRY(sum_and_finish(context, j, (finish_metric_args){.kind = kind, .value = values + i}));
    }
    for (int32_t output = 0; j->sorts && output < j->outputs; output++)
        TRY(judge_order(context, j, scores, output, values));
    return RISQ_OK;
}
