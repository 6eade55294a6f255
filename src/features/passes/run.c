#include "features/passes/run.h"

#include "features/passes/budget.h"
#include "features/passes/collector.h"
#include "features/passes/outputs.h"
#include "features/passes/trays.h"

struct pass_run {
    object base;
    pass_input input;
    const piece_list *list;
    tray *trays[2]; /* one is filled while the other is read */
};

static risq_status compute_piece(risq_context *context, const pass_input *input,
                                 const risq_frame *const *tables, const row_piece *part,
                                 const risq_frame **outputs)
{
    scope_mark mark = scope_open(context);
    risq_frame *made;
    risq_status status = compute_outputs(context, input->step, tables, NULL, &made);
    TRY(status == RISQ_INVALID
            ? find_first_fault(context, input->step, input->tables, input->row_numbers)
            : status);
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
    swept_piece swept = {.host_rows = part->asking.rows, .count = part->asking.count};
    TRY(HOST_SCRATCH(context, tables, run->list->table_count));
    TRY(IN_STAGE(context, "grouping rows", change_trays(context, run, number, tables)));
    TRY(IN_STAGE(context, "features",
                 compute_piece(context, &run->input, tables, part, &swept.features)));
    return visitor(context, &swept, state);
}

risq_status run_visit(risq_context *context, const pass_run *run, sweep_visitor *visitor,
                      void *state)
{
    progress_report pieces = {"pieces", .total = run->list->count};
    const progress_report *outer = context->outer_progress;
    risq_status status = RISQ_OK;
    context->outer_progress = outer ? outer : &pieces;
    while (pieces.done < pieces.total && status == RISQ_OK) {
        scope_mark mark = scope_open(context);
        status = visit_piece(context, run, (int32_t)pieces.done, visitor, state);
        scope_close(context, mark);
        if (status == RISQ_OK)
            status = report_progress(context, pieces.stage, ++pieces.done, pieces.total);
    }
    context->outer_progress = outer;
    for (int i = 0; i < MIN(pieces.total, COUNT_OF(run->trays)); i++)
        tray_wait(run->trays[i]);
    return status;
}

static risq_status keep_outputs(risq_context *context, const swept_piece *swept, void *parts)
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
    TRY(run_visit(context, run, keep_outputs, parts));
    TRY(collector_finish(context, parts, outputs));
    return scope_close_around(context, mark, *outputs);
}
