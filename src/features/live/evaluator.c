#include "features/live/evaluator.h"

int32_t feature_term(const live_design *design, const binding *bound, int32_t feature)
{
    return design->are_categories[feature]
               ? bound->term_of_node[bound->graph->expressions[feature].root]
               : bound->number_of_expression[feature];
}

static risq_status zeroed_words(risq_context *context, int64_t count, buffer **memory,
                                int64_t **words)
{
    TRY(buffer_create(context, (count + 1) * (int64_t)sizeof **words, memory));
    *words = (*memory)->memory;
    return fill_memory(context, *words, 0, (*memory)->size);
}

static risq_status bind_window(risq_context *context, evaluator *row, buffer *values,
                               binding *bound, int32_t number)
{
    risq_type type = bound->terms[bound->term_of_node[number]].type;
    risq_column *column;
    TRY(column_in_matrix(context, values, number, 1, type, 1, &column));
    if (type != RISQ_FLOAT64) {
        column->view.validity = &row->valid_values[number];
        TRY(GROW_ARRAY(context, scope_owner(context), row->picks, row->pick_count));
        row->picks[row->pick_count++] = number;
    }
    return supply_window(context, bound, number, column);
}

/* To a frame of one row whose columns are the record's words, with the windows in `values`. */
static risq_status bind_row(risq_context *context, const live_design *design, evaluator *row,
                            binding **bound)
{
    const field_list *list = row->fields;
    const graph *parsed = design->features->graph;
    buffer *record, *values;
    risq_frame *frame;
    risq_column *column;
    TRY(zeroed_words(context, list->count, &record, &row->record));
    TRY(zeroed_words(context, parsed->node_count, &values, &row->values));
    TRY(HOST_SCRATCH(context, row->valid, list->count));
    TRY(frame_create(context, 1, RISQ_HOST, &frame));
    for (int32_t field = 0; field < list->count; field++) {
        TRY(column_in_matrix(context, record, field, 1, list->types[field], 1, &column));
        column->view.validity = &row->valid[field];
        TRY(frame_add(context, frame, list->fields[field].name, column));
    }
    TRY(bind_graph(context, parsed, frame, false, design->text_words, bound));
    TRY(HOST_SCRATCH(context, row->valid_values, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++)
        if (parsed->nodes[number].operation == DO_WINDOW)
            TRY(bind_window(context, row, values, *bound, number));
    return RISQ_OK;
}

typedef struct output_list {
    const binding *bound;
    int32_t *terms;
    program_output *outputs;
    int32_t count;
} output_list;

static risq_status add_output(risq_context *context, output_list *list, int32_t number,
                              int64_t *word)
{
    TRY(GROW_ARRAY(context, scope_owner(context), list->terms, list->count));
    TRY(GROW_ARRAY(context, scope_owner(context), list->outputs, list->count));
    list->terms[list->count] = number;
    list->outputs[list->count++] =
        (program_output){word, NULL, list->bound->terms[number].type, (uint64_t)NULL_WORD};
    return RISQ_OK;
}

static risq_status add_operands(risq_context *context, output_list *list, const evaluator *row,
                                const operand *operands, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        int32_t number = operands[i].node;
        if (number != NO_OPERAND)
            TRY(add_output(context, list, list->bound->term_of_node[number], &row->values[number]));
    }
    return RISQ_OK;
}

static risq_status add_ledger(risq_context *context, output_list *list, const evaluator *row,
                              const live_ledger *ledger)
{
    TRY(add_operands(context, list, row, ledger->keys, ledger->key_count));
    TRY(add_operands(context, list, row, ledger->asked, ledger->asked ? ledger->key_count : 0));
    TRY(add_operands(context, list, row, &ledger->where, 1));
    for (int32_t i = 0; i < ledger->window_count; i++)
        TRY(add_operands(context, list, row, &ledger->windows[i].probe, 1));
    return add_operands(context, list, row, ledger->arguments, ledger->argument_count);
}

static risq_status add_feature(risq_context *context, output_list *list, const live_design *design,
                               evaluator *row, int32_t feature)
{
    const graph *parsed = list->bound->graph;
    int32_t root = parsed->expressions[feature].root,
            wanted = feature_term(design, list->bound, feature);
    if (parsed->nodes[root].operation != DO_WINDOW || wanted != list->bound->term_of_node[root])
        return add_output(context, list, wanted, &row->features[feature]);
    TRY(GROW_ARRAY(context, scope_owner(context), row->copies, row->copy_count));
    row->copies[row->copy_count++] = (copied_window){root, feature};
    return RISQ_OK;
}

static risq_status compile_stage(risq_context *context, const live_design *design, binding *bound,
                                 const live_plan *plan, evaluator *row, int32_t stage)
{
    output_list list = {.bound = bound};
    for (int32_t s = 0; s < plan->ledger_count; s++) {
        const live_ledger *ledger = &plan->ledgers[s];
        if (ledger->stage == stage)
            TRY(add_ledger(context, &list, row, ledger));
    }
    for (int32_t i = 0; stage == plan->stage_count && i < design->features->count; i++)
        TRY(add_feature(context, &list, design, row, i));
    return compile_terms(context, bound, list.terms, list.outputs, list.count,
                         &row->programs[stage]);
}

static risq_status find_outcomes(risq_context *context, const live_design *design,
                                 bool **is_outcome)
{
    const graph *parsed = design->features->graph;
    TRY(HOST_SCRATCH(context, *is_outcome, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation == DO_COLUMN) {
            int32_t field = find_field(&design->fields, graph_name(parsed, &parsed->nodes[number]));
            (*is_outcome)[number] = design->fields.fields[field].is_outcome;
        }
    }
    return RISQ_OK;
}

risq_status evaluator_create(risq_context *context, const live_design *design, live_plan *plan,
                             evaluator *made)
{
    binding *bound;
    buffer *features;
    bool *is_outcome;
    made->fields = &design->fields;
    TRY(bind_row(context, design, made, &bound));
    TRY(find_outcomes(context, design, &is_outcome));
    TRY(plan_live(context, bound, is_outcome, plan));
    TRY(zeroed_words(context, design->features->count, &features, &made->features));
    made->last_stage = plan->stage_count;
    TRY(HOST_SCRATCH(context, made->programs, plan->stage_count + 1));
    for (int32_t stage = 0; stage <= plan->stage_count; stage++)
        TRY(compile_stage(context, design, bound, plan, made, stage));
    return RISQ_OK;
}

void evaluator_load(const evaluator *row, const int64_t *record, int32_t width)
{
    for (int32_t field = 0; field < width; field++) {
        row->record[field] = record[field];
        row->valid[field] = !word_is_null(record[field], row->fields->types[field]);
    }
}

void evaluator_run(const evaluator *row, int32_t stage)
{
    for (int32_t i = 0; i < row->pick_count; i++)
        row->valid_values[row->picks[i]] = row->values[row->picks[i]] != NULL_WORD;
    run_program(&row->programs[stage], 0);
    for (int32_t i = 0; i < row->copy_count && stage == row->last_stage; i++)
        row->features[row->copies[i].feature] = row->values[row->copies[i].node];
}
