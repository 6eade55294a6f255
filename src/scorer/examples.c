#include "scorer/examples.h"

#include "metrics/targets.h"
#include "scorer/predict.h"

risq_status spell_categories(risq_context *context, const recipe *plan, const risq_frame **events)
{
    const risq_frame *given = *events;
    risq_frame *spelled;
    TRY(frame_create(context, given->rows, given->device, &spelled));
    for (int64_t i = 0; i < given->width; i++) {
        const char *name = given->names[i];
        const risq_column *column = given->columns[i];
        if (declares_category(plan, name))
            TRY(spell_category(context, &(risq_input){name, RISQ_USE_CATEGORY}, &column));
        TRY(frame_add(context, spelled, name, column));
    }
    *events = spelled;
    return RISQ_OK;
}

risq_status label_events(risq_context *context, const recipe *plan, const risq_frame *events,
                         risq_examples *all, targets_view *view)
{
    const risq_scorer_options *options = &plan->options;
    TRY(compute_single(context, plan->label, events, &all->labels));
    all->weights = options->weight ? frame_find(events, options->weight) : NULL;
    targets given = {all->labels, all->weights, plan->is_classifier, .skips_unlabelled = true};
    risq_status status = prepare_targets(context, &given, events->rows, view);
    return options->weight ? locate(context, status, "label \"%s\" with weight \"%s\"",
                                    options->label, options->weight)
                           : locate(context, status, "label \"%s\"", options->label);
}

risq_status take_examples(risq_context *context, const risq_examples *all, selection chosen,
                          risq_examples *taken)
{
    *taken = *all;
    if (chosen.count == all->labels->rows)
        return RISQ_OK;
    return take_example_rows(context, chosen.rows, chosen.count, true, taken);
}

risq_status spell_features(risq_context *context, const risq_model *model,
                           const risq_frame **features)
{
    risq_frame *spelled;
    TRY(frame_create(context, (*features)->rows, context->device, &spelled));
    for (int64_t i = 0; i < model->width; i++) {
        const risq_column *column = (*features)->columns[i];
        if (model->schema->categories[i].numbers)
            TRY(spell_category(context, &(risq_input){model->names[i], RISQ_USE_CATEGORY},
                               &column));
        TRY(frame_add(context, spelled, model->names[i], column));
    }
    *features = spelled;
    return RISQ_OK;
}

risq_status describe_rows(risq_context *context, const risq_examples *taken, selection chosen,
                          const risq_column *scores, const risq_frame **rows)
{
    risq_frame *made;
    risq_column *numbers;
    TRY(column_allocate(context, RISQ_INT32, chosen.count, &numbers));
    if (chosen.count > 0)
        TRY(copy_memory(context, numbers->values->memory, chosen.rows,
                        chosen.count * (int64_t)sizeof *chosen.rows));
    TRY(frame_create(context, chosen.count, context->device, &made));
    TRY(frame_add(context, made, "row", numbers));
    TRY(frame_add(context, made, "label", taken->labels));
    TRY(frame_add(context, made, "score", scores));
    *rows = made;
    return taken->weights ? frame_add(context, made, "weight", taken->weights) : RISQ_OK;
}
