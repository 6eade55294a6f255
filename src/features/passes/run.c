#include "features/passes/run.h"

#include "features/passes/budget.h"
#include "features/passes/collector.h"
#include "features/passes/trays.h"
#include "features/windows.h"
#include "frame/distinct.h"

struct pass_run {
    object base;
    pass_input input;
    const piece_list *list;
    tray *trays[2]; /* one is filled while the other is read */
};

void review_keys(risq_context *context, const binding *bound, const schedule *order)
{
    const node *nodes = order->graph->nodes;
    for (task_run rest = order->tasks, same; cut_run(&rest, TASK_SORT, &same);) {
        const int32_t *operands = same.first->window->operands;
        for (int32_t by = operands[WINDOW_KEYS], of = operands[WINDOW_OF]; of != NO_OPERAND;
             by = nodes[by].operands[0], of = nodes[of].operands[0]) {
            risq_column sides[2];
            for (int i = 0; i < 2; i++) {
                const term *key =
                    &bound->terms[bound->term_of_node[nodes[i ? of : by].operands[1]]];
                sides[i] = (risq_column){.view.type = key->type, .dictionary = key->dictionary};
            }
            review_key_spelling(context, &sides[0], &sides[1]);
        }
    }
}

static risq_status start_timelines(risq_context *context, binding *bound,
                                   const risq_features *outputs, int64_t *const *row_numbers,
                                   timeline *lines)
{
    for (int32_t table = 0; table <= outputs->source_count; table++) {
        const char *name = features_time(outputs, table);
        const risq_column *time;
        TRY(bound_column(context, bound, frame_find(bound->tables[table], name), &time));
        TRY(timeline_create(context, name, time, &lines[table]));
        lines[table].row_numbers = row_numbers ? row_numbers[table] : NULL;
    }
    return RISQ_OK;
}

/* A window over a column with no type has one all the same, and later passes must see that. */
static risq_status keep_window(risq_context *context, binding *bound, int32_t window,
                               const risq_column **column)
{
    risq_column *typed;
    TRY(evaluate_node(context, bound, window, column));
    TRY(column_share(context, *column, &typed));
    typed->is_untyped = false;
    *column = typed;
    return RISQ_OK;
}

