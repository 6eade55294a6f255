#include "search/summary.h"

#include "primitives/ranking.h"
#include "risq/search.h"

score_summary summarize_values(const double *values, int64_t count, int64_t stride)
{
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < count; i++)
        sum += values[i * stride];
    double mean = sum / (double)count;
    for (int64_t i = 0; i < count; i++)
        squares += (values[i * stride] - mean) * (values[i * stride] - mean);
    double deviation = sqrt(squares / (double)count);
    return (score_summary){is_nan(mean) ? the_nan() : mean,
                           is_nan(deviation) ? the_nan() : deviation};
}

static risq_status summarize(risq_context *context, const double *scores, int64_t candidates,
                             int64_t folds, double *means, double *deviations, int32_t *ranks)
{
    REQUIRE(context, scores);
    REQUIRE(context, means);
    REQUIRE(context, deviations);
    REQUIRE(context, ranks);
    if (candidates < 1 || candidates > INT32_MAX || folds < 1)
        return FAIL(context, RISQ_INVALID, "cannot summarize %lld candidates on %lld folds",
                    (long long)candidates, (long long)folds);
    ranked_item *ranked;
    TRY(HOST_SCRATCH(context, ranked, candidates));
    for (int64_t i = 0; i < candidates; i++) {
        score_summary found = summarize_values(scores + i * folds, folds, 1);
        means[i] = found.mean;
        deviations[i] = found.deviation;
        ranked[i] = highest_first(found.mean, i);
    }
    sort_items(ranked, candidates);
    for (int32_t i = 0, rank = 1; i < candidates; i++) {
        if (i > 0 && (ranked[i].key != ranked[i - 1].key || ranked[i].tie != ranked[i - 1].tie))
            rank = i + 1;
        ranks[ranked[i].item] = rank;
    }
    return RISQ_OK;
}

risq_status risq_scores_summarize(risq_context *context, const double *scores, int64_t candidates,
                                  int64_t folds, double *means, double *deviations, int32_t *ranks)
{
    return PUBLIC_CALL(context,
                       summarize(context, scores, candidates, folds, means, deviations, ranks));
}
