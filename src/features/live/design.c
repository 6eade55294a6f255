#include "features/live/design.h"

static risq_status add_field(risq_context *context, field_list *list, const live_field *field)
{
    int32_t place;
    TRY(dictionary_add(context, list->places, field->name, (int64_t)strlen(field->name), &place));
    if (place == list->count) {
        list->fields[list->count] = *field;
        list->types[list->count++] = word_type(field->kind);
    }
    return RISQ_OK;
}

static const live_field *input_named(const live_field *inputs, const char *name)
{
    while (strcmp(inputs->name, name) != 0)
        inputs++;
    return inputs;
}

/* The time, what windows read, and the id if a report could change one of those. */
static risq_status add_logged(risq_context *context, const risq_features *features,
                              const live_field *inputs, const char *id, field_list *list)
{
    const graph *parsed = features->graph;
    bool *is_read, reads_outcome = false;
    TRY(find_window_inputs(context, parsed, &is_read));
    TRY(add_field(context, list, input_named(inputs, features->time)));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        if (each->operation == DO_COLUMN && is_read[number]) {
            const live_field *field = input_named(inputs, graph_name(parsed, each));
            reads_outcome |= field->is_outcome;
            TRY(add_field(context, list, field));
        }
    }
    if (reads_outcome) {
        TRY(add_field(context, list, input_named(inputs, id)));
        list->id = find_field(list, id);
    }
    list->logged = list->count;
    return RISQ_OK;
}

/* The pool holds these for good. */
static risq_status code_constants(risq_context *context, live_design *design)
{
    const graph *parsed = design->features->graph;
    int64_t *words;
    TRY(HOST_SCRATCH(context, words, parsed->names->count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        if (each->operation == DO_INTEGER && each->value < FIRST_INTEGER_WORD)
            return point_at(
                context, FAIL(context, RISQ_INVALID, "live, a whole number must be above -9.22e18"),
                parsed, each);
        if (each->operation == DO_TEXT) {
            const char *text = graph_name(parsed, each);
            TRY(word_of_text(context, design->fields.texts, text, (int64_t)strlen(text),
                             &words[each->value]));
        }
    }
    design->text_words = words;
    return RISQ_OK;
}

risq_status complete_design(risq_context *context, const live_field *inputs, const char *id,
                            live_design *design)
{
    const risq_features *features = design->features;
    field_list *list = &design->fields;
    list->id = NO_FIELD;
    TRY(text_pool_create(context, &list->texts));
    TRY(dictionary_create(context, &list->places));
    TRY(HOST_SCRATCH(context, list->fields, features->input_count + 1));
    TRY(HOST_SCRATCH(context, list->types, features->input_count + 1));
    if (features->has_windows)
        TRY(add_logged(context, features, inputs, id, list));
    for (int64_t i = 0; i < features->input_count; i++)
        TRY(add_field(context, list, &inputs[i]));
    return code_constants(context, design);
}
