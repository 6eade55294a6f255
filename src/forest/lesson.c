#include "forest/lesson.h"

#include <float.h>
#include <stdio.h>

#include "core/numbers.h"
#include "forest/ops.h"
#include "forest/sizes.h"
#include "metrics/targets.h"

enum { RULE_SIZE = 128 };

static risq_status survey(risq_context *context, const risq_forest_options *options,
                          const risq_column *labels, lesson *read)
{
    bool is_poisson = options->criterion == RISQ_CRITERION_POISSON;
    char rule[RULE_SIZE];
    if (read->classes)
        snprintf(rule, sizeof rule,
                 "with n_classes of %d, labels must be whole numbers from 0 to %d", read->classes,
                 read->classes - 1);
    else
        snprintf(rule, sizeof rule, "labels must be within float32's range%s",
                 is_poisson ? " and, for the Poisson criterion, not negative" : "");
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, forest, survey_labels, .labels = read->labels, .members = read->weighted,
           .least = read->classes || is_poisson ? 0 : -FLT_MAX,
           .most = read->classes ? read->classes - 1.0 : FLT_MAX, .are_whole = read->classes > 0,
           .count = read->weighted.count);
    TRY(report_fault(context, labels, lanes[STRAY_LABEL_LANE], rule));
    read->lowest = real_of_ordered(~lanes[LOWEST_LABEL_LANE]);
    read->highest = real_of_ordered(lanes[HIGHEST_LABEL_LANE]);
    if (is_poisson && read->highest == 0)
        return FAIL(context, RISQ_INVALID, "the Poisson criterion needs a label above 0");
    return RISQ_OK;
}

risq_status balance_weights(risq_context *context, const lesson *taught, const population *members,
                            const int32_t *counts, int32_t trees, double *weights)
{
    uint64_t *totals;
    int64_t count = (int64_t)trees * taught->classes;
    TRY(ZEROED_SCRATCH(context, totals, count));
    TRY(RUN(context, forest, total_classes, .labels = taught->labels, .members = *members,
            .counts = counts, .classes = taught->classes, .totals = totals,
            .count = count * ceiling_division(members->count, CLASS_STRETCH)));
    return RUN(context, forest, balance_classes, .totals = totals, .weights = weights,
               .classes = taught->classes, .count = trees);
}

static risq_status list_class_weights(risq_context *context, const char *text, int32_t classes,
                                      const double **listed)
{
    real_list weights;
    TRY(parse_reals(context, text, classes, &weights));
    bool is_sound = weights.count == classes;
    for (int32_t i = 0; i < weights.count; i++)
        is_sound &= weights.values[i] >= 0;
    if (!is_sound)
        return FAIL(context, RISQ_INVALID,
                    "class_weight must be \"balanced\", \"balanced_subsample\" or a finite "
                    "weight, 0 or more, for each of the %d classes, not \"%.80s\"",
                    classes, text);
    return UPLOAD(context, *listed, weights.values, classes);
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
    bags->draws = options->bootstrap ? bags->members.count : 0;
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
    TRY(survey(context, options, labels, read));
    TRY(read_class_weights(context, options, read, &source.class_weights));
    read->bags.members = read->weighted;
    if (source.class_weights)
        TRY(find_population(context, &source, labels->rows, &read->bags.members));
    return read_draws(context, options, &read->bags);
}
