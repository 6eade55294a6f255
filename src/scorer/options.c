/* A scorer's options: their defaults, and a copy that a recipe owns. */
#include "scorer/recipe.h"

/* Points `list` at a copy of its items that belongs to `owner`. */
#define OWN_LIST(context, owner, list, count) \
    own_list(context, owner, #list, count, sizeof *(list), &(list))

static risq_status own_list(risq_context *context, void *owner, const char *name, int64_t count,
                            size_t size, void *list)
{
    const void *given;
    memcpy(&given, list, sizeof given);
    if (count < 0 || (count > 0 && !given))
        return FAIL(context, RISQ_INVALID, "%s must not be NULL, nor its count negative", name);
    void *copy;
    TRY(object_allocate(context, owner, count, size, &copy));
    if (count > 0)
        memcpy(copy, given, (size_t)count * size);
    memcpy(list, &copy, sizeof copy);
    return RISQ_OK;
}

/* For text in a list that OWN_LIST has copied. */
static risq_status own_item(risq_context *context, recipe *plan, const char *const *text)
{
    if (!*text)
        return FAIL(context, RISQ_INVALID, "a name or a text in a list must not be NULL");
    return owned_text(context, plan, *text, (const char **)text);
}

static risq_status own_names(risq_context *context, recipe *plan, const char *const *names,
                             int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        TRY(own_item(context, plan, &names[i]));
    return RISQ_OK;
}

static risq_status own_pairs(risq_context *context, recipe *plan, const risq_named_text *pairs,
                             int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        TRY(own_item(context, plan, &pairs[i].name));
        TRY(own_item(context, plan, &pairs[i].text));
    }
    return RISQ_OK;
}

static risq_status own_axes(risq_context *context, recipe *plan)
{
    risq_scorer_options *options = &plan->options;
    TRY(OWN_LIST(context, plan, options->search_axes, options->search_axis_count));
    for (int64_t i = 0; i < options->search_axis_count; i++) {
        risq_search_axis *axis = (risq_search_axis *)&options->search_axes[i];
        TRY(own_item(context, plan, &axis->name));
        TRY(OWN_LIST(context, plan, axis->values, axis->count));
        TRY(own_names(context, plan, axis->values, axis->count));
    }
    return RISQ_OK;
}

risq_status recipe_own_options(risq_context *context, recipe *plan)
{
    risq_scorer_options *options = &plan->options;
    const char **texts[] = {&options->label,        &options->time,       &options->weight,
                            &options->id,           &options->test_where, &options->train_where,
                            &options->outcome_delay};
    for (int i = 0; i < COUNT_OF(texts); i++)
        TRY(owned_text(context, plan, *texts[i], texts[i]));
    TRY(OWN_LIST(context, plan, options->features, options->feature_count));
    TRY(OWN_LIST(context, plan, options->notes, options->note_count));
    TRY(OWN_LIST(context, plan, options->ignore, options->ignore_count));
    TRY(OWN_LIST(context, plan, options->outcome_columns, options->outcome_column_count));
    TRY(OWN_LIST(context, plan, options->outcome_defaults, options->outcome_default_count));
    TRY(OWN_LIST(context, plan, options->categories, options->category_count));
    TRY(OWN_LIST(context, plan, options->source_times, options->source_time_count));
    TRY(own_pairs(context, plan, options->source_times, options->source_time_count));
    TRY(own_names(context, plan, options->categories, options->category_count));
    TRY(own_pairs(context, plan, options->features, options->feature_count));
    TRY(own_pairs(context, plan, options->notes, options->note_count));
    TRY(own_names(context, plan, options->ignore, options->ignore_count));
    TRY(own_names(context, plan, options->outcome_columns, options->outcome_column_count));
    for (int64_t i = 0; i < options->outcome_default_count; i++) {
        const risq_outcome_default *fallback = &options->outcome_defaults[i];
        TRY(own_item(context, plan, &fallback->column));
        if (fallback->text)
            TRY(own_item(context, plan, &fallback->text));
    }
    return own_axes(context, plan);
}

void risq_scorer_defaults(risq_scorer_options *options, size_t size)
{
    write_sized(options, size, &(risq_scorer_options){.model_kind = "boost"}, sizeof *options);
}
