#include "scorer/input_types.h"

#include "core/numbers.h"
#include "core/workers.h"
#include "frame/distinct.h"
#include "frame/group.h"
#include "scorer/meetings.h"

/* One table's inputs that are computed on, and their types. */
typedef struct typed_table {
    const char *time; /* may be NULL */
    const risq_input *inputs;
    risq_type *types;
    int64_t count;
} typed_table;

risq_type *source_input_types(const risq_scorer *scorer, int64_t source)
{
    risq_type *types = scorer->input_types + scorer->input_count;
    for (int64_t i = 0; i < source; i++)
        types += scorer->sources[i].input_count;
    return types;
}

static typed_table table_of(const risq_scorer *scorer, int64_t table)
{
    if (table == EVENTS_TABLE)
        return (typed_table){scorer->plan->options.time, scorer->inputs, scorer->input_types,
                             scorer->read_count};
    const risq_source_inputs *source = &scorer->sources[table - 1];
    return (typed_table){source->time, source->inputs, source_input_types(scorer, table - 1),
                         source->input_count};
}

/* Its count if there is none. */
static int64_t find_input(const typed_table *table, const char *name)
{
    int64_t input = 0;
    while (input < table->count && strcmp(table->inputs[input].name, name) != 0)
        input++;
    return input;
}

static bool is_the_time(const typed_table *table, int64_t input)
{
    return table->time && strcmp(table->inputs[input].name, table->time) == 0;
}

static risq_type usual_type(const typed_table *table, int64_t input)
{
    int32_t uses = table->inputs[input].uses;
    if (is_the_time(table, input))
        return RISQ_TIME_NS;
    if (uses & RISQ_USE_TIME)
        return RISQ_TIME_US;
    if (uses & RISQ_USE_NUMBER)
        return RISQ_FLOAT64;
    return uses == 0 ? RISQ_BOOL : RISQ_TEXT;
}

static int64_t count_all_inputs(const risq_scorer *scorer)
{
    int64_t count = scorer->input_count;
    for (int64_t i = 0; i < scorer->source_count; i++)
        count += scorer->sources[i].input_count;
    return count;
}

risq_status assume_input_types(risq_context *context, risq_scorer *scorer)
{
    TRY(OWNED_ARRAY(context, scorer, scorer->input_types, count_all_inputs(scorer)));
    for (int64_t number = 0; number <= scorer->source_count; number++) {
        const typed_table table = table_of(scorer, number);
        for (int64_t i = 0; i < table.count; i++)
            table.types[i] = usual_type(&table, i);
    }
    return RISQ_OK;
}

void copy_input_types(risq_scorer *scorer, const risq_scorer *like)
{
    for (int64_t i = 0, count = count_all_inputs(scorer); i < count; i++)
        scorer->input_types[i] = like->input_types[i];
}

static risq_status own_quantity_type(risq_context *context, const risq_column *column,
                                     risq_type *type)
{
    *type = RISQ_FLOAT64;
    if (column->view.type != RISQ_INT64 && column->view.type != RISQ_UINT64)
        return RISQ_OK;
    key_survey found;
    TRY(survey_key(context, column, &found));
    uint64_t zero = column->view.type == RISQ_UINT64 ? 0 : SIGN_BIT;
    uint64_t least = found.values.least, most = least + found.range;
    if (least == UINT64_MAX) { /* as it also is when there are no values */
        bool has_some;
        TRY(has_some_value(context, column, &has_some));
        if (!has_some)
            return RISQ_OK;
    }
    if (most > zero && most - zero >= SIGN_BIT)
        *type = RISQ_UINT64;
    else if (most > zero + MOST_EXACT || (least < zero && zero - least > MOST_EXACT))
        *type = RISQ_INT64;
    return RISQ_OK;
}

/* For numbers that are computed on. The worker that needs most decides. */
static risq_status quantity_type(risq_context *context, const risq_column *column, risq_type *type)
{
    TRY(own_quantity_type(context, column, type));
    int64_t needs[] = {*type == RISQ_INT64, *type == RISQ_UINT64};
    TRY(sum_on_host(context, needs, COUNT_OF(needs)));
    *type = needs[1] ? RISQ_UINT64 : needs[0] ? RISQ_INT64 : RISQ_FLOAT64;
    return RISQ_OK;
}

