#include "selection/selector.h"

#include "prep/transformer.h"

/* NULL if every option that was changed is one that the method reads. */
static const char *unused_option(const risq_selector_options *options)
{
    risq_selector_options usual;
    risq_selector_defaults(&usual, sizeof usual);
    int64_t method = options->method;
    bool takes_best = method == RISQ_SELECT_K_BEST || method == RISQ_SELECT_PERCENTILE;
    bool is_recursive = method == RISQ_SELECT_RECURSIVE;
    bool has_model = is_recursive || method == RISQ_SELECT_FROM_MODEL;
    if (options->score != usual.score && !takes_best && method != RISQ_SELECT_CORRELATION)
        return "score";
    if (options->threshold != usual.threshold && (takes_best || is_recursive))
        return "threshold";
    if (options->unit != usual.unit && method != RISQ_SELECT_FROM_MODEL)
        return "unit";
    if (options->count != usual.count && !has_model && method != RISQ_SELECT_K_BEST)
        return "count";
    if (options->share != usual.share && !(is_recursive && options->count < 0))
        return "share";
    if (options->step != usual.step && !is_recursive)
        return "step";
    if (options->importance != usual.importance && !has_model)
        return "importance";
    bool takes_percent = method == RISQ_SELECT_PERCENTILE;
    return options->percentile != usual.percentile && !takes_percent ? "percentile" : NULL;
}

risq_status selector_begin(risq_context *context, const risq_selector_options *options,
                           risq_selector_method first, risq_selector_method last,
                           const char *const *names, int64_t width, selecting *work)
{
    feature_schema *schema;
    TRY(schema_create(context, names, width, &schema));
    TRY(transformer_create(context, &select_kind, options, schema, schema, &work->transformer));
    work->options = work->transformer->options;
    int64_t method = work->options->method;
    if (method < first || method > last)
        return FAIL(context, RISQ_INVALID, "that method is for %s",
                    method == RISQ_SELECT_RECURSIVE    ? "risq_selector_eliminate"
                    : method == RISQ_SELECT_FROM_MODEL ? "risq_selector_from_model"
                                                       : "risq_selector_fit");
    const char *unused = unused_option(work->options);
    if (unused)
        return FAIL(context, RISQ_INVALID,
                    "this method has no use for %s. Leave it out, or choose another.", unused);
    return choice_create(context, width, &work->choice);
}

risq_status selector_hand_over(risq_context *context, const selecting *work,
                               risq_transformer **selector)
{
    bool keeps_some = false;
    for (int32_t i = 0; i < work->choice->width; i++)
        keeps_some |= work->choice->ranks[i] == KEPT;
    if (!keeps_some)
        warn(context, "No features were selected. Lower the threshold, or ask for more of them.");
    TRY(transformer_set_fitted(context, work->transformer, work->choice));
    return hand_over(context, work->transformer, selector);
}

risq_status sort_scores(risq_context *context, const double *scores, int64_t count,
                        score_order order, ranked_item **sorted)
{
    TRY(HOST_SCRATCH(context, *sorted, count));
    double sign = order == LOWEST_FIRST ? 1 : -1;
    for (int64_t i = 0; i < count; i++)
        (*sorted)[i] = (ranked_item){.key = sign * comparable_score(scores[i]), .item = i};
    sort_items(*sorted, count);
    return RISQ_OK;
}

int64_t count_to_keep(risq_context *context, const selecting *work)
{
    int64_t count = work->options->count, width = work->choice->width;
    if (count > width)
        warn(context, "%lld features were asked for, and there are only %lld to choose from",
             (long long)count, (long long)width);
    return count < 0 ? width : MIN(count, width);
}