static risq_status add_outputs(risq_context *context, const pass *step,
                               const risq_frame *const *tables, int64_t *const *row_numbers,
                               risq_frame *made)
{
    const risq_features *outputs = step->outputs;
    scope_mark mark = scope_open(context);
    binding *bound;
    timeline *lines;
    const risq_column **columns;
    TRY(bind_tables(context, outputs->graph, tables, true, NULL, &bound));
    TRY(HOST_SCRATCH(context, lines, step->table_count));
    TRY(HOST_SCRATCH(context, columns, outputs->count));
    if (outputs->has_windows) {
        scope_mark windows = scope_open(context);
        TRY(start_timelines(context, bound, outputs, row_numbers, lines));
        TRY(compute_windows(context, bound, &step->order, lines, outputs->type));
        scope_close(context, windows);
    }
    TRY(evaluate_listed(context, bound, (expression_list){NULL, step->feature_count}, outputs->type,
                        columns));
    for (int32_t i = 0; i < outputs->count; i++) {
        if (i >= step->feature_count)
            TRY(keep_window(context, bound, outputs->graph->expressions[i].root, &columns[i]));
        TRY(frame_add(context, made, outputs->names[i], columns[i]));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

/* One piece's warnings and progress would only mislead. */
static risq_status compute_outputs(risq_context *context, const pass *step,
                                   const risq_frame *const *tables, int64_t *const *row_numbers,
                                   risq_frame **made)
{
    TRY(frame_create(context, tables[EVENTS_TABLE]->rows, context->device, made));
    if (!step)
        return RISQ_OK;
    risq_context_options usual = context->options;
    context->options.warning = NULL;
    context->options.progress = NULL;
    risq_status status = add_outputs(context, step, tables, row_numbers, *made);
    context->options = usual;
    return status;
}

/* Up to `length` rows from `first` on. A table that has ended gives its last row again. */
static risq_status compute_stretch(risq_context *context, const pass_input *input, int64_t first,
                                   int64_t length)
{
    int32_t table_count = input->step->table_count;
    const risq_frame **tables;
    int64_t **numbers;
    TRY(HOST_SCRATCH(context, tables, table_count));
    TRY(HOST_SCRATCH(context, numbers, table_count));
    for (int32_t table = 0; table < table_count; table++) {
        int64_t rows = input->tables[table]->rows;
        int64_t begin = MAX(MIN(first, rows - 1), 0), count = MIN(length, rows - begin);
        TRY(frame_slice(context, input->tables[table], begin, count, &tables[table]));
        TRY(HOST_SCRATCH(context, numbers[table], count));
        for (int64_t i = 0; i < count; i++)
            numbers[table][i] =
                input->row_numbers ? input->row_numbers[table][begin + i] : begin + i;
    }
    return compute_outputs(context, input->step, tables, numbers, &(risq_frame *){NULL});
}

/* A piece knows neither the true number of a row that it refuses, nor whether that is the first.
 * Only single rows are ever at fault, so going through the tables in order finds it again. */
static risq_status find_first_fault(risq_context *context, const pass_input *input)
{
    const int64_t length = 1 << 20;
    char message[MESSAGE_SIZE];
    int64_t rows = 0;
    memcpy(message, context->message, sizeof message);
    for (int32_t table = 0; table < input->step->table_count; table++)
        rows = MAX(rows, input->tables[table]->rows);
    TRY(use_device(context, RISQ_HOST));
    for (int64_t first = 0; first < rows; first += length) {
        scope_mark mark = scope_open(context);
        TRY(compute_stretch(context, input, first, length));
        scope_close(context, mark);
    }
    return FAIL(context, RISQ_INVALID, "%s", message);
}

static risq_status compute_piece(risq_context *context, const pass_input *input,
                                 const risq_frame *const *tables, const row_piece *part,
                                 const risq_frame **outputs)
{
    scope_mark mark = scope_open(context);
    risq_frame *made;
    risq_status status = compute_outputs(context, input->step, tables, NULL, &made);
    TRY(status == RISQ_INVALID ? find_first_fault(context, input) : status);
    for (int64_t i = 0; i < input->extra_count; i++) {
        const risq_column *extra = frame_find(tables[EVENTS_TABLE], input->extras[i]);
        if (context->device == RISQ_HOST) /* out of the tray, which will be filled again */
            TRY(column_take(context, extra, NULL, extra->rows, &extra));
        TRY(column_move(context, extra, context->device, &extra));
        TRY(frame_add(context, made, input->extras[i], extra));
    }
    *outputs = made;
    if (part->asking_places) {
        const int32_t *places;
        TRY(UPLOAD(context, places, part->asking_places, part->asking.count));
        TRY(frame_take_ascending(context, made, places, part->asking.count, outputs));
    }
    return scope_close_around(context, mark, *outputs);
}

risq_status run_create(risq_context *context, const pass_input *input, const pass_run **created)
{
    pass_run *made;
    TRY(NEW_OBJECT(context, made));
    scope_mark mark = scope_open(context);
    made->input = *input;
    TRY(IN_STAGE(context, "grouping rows", cut_to_fit(context, input, &made->list)));
    for (int i = 0; i < MIN(made->list->count, COUNT_OF(made->trays)); i++)
        TRY(tray_create(context, input->tables, made->list, &made->trays[i]));
    scope_hand_to(context, mark, made);
    *created = made;
    return RISQ_OK;
}

static risq_status change_trays(risq_context *context, const pass_run *run, int32_t number,
                                const risq_frame **tables)
{
    const row_piece *part = &run->list->pieces[number];
    if (number == 0)
        tray_load(context, run->trays[0], part);
    TRY(tray_serve(context, run->trays[number % 2], tables));
    if (number + 1 < run->list->count)
        tray_load(context, run->trays[(number + 1) % 2], part + 1);
    return RISQ_OK;
}

static risq_status visit_piece(risq_context *context, const pass_run *run, int32_t number,
                               sweep_visitor *visitor, void *state)
{
    const row_piece *part = &run->list->pieces[number];
    const risq_frame **tables;
    swept_piece swept = {
        .rows = part->asking.rows, .host_rows = part->asking.rows, .count = part->asking.count};
    TRY(HOST_SCRATCH(context, tables, run->list->table_count));
    TRY(IN_STAGE(context, "grouping rows", change_trays(context, run, number, tables)));
    TRY(IN_STAGE(context, "features",
                 compute_piece(context, &run->input, tables, part, &swept.features)));
    if (context->device != RISQ_HOST)
        TRY(UPLOAD(context, swept.rows, swept.host_rows, swept.count));
    risq_context_options usual = context->options;
    context->options.progress = NULL;
    risq_status status = visitor(context, &swept, state);
    context->options = usual;
    return status;
}

risq_status run_visit(risq_context *context, const pass_run *run, sweep_visitor *visitor,
                      void *state)
{
    const piece_list *list = run->list;
    risq_status status = RISQ_OK;
    for (int32_t i = 0; i < list->count && status == RISQ_OK; i++) {
        scope_mark mark = scope_open(context);
        status = visit_piece(context, run, i, visitor, state);
        scope_close(context, mark);
        if (status == RISQ_OK)
            status = report_progress(context, "pieces", i + 1, list->count);
    }
    for (int i = 0; i < MIN(list->count, COUNT_OF(run->trays)); i++)
        tray_wait(run->trays[i]);
    return status;
}

static risq_status collect_piece(risq_context *context, const swept_piece *swept, void *parts)
{
    return collect(context, parts, swept->features, swept->host_rows);
}

/* There are no pieces, but the outputs must still have their types. */
static risq_status compute_nothing(risq_context *context, const pass_input *input,
                                   const risq_frame **outputs)
{
    const risq_frame **tables;
    risq_frame *made;
    TRY(HOST_SCRATCH(context, tables, input->step->table_count));
    for (int32_t table = 0; table < input->step->table_count; table++)
        TRY(frame_slice(context, input->tables[table], 0, 0, &tables[table]));
    TRY(compute_outputs(context, input->step, tables, NULL, &made));
    return frame_move(context, made, RISQ_HOST, outputs);
}

risq_status run_whole(risq_context *context, const pass_input *input, const risq_frame **outputs)
{
    int64_t rows = input->tables[EVENTS_TABLE]->rows;
    if (rows == 0)
        return compute_nothing(context, input, outputs);
    scope_mark mark = scope_open(context);
    const pass_run *run;
    collector *parts;
    TRY(run_create(context, input, &run));
    TRY(collector_create(context, 0, rows, &parts));
    TRY(run_visit(context, run, collect_piece, parts));
    TRY(collector_finish(context, parts, outputs));
    return scope_close_around(context, mark, *outputs);
}
