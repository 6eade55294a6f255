#include "forest/lesson.h"

#include <float.h>

#include "core/workers.h"
#include "forest/ops.h"
#include "forest/sizes.h"
#include "metrics/targets.h"

static risq_status check_forest_labels(risq_context *context, const risq_forest_options *options,
                                       const risq_column *labels, const risq_column *weights)
{
    static const value_rule reals = {{.least = -FLT_MAX, .most = FLT_MAX},
                                     "labels must be within float32's range"};
    targets_view view = view_of_targets(labels, weights);
    int32_t classes = forest_classes(options);
    if (classes)
        return locate(context, check_classes(context, &view, labels, classes, NULL),
                      "n_classes is %d", classes);
    if (options->criterion == RISQ_CRITERION_POISSON)
        TRY(locate(context, check_values(context, &view, labels, &count_labels, NULL),
                   "the Poisson criterion"));
    return check_values(context, &view, labels, &reals, NULL);
}

static risq_status survey(risq_context *context, const risq_forest_options *options, lesson *read)
{
    uint64_t lanes[REDUCTION_LANES];
    REDUCE_MAXIMA(context, lanes, forest, survey_labels, .labels = read->labels,
                  .members = read->weighted, .count = read->weighted.count);
    read->lowest = real_of_ordered(~lanes[LOWEST_LABEL_LANE]);
    read->highest = real_of_ordered(lanes[HIGHEST_LABEL_LANE]);
    if (options->criterion == RISQ_CRITERION_POISSON && read->highest == 0)
        return FAIL(context, RISQ_INVALID, "the Poisson criterion needs a label above 0");
    return RISQ_OK;
}

risq_status balance_weights(risq_context *context, const lesson *taught, const population *members,
                            const int32_t *counts, int32_t trees, double *weights)
{
    uint64_t *totals;
    TRY(ZEROED_SCRATCH(context, totals, (int64_t)trees * taught->classes));
    TRY(RUN(context, forest, total_classes, .labels = taught->labels, .members = *members,
            .counts = counts, .classes = taught->classes, .count = trees * members->count,
            .buckets = totals));
    TRY(sum_over_workers(context, (int64_t *)totals, (int64_t)trees * taught->classes));
    return RUN(context, forest, balance_classes, .totals = totals, .weights = weights,
               .classes = taught->classes, .count = trees);
}

static risq_status list_class_weights(risq_context *context, const char *text, int32_t classes,
                                      const double **listed)
{
    double *weights;
    TRY(parse_class_weights(context, text, classes, "\"balanced\", \"balanced_subsample\"",
                            &weights));
    return UPLOAD(context, *listed, weights, classes);
}

/* Leaves `weights` NULL if the rows keep their own. */
static risq_status read_class_weights(risq_context *context, const risq_forest_options *options,
                                      lesson *read, const double **weights)
{
    const char *text = options->class_weight;
    if (!text)
        return RISQ_OK;
    if (!read->classes)
        return FAIL(context, RISQ_INVALID, "class_weight is for a classifier. Leave it out.");
    bool by_bag = strcmp(text, "balanced_subsample") == 0;
    read->balances_bags = by_bag && options->bootstrap;
    if (read->balances_bags)
        return RISQ_OK;
    if (!by_bag && strcmp(text, "balanced") != 0)
        return list_class_weights(context, text, read->classes, weights);
    double *balanced;
    TRY(SCRATCH(context, balanced, read->classes));
    *weights = balanced;
    return balance_weights(context, read, &read->weighted, NULL, 1, balanced);
}

static risq_status read_draws(risq_context *context, const risq_forest_options *options,
                              bagging *bags)
{
    static const size_rule rule = {"max_samples", 1, DBL_MAX, false, NULL};
    bags->draws = options->bootstrap ? bags->members.all_count : 0;
    if (!options->max_samples)
        return RISQ_OK;
    if (!options->bootstrap)
        return FAIL(context, RISQ_INVALID,
                    "max_samples needs bootstrap. Turn that on, or leave max_samples out.");
    TRY(read_size(context, &rule, options->max_samples, bags->members.total, &bags->draws));
    if (bags->draws > INT32_MAX)
        return FAIL(context, RISQ_INVALID,
                    "max_samples asks for 2^31 or more draws a tree (a fraction is of the total "
                    "weight, %g). Give a smaller whole number.",
                    bags->members.total);
    return RISQ_OK;
}

risq_status read_lesson(risq_context *context, const risq_forest_options *options,
                        const risq_column *labels, const risq_column *weights, lesson *read)
{
    *read = (lesson){.labels = labels->view,
                     .classes = forest_classes(options),
                     .bags.seed = (uint64_t)options->random_state};
    weight_source source = {.labels = labels->view};
    if (weights)
        source.weights = weights->view;
    TRY(find_population(context, &source, labels->rows, &read->weighted));
    TRY(check_forest_labels(context, options, labels, weights));
    TRY(survey(context, options, read));
    TRY(read_class_weights(context, options, read, &source.class_weights));
    read->bags.members = read->weighted;
    if (source.class_weights)
        TRY(find_population(context, &source, labels->rows, &read->bags.members));
    return read_draws(context, options, &read->bags);
}