/* For numbers that only identify something. */
static risq_status identity_type(risq_context *context, const risq_column *column, risq_type *type)
{
    bool has_some = false;
    if (type_is_real(column->view.type))
        TRY(has_some_fraction(context, column, &has_some));
    int64_t workers = has_some;
    TRY(sum_on_host(context, &workers, 1));
    *type = workers ? RISQ_FLOAT64 : RISQ_TEXT;
    return RISQ_OK;
}

static risq_status learn_type(risq_context *context, const typed_table *table, int64_t input,
                              const risq_column *column)
{
    risq_type stored = column->view.type, *type = &table->types[input];
    if (type_is_number(stored))
        return table->inputs[input].uses & RISQ_USE_NUMBER ? quantity_type(context, column, type)
                                                           : identity_type(context, column, type);
    if (stored == RISQ_TEXT)
        *type = RISQ_TEXT;
    else
        *type = stored == RISQ_TIME_NS || is_the_time(table, input) ? RISQ_TIME_NS : RISQ_TIME_US;
    return RISQ_OK;
}

/* An input whose values meet others. */
typedef struct member {
    int32_t group;
    risq_type stored;
    risq_type *type;
} member;

/* Masks of types, over the members of a group. */
typedef struct group_types {
    uint32_t held;   /* as each would be on its own */
    uint32_t needed; /* by the integers, to be exact */
} group_types;

/* Batch keeps two integer columns exact when they meet. Live, one that is held as reals would round
 * the other, and one that is held as keys would spell what is beyond int64 as text. */
static void conform(const member *input, group_types group)
{
    const uint32_t large = 1U << RISQ_INT64 | 1U << RISQ_UINT64;
    bool has_numbers = group.held & (large | 1U << RISQ_FLOAT64);
    if (type_is_time(input->stored) && *input->type == RISQ_BOOL)
        *input->type = RISQ_TIME_US;
    if (input->stored > RISQ_UINT64 || *input->type == RISQ_BOOL || !has_numbers ||
        !(group.needed & large))
        return;
    bool is_unsigned = input->stored == RISQ_UINT64 && group.needed & 1U << RISQ_UINT64;
    *input->type = is_unsigned ? RISQ_UINT64 : RISQ_INT64;
}

/* A key that is matched with a computed one meets numbers, though it is not used as one. */
static void note_computed_keys(const graph *parsed, const node *window, int32_t *leaders,
                               group_types *groups)
{
    const node *nodes = parsed->nodes;
    for (int32_t by = window->operands[WINDOW_KEYS], of = window->operands[WINDOW_OF];
         of != NO_OPERAND; by = nodes[by].operands[0], of = nodes[of].operands[0])
        if (!passes_values_on(parsed, nodes[by].operands[1]) ||
            !passes_values_on(parsed, nodes[of].operands[1]))
            groups[group_of(leaders, of)].held |= 1U << RISQ_FLOAT64;
}

static risq_status conform_types(risq_context *context, risq_scorer *scorer,
                                 const risq_frame *const *frames)
{
    const graph *parsed = scorer->plan->features->graph;
    int32_t *leaders, count = 0;
    member *members;
    group_types *groups;
    TRY(HOST_SCRATCH(context, leaders, parsed->node_count));
    TRY(HOST_SCRATCH(context, groups, parsed->node_count));
    TRY(HOST_SCRATCH(context, members, count_all_inputs(scorer)));
    group_nodes(parsed, leaders);
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation == DO_WINDOW)
            note_computed_keys(parsed, &parsed->nodes[number], leaders, groups);
        if (parsed->nodes[number].operation != DO_COLUMN || leaders[number] == number)
            continue;
        const char *name = graph_name(parsed, &parsed->nodes[number]);
        const risq_column *column;
        risq_type needed;
        const typed_table table = table_of(scorer, parsed->nodes[number].table);
        TRY(frame_require(context, frames[parsed->nodes[number].table], name, &column));
        if (column->is_untyped)
            continue;
        TRY(quantity_type(context, column, &needed));
        member found = {group_of(leaders, number), column->view.type,
                        &table.types[find_input(&table, name)]};
        groups[found.group].held |= 1U << *found.type;
        groups[found.group].needed |= 1U << needed;
        members[count++] = found;
    }
    for (int32_t i = 0; i < count; i++)
        conform(&members[i], groups[members[i].group]);
    return RISQ_OK;
}

