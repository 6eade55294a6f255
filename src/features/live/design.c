#include "features/live/design.h"

#include "features/live/lowering.h"

/* Which table's field one is, and as what that table knows it. */
typedef struct field_origin {
    int32_t table;
    const char *name;
} field_origin;

typedef struct designer {
    risq_context *context;
    const risq_features *written;
    const live_field *const *inputs;
    dictionary **input_names; /* by table; a name's code is its place among the inputs */
    field_list *list;
    field_origin *origins;
} designer;

static risq_status name_field(risq_context *context, field_list *list, int32_t field)
{
    const char *name = list->fields[field].name;
    int32_t code;
    TRY(dictionary_add(context, list->names, name, (int64_t)strlen(name), &code));
    list->named[code] = field;
    return RISQ_OK;
}

static risq_status start_list(risq_context *context, field_list *list, int64_t most)
{
    TRY(dictionary_create(context, &list->names));
    TRY(HOST_SCRATCH(context, list->named, most));
    return HOST_SCRATCH(context, list->fields, most);
}

static risq_status append_field(const designer *d, live_field field, field_origin origin)
{
    field_list *list = d->list;
    d->origins[list->count] = origin;
    list->fields[list->count] = field;
    list->types[list->count] = word_type(field.kind);
    return name_field(d->context, list, list->count++);
}

/* Finds an input's field, or adds it. */
static risq_status field_for(const designer *d, int32_t table, const char *name, int32_t *found)
{
    const live_field *input =
        d->inputs[table] + dictionary_find(d->input_names[table], name, (int64_t)strlen(name));
    live_field field = *input;
    TRY(lower_name(d->context, d->written, table, name, &field.name));
    *found = find_field(d->list, field.name);
    if (*found != NO_FIELD)
        return RISQ_OK;
    *found = d->list->count;
    return append_field(d, field, (field_origin){table, input->name});
}

/* The time, what windows read, the id if a report could change one of those, and the table if there
 * are several. */
static risq_status add_logged(const designer *d, const char *id)
{
    const graph *parsed = d->written->graph;
    field_list *list = d->list;
    bool *is_read, reads_outcome = false;
    int32_t field;
    TRY(find_window_inputs(d->context, parsed, &is_read));
    TRY(field_for(d, EVENTS_TABLE, d->written->time, &field));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        if (each->operation == DO_COLUMN && is_read[number]) {
            TRY(field_for(d, each->table, graph_name(parsed, each), &field));
            reads_outcome |= list->fields[field].is_outcome;
        }
    }
    if (reads_outcome)
        TRY(field_for(d, EVENTS_TABLE, id, &list->id));
    if (d->written->source_count > 0) {
        list->table_field = list->count;
        TRY(append_field(d, (live_field){TABLE_COLUMN, .kind = RISQ_FLOAT64},
                         (field_origin){-1, NULL}));
    }
    list->logged = list->count;
    return RISQ_OK;
}

static live_field field_as_seen_by(const designer *d, int32_t table, int32_t field)
{
    live_field seen = d->list->fields[field];
    if (field == TIME_FIELD && d->list->logged > 0) {
        seen.name = features_time(d->written, table);
    } else if (d->origins[field].table == table) {
        seen.name = d->origins[field].name;
    } else {
        risq_value number = {.type = RISQ_INT64, .integer = table};
        seen = (live_field){NULL, seen.kind, .is_optional = true,
                            .fallback = field == d->list->table_field ? number : null_value()};
    }
    return seen;
}

/* Whether a window with no end in time goes by the table's rows, itself or through others. */
static risq_status is_ever_folded(const designer *d, int32_t table, bool *is_folded)
{
    const graph *parsed = d->written->graph;
    bool *depends;
    TRY(HOST_SCRATCH(d->context, depends, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            depends[number] |= each->operands[i] != NO_OPERAND && depends[each->operands[i]];
        if (each->operation == DO_WINDOW) {
            window_shape shape = graph_shape(parsed, each);
            depends[number] |= shape.source == table;
            *is_folded |= depends[number] && !graph_extent(parsed, shape.extent).length;
        }
    }
    return RISQ_OK;
}

static risq_status list_for_table(const designer *d, int32_t table, field_list *list)
{
    *list = *d->list;
    list->table = table;
    TRY(start_list(d->context, list, list->count));
    for (int32_t field = 0; field < list->count; field++) {
        list->fields[field] = field_as_seen_by(d, table, field);
        if (list->fields[field].name)
            TRY(name_field(d->context, list, field));
    }
    scope_mark mark = scope_open(d->context);
    TRY(is_ever_folded(d, table, &list->is_ever_folded));
    scope_close(d->context, mark);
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

static risq_status index_inputs(designer *d)
{
    const risq_features *written = d->written;
    TRY(HOST_SCRATCH(d->context, d->input_names, written->source_count + 1));
    for (int64_t table = 0; table <= written->source_count; table++) {
        int64_t count = table == EVENTS_TABLE ? written->input_count + 1 /* and the id */
                                              : written->sources[table - 1].input_count;
        TRY(dictionary_create(d->context, &d->input_names[table]));
        for (int64_t i = 0; i < count; i++) {
            const char *name = d->inputs[table][i].name;
            TRY(dictionary_add(d->context, d->input_names[table], name, (int64_t)strlen(name),
                               &(int32_t){0}));
        }
    }
    return RISQ_OK;
}

static risq_status lay_out_fields(designer *d, const char *id)
{
    const risq_features *written = d->written;
    field_list *list = d->list;
    int64_t most = written->input_count + 2; /* with the id and the table */
    for (int64_t i = 0; i < written->source_count; i++)
        most += written->sources[i].input_count;
    list->id = list->table_field = NO_FIELD;
    TRY(text_pool_create(d->context, &list->texts));
    TRY(start_list(d->context, list, most));
    TRY(HOST_SCRATCH(d->context, list->types, most));
    TRY(HOST_SCRATCH(d->context, d->origins, most));
    if (written->has_windows)
        TRY(add_logged(d, id));
    for (int32_t i = 0, field; i < written->input_count; i++)
        TRY(field_for(d, EVENTS_TABLE, written->inputs[i].name, &field));
    return RISQ_OK;
}

risq_status complete_design(risq_context *context, const risq_features *written,
                            const live_field *const *inputs, const char *id, live_design *design)
{
    designer d = {context, written, inputs, .list = &design->fields};
    TRY(lower_features(context, written, &design->features));
    TRY(index_inputs(&d));
    TRY(lay_out_fields(&d, id));
    design->table_count = (int32_t)written->source_count + 1;
    TRY(HOST_SCRATCH(context, design->tables, design->table_count));
    for (int32_t table = 0; table < design->table_count; table++)
        TRY(list_for_table(&d, table, &design->tables[table]));
    return code_constants(context, design);
}
