/* The table of kinds, and what a transformer holds. */
#include "prep/transformer.h"

#include "core/names.h"
#include "prep/outputs.h"

static const transformer_kind *const kinds[] = {
    &standard_scaler_kind, &min_max_scaler_kind, &imputer_kind, &ordinal_kind, &label_kind,
    &one_hot_kind,         &target_kind,         &woe_kind,     &select_kind,
};

const transformer_kind *transformer_kind_named(const char *name)
{
    for (int i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

risq_status find_transformer_kind(risq_context *context, const char *name,
                                  const transformer_kind **kind)
{
    *kind = transformer_kind_named(name);
    if (*kind)
        return RISQ_OK;
    suggestion search = {.wrong = name};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        suggestion_offer(&search, kinds[i]->name);
    return fail_unknown_name(context, "kind of transformer", &search);
}

risq_status transformer_create(risq_context *context, const transformer_kind *kind,
                               const void *options, const feature_schema *schema,
                               const feature_schema *inputs, risq_transformer **transformer)
{
    risq_transformer *made;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, schema));
    TRY(adopt(context, made, inputs));
    made->kind = kind;
    made->schema = schema;
    made->inputs = inputs;
    *transformer = made;
    return options_copy(context, made, kind->options, options, &made->options);
}

risq_status transformer_set_fitted(risq_context *context, risq_transformer *transformer,
                                   const void *fitted)
{
    transformer->fitted = fitted;
    TRY(adopt(context, transformer, fitted));
    TRY(plan_outputs(context, transformer, &transformer->outputs));
    return adopt(context, transformer, transformer->outputs);
}

risq_status attribute_add(risq_context *context, risq_frame **table, const char *name,
                          const risq_column *column)
{
    if (!*table)
        TRY(frame_create(context, column->rows, RISQ_HOST, table));
    return frame_add(context, *table, name, column);
}

risq_status attribute_add_values(risq_context *context, risq_frame **table, const char *name,
                                 risq_type type, const void *values, int64_t rows)
{
    risq_column *column;
    TRY(column_allocate(context, type, rows, &column));
    TRY(copy_memory(context, column->values->memory, values, rows * type_width(type)));
    return attribute_add(context, table, name, column);
}

static risq_status attribute(risq_context *context, const risq_transformer *transformer,
                             const char *name, int64_t feature, risq_frame **table)
{
    REQUIRE(context, transformer);
    REQUIRE(context, name);
    suggestion search = {.wrong = name};
    const transformer_attribute *found = transformer->kind->attributes;
    for (; found->name && strcmp(found->name, name) != 0; found++)
        suggestion_offer(&search, found->name);
    if (!found->name)
        return fail_unknown_name(context, "attribute", &search);
    if (found->is_by_feature && (feature < 0 || feature >= transformer->schema->width))
        return FAIL(context, RISQ_INVALID, "feature must be from 0 to %lld, not %lld",
                    (long long)transformer->schema->width - 1, (long long)feature);
    risq_frame *made = NULL;
    TRY(found->read(context, transformer, feature, &made));
    return hand_over(context, made, table);
}

risq_status risq_transformer_attribute(risq_context *context, const risq_transformer *transformer,
                                       const char *name, int64_t feature, risq_frame **table)
{
    return PUBLIC_CALL(context, attribute(context, transformer, name, feature, table));
}

const risq_option_table *risq_transformer_options(const char *kind)
{
    const transformer_kind *found = transformer_kind_named(kind);
    return found ? found->options : NULL;
}

void risq_transformer_free(risq_transformer *transformer)
{
    release(transformer);
}

const char *risq_transformer_kind(const risq_transformer *transformer)
{
    return transformer->kind->name;
}

const void *risq_transformer_settings(const risq_transformer *transformer)
{
    return transformer->options;
}

const char *const *risq_transformer_inputs(const risq_transformer *transformer, int64_t *count)
{
    *count = transformer->inputs->width;
    return transformer->inputs->names;
}

const char *const *risq_transformer_features(const risq_transformer *transformer, int64_t *count)
{
    *count = transformer->schema->width;
    return transformer->schema->names;
}