risq_status learn_input_types(risq_context *context, risq_scorer *scorer, const risq_frame *events,
                              const risq_source *sources)
{
    const risq_frame **frames;
    TRY(HOST_SCRATCH(context, frames, scorer->source_count + 1));
    for (int64_t number = 0; number <= scorer->source_count; number++) {
        const typed_table table = table_of(scorer, number);
        frames[number] = number == EVENTS_TABLE ? events : sources[number - 1].rows;
        for (int64_t i = 0; i < table.count; i++) {
            const risq_column *column;
            TRY(frame_require(context, frames[number], table.inputs[i].name, &column));
            if (table.inputs[i].uses != 0 && !column->is_untyped)
                TRY(learn_type(context, &table, i, column));
        }
    }
    return scorer->plan->features ? conform_types(context, scorer, frames) : RISQ_OK;
}

risq_status put_input_types(risq_context *context, const risq_scorer *scorer, archive *stored)
{
    const char **names;
    int32_t *types, *tables;
    int64_t count = 0;
    TRY(HOST_SCRATCH(context, names, count_all_inputs(scorer)));
    TRY(HOST_SCRATCH(context, types, count_all_inputs(scorer)));
    TRY(HOST_SCRATCH(context, tables, count_all_inputs(scorer)));
    for (int32_t number = 0; number <= scorer->source_count; number++) {
        const typed_table table = table_of(scorer, number);
        for (int64_t i = 0; i < table.count; i++) {
            if (table.types[i] != usual_type(&table, i)) {
                names[count] = table.inputs[i].name;
                tables[count] = number;
                types[count++] = (int32_t)table.types[i];
            }
        }
    }
    if (count == 0)
        return RISQ_OK;
    TRY(archive_put_texts(context, stored, "typed_inputs", names, count));
    if (scorer->source_count > 0)
        TRY(archive_put(context, stored, "input_tables", ARCHIVE_INT32, tables, count));
    return archive_put(context, stored, "input_types", ARCHIVE_INT32, types, count);
}

static bool can_be_learnt(int32_t type)
{
    return type == RISQ_FLOAT64 || type == RISQ_INT64 || type == RISQ_UINT64 ||
           type == RISQ_TIME_US || type == RISQ_TIME_NS || type == RISQ_TEXT;
}

risq_status get_input_types(risq_context *context, const archive *stored, risq_scorer *scorer)
{
    if (!archive_has(stored, "typed_inputs"))
        return RISQ_OK;
    const char *const *names;
    const int32_t *types, *tables = NULL;
    int64_t count = ANY_COUNT;
    TRY(archive_get_texts(context, stored, "typed_inputs", &names, &count));
    TRY(archive_get(context, stored, "input_types", ARCHIVE_INT32, &types, &count));
    if (scorer->source_count > 0)
        TRY(archive_get(context, stored, "input_tables", ARCHIVE_INT32, &tables, &count));
    /* They were saved in the inputs' order. */
    int64_t done = 0;
    for (int32_t number = 0; number <= scorer->source_count; number++) {
        const typed_table table = table_of(scorer, number);
        for (int64_t i = 0; i < table.count && done < count; i++)
            if ((!tables || tables[done] == number) &&
                strcmp(names[done], table.inputs[i].name) == 0 && can_be_learnt(types[done]))
                table.types[i] = (risq_type)types[done++];
    }
    if (done < count)
        return FAIL(context, RISQ_INVALID, "its input \"%.200s\" is unknown, or has no such type",
                    names[done]);
    return RISQ_OK;
}
