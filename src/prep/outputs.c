#include "prep/outputs.h"

#include <stdio.h>

risq_status add_output(risq_context *context, output_list *outputs, output_column column)
{
    if (outputs->count == INT32_MAX - RISQ_MOST_FEATURES)
        return FAIL(context, RISQ_INVALID, "there would be over 2^31 output columns");
    TRY(GROW_ARRAY(context, scope_owner(context), outputs->columns, outputs->count));
    outputs->columns[outputs->count++] = column;
    return RISQ_OK;
}

risq_status add_named_output(risq_context *context, output_list *outputs, int32_t feature,
                             const char *ending)
{
    char *suffix = NULL;
    if (ending) {
        size_t size = strlen(ending) + 2;
        TRY(HOST_SCRATCH(context, suffix, (int64_t)size));
        snprintf(suffix, size, "_%s", ending);
    }
    return add_output(context, outputs, (output_column){feature, .suffix = suffix});
}

static risq_status list_own(risq_context *context, const risq_transformer *transformer,
                            output_list *own)
{
    if (transformer->kind->list_outputs)
        return transformer->kind->list_outputs(context, transformer, own);
    for (int32_t i = 0; i < transformer->schema->width; i++)
        TRY(add_output(context, own, (output_column){.feature = i}));
    return RISQ_OK;
}

/* Fills plan->features, and its reverse: each feature's place among the inputs. */
static risq_status place_features(risq_context *context, const risq_transformer *transformer,
                                  output_plan *plan, int32_t *places)
{
    const feature_schema *inputs = transformer->inputs, *schema = transformer->schema;
    dictionary *known;
    TRY(dictionary_create(context, &known));
    TRY(OWNED_ARRAY(context, plan, plan->features, inputs->width));
    for (int64_t i = 0; i < inputs->width; i++) {
        const char *name = inputs->names[i];
        TRY(dictionary_add(context, known, name, (int64_t)strlen(name), &(int32_t){0}));
        plan->features[i] = PASSED_THROUGH;
    }
    for (int32_t i = 0; i < schema->width; i++) {
        places[i] = dictionary_find(known, schema->names[i], (int64_t)strlen(schema->names[i]));
        if (places[i] < 0)
            return FAIL(context, RISQ_INVALID, "a feature is none of the inputs");
        plan->features[places[i]] = i;
    }
    return RISQ_OK;
}

/* Outputs are sorted stably by this: an input's place, or one after them all. */
static int64_t slot_of(const risq_transformer *transformer, const int32_t *places,
                       const output_column *column)
{
    bool goes_last = column->goes_last || transformer->inputs == transformer->schema;
    return goes_last ? transformer->inputs->width : places[column->feature];
}

static risq_status arrange(risq_context *context, const risq_transformer *transformer,
                           const output_list *own, const int32_t *places, output_plan *plan)
{
    int64_t width = transformer->inputs->width, *starts;
    TRY(HOST_SCRATCH(context, starts, width + 2));
    for (int64_t i = 0; i < own->count; i++)
        starts[slot_of(transformer, places, &own->columns[i]) + 1]++;
    for (int32_t i = 0; i < width; i++) {
        bool passes = plan->features[i] == PASSED_THROUGH;
        if (passes)
            plan->columns[starts[i]] = (planned_output){.input = i, .own = PASSED_THROUGH};
        starts[i + 1] += starts[i] + passes;
    }
    for (int32_t i = 0; i < own->count; i++) {
        const output_column *column = &own->columns[i];
        planned_output *planned = &plan->columns[starts[slot_of(transformer, places, column)]++];
        *planned = (planned_output){.input = places[column->feature], .own = i};
        TRY(owned_text(context, plan, column->prefix, &planned->prefix));
        TRY(owned_text(context, plan, column->suffix, &planned->suffix));
    }
    return RISQ_OK;
}

static risq_status compose_names(risq_context *context, const output_plan *plan,
                                 const char *const *inputs, void *owner, const char ***names)
{
    TRY(OWNED_ARRAY(context, owner, *names, plan->count));
    for (int64_t i = 0; i < plan->count; i++) {
        const planned_output *column = &plan->columns[i];
        const char *prefix = column->prefix ? column->prefix : "";
        const char *suffix = column->suffix ? column->suffix : "";
        size_t size = strlen(prefix) + strlen(inputs[column->input]) + strlen(suffix) + 1;
        char *name;
        TRY(OWNED_ARRAY(context, owner, name, (int64_t)size));
        snprintf(name, size, "%s%s%s", prefix, inputs[column->input], suffix);
        (*names)[i] = name;
    }
    return RISQ_OK;
}

static risq_status require_distinct(risq_context *context, const output_plan *plan)
{
    dictionary *seen;
    TRY(dictionary_create(context, &seen));
    for (int64_t i = 0; i < plan->count; i++) {
        int32_t place;
        TRY(dictionary_add(context, seen, plan->names[i], (int64_t)strlen(plan->names[i]), &place));
        if (place != i)
            return FAIL(context, RISQ_INVALID,
                        "two output columns would be named \"%.200s\". Rename the column or the "
                        "category that one comes from.",
                        plan->names[i]);
    }
    return RISQ_OK;
}

risq_status plan_outputs(risq_context *context, const risq_transformer *transformer,
                         const output_plan **plan)
{
    output_list own = {0};
    output_plan *made;
    int32_t *places;
    TRY(list_own(context, transformer, &own));
    TRY(NEW_OBJECT(context, made));
    TRY(HOST_SCRATCH(context, places, transformer->schema->width));
    TRY(place_features(context, transformer, made, places));
    made->own_count = own.count;
    made->count = own.count + transformer->inputs->width - transformer->schema->width;
    TRY(OWNED_ARRAY(context, made, made->columns, made->count));
    TRY(arrange(context, transformer, &own, places, made));
    TRY(compose_names(context, made, transformer->inputs->names, made, &made->names));
    *plan = made;
    return require_distinct(context, made);
}

const char *const *risq_transformer_outputs(const risq_transformer *transformer, int64_t *count)
{
    *count = transformer->outputs->count;
    return transformer->outputs->names;
}

static risq_status name_outputs(risq_context *context, const risq_transformer *transformer,
                                const char *const *inputs, risq_column **names)
{
    REQUIRE(context, transformer);
    REQUIRE(context, inputs);
    for (int64_t i = 0; i < transformer->inputs->width; i++)
        REQUIRE(context, inputs[i]);
    const char **texts;
    risq_column *made;
    TRY(compose_names(context, transformer->outputs, inputs, scope_owner(context), &texts));
    TRY(column_of_texts(context, texts, transformer->outputs->count, &made));
    return hand_over(context, made, names);
}

risq_status risq_transformer_name_outputs(risq_context *context,
                                          const risq_transformer *transformer,
                                          const char *const *inputs, risq_column **names)
{
    return PUBLIC_CALL(context, name_outputs(context, transformer, inputs, names));
}
