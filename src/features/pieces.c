#include "features/pieces.h"

#include <stdio.h>
#include <stdlib.h>

#include "primitives/primitives.h"

/* Each piece sorts and uploads again, which from this many on costs more than dealing the rows. */
enum { TOO_MANY_PIECES = 4 };

typedef struct cutter {
    risq_context *context;
    const risq_features *features;
    table_size *tables;
    int32_t *order; /* the features, with those that share work together */
    piece_plan *plan;
} cutter;

/* By the last task that each needs. */
static risq_status order_features(cutter *c)
{
    const graph *parsed = c->features->graph;
    task_run tasks = c->plan->whole.tasks;
    int32_t *last_tasks; /* by node, from 1 */
    uint64_t *words;
    TRY(HOST_SCRATCH(c->context, last_tasks, parsed->node_count));
    TRY(HOST_SCRATCH(c->context, words, parsed->expression_count));
    TRY(HOST_SCRATCH(c->context, c->order, parsed->expression_count));
    for (int32_t i = 0; i < tasks.count; i++)
        last_tasks[tasks.first[i].fields[TASK_NODE]] = i + 1;
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const int32_t *operands = parsed->nodes[number].operands;
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (operands[i] != NO_OPERAND)
                last_tasks[number] = MAX(last_tasks[number], last_tasks[operands[i]]);
    }
    for (int32_t i = 0; i < parsed->expression_count; i++)
        words[i] = (uint64_t)last_tasks[parsed->expressions[i].root] << 32 | (uint32_t)i;
    qsort(words, (size_t)parsed->expression_count, sizeof *words, compare_words);
    for (int32_t i = 0; i < parsed->expression_count; i++)
        c->order[i] = (int32_t)words[i];
    return RISQ_OK;
}

/* Output that stays on the device is all there by the end. */
static risq_status measure_piece(const cutter *c, expression_list piece, int64_t *bytes)
{
    scope_mark mark = scope_open(c->context);
    schedule order;
    TRY(schedule_windows(c->context, c->features->graph, piece, &order));
    footprint need = measure_schedule(&order, c->tables, piece.count, c->features->type);
    if (c->plan->home == c->context->device)
        need.output = c->plan->need.output;
    *bytes = footprint_total(need);
    scope_close(c->context, mark);
    return RISQ_OK;
}

/* As many of `piece` as fit, and at least one. It doubles, and then bisects. */
static risq_status shorten_to_fit(const cutter *c, expression_list *piece, int64_t *bytes)
{
    int32_t too_many = piece->count + 1;
    piece->count = 1;
    TRY(measure_piece(c, *piece, bytes));
    while (piece->count + 1 < too_many && *bytes <= c->plan->room) {
        expression_list longer = {piece->numbers,
                                  MIN(2 * piece->count, (piece->count + too_many) / 2)};
        int64_t needed;
        TRY(measure_piece(c, longer, &needed));
        if (needed > c->plan->room) {
            too_many = longer.count;
        } else {
            *piece = longer;
            *bytes = needed;
        }
    }
    return RISQ_OK;
}

/* It gives up, with the rest as one piece, if the output alone is over the room: cutting cannot
 * help. */
static risq_status cut_pieces(cutter *c)
{
    piece_plan *plan = c->plan;
    int32_t total = c->features->graph->expression_count;
    plan->count = 0;
    plan->peak = 0;
    for (int32_t first = 0; first < total; first += plan->pieces[plan->count++].count) {
        expression_list *piece = &plan->pieces[plan->count];
        int64_t bytes;
        *piece = (expression_list){c->order + first, total - first};
        TRY(shorten_to_fit(c, piece, &bytes));
        plan->peak = MAX(plan->peak, bytes);
        if (plan->home == c->context->device && plan->need.output > plan->room)
            piece->count = total - first;
    }
    return RISQ_OK;
}

/* As one piece. */
static risq_status start_plan(cutter *c, const risq_frame *const *tables, risq_device home)
{
    risq_context *context = c->context;
    const risq_features *features = c->features;
    piece_plan *plan = c->plan;
    *plan = (piece_plan){.count = 1, .home = home};
    TRY(HOST_SCRATCH(context, c->tables, features->source_count + 1));
    for (int64_t i = 0; i <= features->source_count; i++)
        c->tables[i] = (table_size){tables[i]->rows, tables[i]->device != context->device};
    TRY(HOST_SCRATCH(context, plan->pieces, features->count));
    plan->pieces[0].count = features->graph->expression_count;
    TRY(schedule_windows(context, features->graph, plan->pieces[0], &plan->whole));
    plan->need = measure_schedule(&plan->whole, c->tables, features->count, features->type);
    plan->room = plan->peak = footprint_total(plan->need);
    return RISQ_OK;
}

static risq_status cut_to_room(cutter *c)
{
    if (c->plan->peak <= c->plan->room)
        return RISQ_OK;
    TRY(order_features(c));
    return cut_pieces(c);
}

risq_status plan_pieces_in(risq_context *context, const risq_features *features,
                           const risq_frame *const *tables, risq_device home, int64_t room,
                           piece_plan *plan)
{
    cutter c = {.context = context, .features = features, .plan = plan};
    TRY(start_plan(&c, tables, home));
    plan->room = room;
    return cut_to_room(&c);
}

/* The figures are upper bounds, so a plan that seems too large may still be tried. */
risq_status plan_pieces(risq_context *context, const risq_features *features,
                        const risq_frame *const *tables, risq_device home, bool may_leave,
                        piece_plan *plan)
{
    cutter c = {.context = context, .features = features, .plan = plan};
    bool fits;
    TRY(start_plan(&c, tables, home));
    TRY(has_room(context, plan->peak, &fits));
    if (!fits)
        TRY(memory_room(context, &plan->room));
    TRY(cut_to_room(&c));
    if (plan->peak <= plan->room || !may_leave || home != context->device || home == RISQ_HOST)
        return RISQ_OK;
    plan->home = RISQ_HOST;
    return cut_pieces(&c);
}

/* A card that has all of its memory sorts again sooner than the host deals. And a window over all
 * of the past may have a key whose rows cannot be cut. */
bool works_well(const risq_context *context, const piece_plan *plan)
{
    bool is_preferred = plan->count < TOO_MANY_PIECES || !context->options.memory_limit;
    for (int64_t i = 0; i < plan->whole.tasks.count; i++)
        is_preferred |= is_endless(plan->whole.graph, &plan->whole.tasks.first[i]);
    return plan->peak <= plan->room && is_preferred;
}

bool needs_sweep(const risq_context *context, const risq_features *features,
                 const risq_frame *const *tables, const piece_plan *plan)
{
    for (int64_t i = 0; i <= features->source_count; i++)
        if (tables[i]->device != RISQ_HOST || tables[i]->sparse)
            return false;
    return !works_well(context, plan);
}
