/* Checking a caller's examples, and choosing among their rows. */
#include "bins/training_set.h"

#include "bins/ops.h"
#include "metrics/targets.h"
#include "primitives/primitives.h"

risq_status read_examples(risq_context *context, const risq_examples *given,
                          risq_examples *examples)
{
    if (!given)
        return FAIL(context, RISQ_INVALID, "examples must not be NULL");
    *examples = (risq_examples){.size = sizeof *examples};
    TRY(read_sized(context, given, examples, sizeof *examples));
    const risq_frame *features = examples->features;
    REQUIRE(context, features);
    return RISQ_OK;
}

risq_status read_labels_and_weights(risq_context *context, label_rule rule,
                                    const risq_examples *examples, training_set *set)
{
    int64_t rows = examples->features->rows;
    const risq_column *labels = examples->labels;
    *set = (training_set){.weights = examples->weights};
    if (rule == LABELS_NONE)
        return prepare_weights(context, &set->weights, rows);
    REQUIRE(context, labels);
    targets given = {labels, set->weights, .binary = rule == LABELS_BINARY};
    TRY(prepare_targets(context, &given, rows, &(targets_view){0}));
    set->labels = given.labels;
    set->weights = given.weights;
    return RISQ_OK;
}

risq_status select_weighted(risq_context *context, const risq_column *weights, selection *chosen)
{
    int32_t *flags;
    TRY(SCRATCH(context, flags, weights->rows + 1));
    TRY(RUN(context, bins, flag_weighted_rows, .weights = weights->view, .flags = flags,
            .count = weights->rows));
    return select_rows(context, flags, weights->rows, chosen);
}

risq_status take_example_rows(risq_context *context, const int32_t *rows, int64_t count,
                              bool are_ascending, risq_examples *examples)
{
    const risq_frame **frames[] = {&examples->features, &examples->base_margin};
    const risq_column **columns[] = {&examples->labels, &examples->weights};
    for (int i = 0; i < COUNT_OF(frames); i++)
        if (*frames[i])
            TRY((are_ascending ? frame_take_ascending : frame_take)(context, *frames[i], rows,
                                                                    count, frames[i]));
    for (int i = 0; i < COUNT_OF(columns); i++)
        if (*columns[i])
            TRY(column_take(context, *columns[i], rows, count, columns[i]));
    return RISQ_OK;
}
