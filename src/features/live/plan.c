#include "features/live/plan.h"

#include "features/live/totals.h"
#include "features/partition.h"

typedef struct planner {
    risq_context *context;
    const binding *bound;
    const graph *graph;
    live_plan *plan;
    /* By node. */
    int32_t *stages;  /* that must be over before it is known */
    bool *is_revised; /* a report can change it */
    bool *is_read;    /* by a window */
    duration *needs;  /* how long before the floor it must still be computable */
} planner;

#define APPEND(p, array, count, item)                                           \
    do {                                                                        \
        TRY(GROW_ARRAY((p)->context, scope_owner((p)->context), array, count)); \
        (array)[(count)++] = item;                                              \
    } while (0)

risq_status find_window_inputs(risq_context *context, const graph *parsed, bool **is_read)
{
    TRY(HOST_SCRATCH(context, *is_read, parsed->node_count));
    for (int32_t number = parsed->node_count - 1; number >= 0; number--) {
        const node *each = &parsed->nodes[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (each->operands[i] != NO_OPERAND)
                (*is_read)[each->operands[i]] |= (*is_read)[number] || each->operation == DO_WINDOW;
    }
    return RISQ_OK;
}

static void trace_nodes(planner *p, const bool *is_outcome)
{
    for (int32_t number = 0; number < p->graph->node_count; number++) {
        const node *each = &p->graph->nodes[number];
        p->is_revised[number] = is_outcome[number];
        for (int i = 0; i < MOST_OPERANDS; i++) {
            if (each->operands[i] != NO_OPERAND) {
                p->stages[number] = MAX(p->stages[number], p->stages[each->operands[i]]);
                p->is_revised[number] |= p->is_revised[each->operands[i]];
            }
        }
        p->stages[number] += each->operation == DO_WINDOW;
        p->plan->stage_count = MAX(p->plan->stage_count, p->stages[number]);
    }
}

static operand operand_of(const planner *p, int32_t number)
{
    if (number == NO_OPERAND)
        return (operand){NO_OPERAND, RISQ_FLOAT64, NO_OPERAND};
    return (operand){number, p->bound->terms[p->bound->term_of_node[number]].type, NO_OPERAND};
}

/* This and the next few find what they are asked for, or add it. */
static risq_status ledger_for(planner *p, int32_t stage, int32_t keys, int32_t where,
                              int32_t *found)
{
    live_plan *plan = p->plan;
    for (*found = 0; *found < plan->ledger_count; ++*found) {
        const live_ledger *each = &plan->ledgers[*found];
        if (each->stage == stage && each->key_list == keys && each->where.node == where)
            return RISQ_OK;
    }
    live_ledger made = {stage, keys, operand_of(p, where), .least_delay = FOREVER,
                        .has_moving_keys =
                            keys != NO_OPERAND && (p->stages[keys] > 0 || p->is_revised[keys])};
    for (; keys != NO_OPERAND; keys = p->graph->nodes[keys].operands[0])
        APPEND(p, made.keys, made.key_count, operand_of(p, p->graph->nodes[keys].operands[1]));
    APPEND(p, plan->ledgers, plan->ledger_count, made);
    return RISQ_OK;
}

static risq_status view_for(planner *p, live_ledger *ledger, int32_t number, int32_t *found)
{
    for (*found = 0; *found < ledger->view_count; ++*found)
        if (ledger->views[*found].extent == number)
            return RISQ_OK;
    window_extent extent = graph_extent(p->graph, number);
    live_view made = {number, reach_of(&extent, 1), !extent.length && !extent.rows};
    ledger->most_rows = MAX(ledger->most_rows, extent.rows);
    ledger->is_unbounded |= !extent.length;
    APPEND(p, ledger->views, ledger->view_count, made);
    return RISQ_OK;
}

static risq_status argument_for(planner *p, live_ledger *ledger, int32_t number, int32_t *found)
{
    for (*found = 0; *found < ledger->argument_count; ++*found)
        if (ledger->arguments[*found].node == number)
            return RISQ_OK;
    APPEND(p, ledger->arguments, ledger->argument_count, operand_of(p, number));
    return RISQ_OK;
}

static risq_status join_part(planner *p, shared_part **parts, int32_t *count, live_total *total)
{
    while (total->shared < *count && ((*parts)[total->shared].kind != total->kind ||
                                      (*parts)[total->shared].argument != total->argument))
        total->shared++;
    if (total->shared == *count)
        APPEND(p, *parts, *count, ((shared_part){total->kind, total->argument, 0}));
    total->column = SET_COUNTS + (*parts)[total->shared].users++;
    return RISQ_OK;
}

static risq_status total_for(planner *p, live_ledger *ledger, live_total wanted, int32_t *found)
{
    for (*found = 0; *found < ledger->total_count; ++*found) {
        live_total *each = &ledger->totals[*found];
        if (each->kind == wanted.kind && each->view == wanted.view &&
            each->argument == wanted.argument) {
            each->has_squares |= wanted.has_squares;
            return RISQ_OK;
        }
    }
    if (wanted.kind == TOTAL_DISTINCT)
        TRY(join_part(p, &ledger->sets, &ledger->set_count, &wanted));
    else if (wanted.kind == TOTAL_LEAST || wanted.kind == TOTAL_GREATEST)
        TRY(join_part(p, &ledger->trees, &ledger->tree_count, &wanted));
    wanted.offset = ledger->total_words;
    ledger->total_words += total_words(wanted.kind);
    APPEND(p, ledger->totals, ledger->total_count, wanted);
    return RISQ_OK;
}

static risq_status add_window(planner *p, live_ledger *ledger, int32_t number)
{
    const node *written = &p->graph->nodes[number];
    window_shape shape = graph_shape(p->graph, written);
    live_window window = {number, shape.function, .total = NO_TOTAL};
    TRY(view_for(p, ledger, shape.extent, &window.view));
    if (written->operands[WINDOW_ARGUMENT] != NO_OPERAND) {
        live_total total = {total_kind_of(shape.function), window.view,
                            .has_squares = needs_squares(shape.function)};
        TRY(argument_for(p, ledger, written->operands[WINDOW_ARGUMENT], &total.argument));
        TRY(total_for(p, ledger, total, &window.total));
        if (total.kind == TOTAL_MOMENTS)
            ledger->arguments[total.argument].summed_by = number;
    }
    ledger->is_read |= p->is_read[number];
    APPEND(p, ledger->windows, ledger->window_count, window);
    return RISQ_OK;
}

static risq_status add_stage(planner *p, int32_t stage)
{
    for (int32_t number = 0; number < p->graph->node_count; number++) {
        const node *each = &p->graph->nodes[number];
        if (each->operation != DO_WINDOW || p->stages[number] != stage + 1)
            continue;
        int32_t ledger, roll, keys = each->operands[WINDOW_KEYS];
        TRY(ledger_for(p, stage, keys, each->operands[WINDOW_WHERE], &ledger));
        TRY(add_window(p, &p->plan->ledgers[ledger], number));
        if (!p->is_read[number])
            continue;
        TRY(ledger_for(p, stage, keys, NO_OPERAND, &roll));
        duration delay = graph_extent(p->graph, graph_shape(p->graph, each).extent).delay;
        p->plan->ledgers[ledger].roll = roll;
        p->plan->ledgers[roll].least_delay = MIN(p->plan->ledgers[roll].least_delay, delay);
    }
    return RISQ_OK;
}

/* A report may come for any row, so a window without an end can settle none that it could change.
 */
static void set_memory(const planner *p, live_ledger *ledger)
{
    for (int32_t i = 0; i < ledger->window_count; i++) {
        const live_window *window = &ledger->windows[i];
        window_extent extent = graph_extent(p->graph, ledger->views[window->view].extent);
        duration need = p->needs[window->node];
        duration memory = need + MIN(extent.delay, FOREVER) + MIN(extent.length, FOREVER);
        if (memory > FOREVER || (!extent.length && p->is_revised[window->node]))
            memory = FOREVER;
        ledger->memory = MAX(ledger->memory, memory);
        if (p->is_read[window->node]) {
            live_ledger *roll = &p->plan->ledgers[ledger->roll];
            roll->memory = MAX(roll->memory, need);
        }
    }
}

static void require(const planner *p, int32_t number, duration need)
{
    if (number != NO_OPERAND)
        p->needs[number] = MAX(p->needs[number], need);
}

/* Any row that a ledger has not settled may be computed again, from the stages before. */
static void pass_needs_down(const planner *p, int32_t stage)
{
    for (int32_t s = 0; s < p->plan->ledger_count; s++) {
        const live_ledger *ledger = &p->plan->ledgers[s];
        if (ledger->stage != stage)
            continue;
        require(p, ledger->key_list, ledger->memory);
        require(p, ledger->where.node, ledger->memory);
        for (int32_t i = 0; i < ledger->argument_count; i++)
            require(p, ledger->arguments[i].node, ledger->memory);
        p->plan->memory = MAX(p->plan->memory, ledger->memory);
        p->plan->is_unbounded |= ledger->is_unbounded;
    }
    for (int32_t number = p->graph->node_count - 1; number >= 0; number--)
        for (int i = 0; i < MOST_OPERANDS && p->graph->nodes[number].operation != DO_WINDOW; i++)
            require(p, p->graph->nodes[number].operands[i], p->needs[number]);
}

risq_status plan_live(risq_context *context, const binding *bound, const bool *is_outcome,
                      live_plan *plan)
{
    const graph *parsed = bound->graph;
    planner p = {.context = context, .bound = bound, .graph = parsed, .plan = plan};
    *plan = (live_plan){.graph = parsed};
    TRY(HOST_SCRATCH(context, p.stages, parsed->node_count));
    TRY(HOST_SCRATCH(context, p.is_revised, parsed->node_count));
    TRY(HOST_SCRATCH(context, p.needs, parsed->node_count));
    TRY(find_window_inputs(context, parsed, &p.is_read));
    trace_nodes(&p, is_outcome);
    for (int32_t stage = 0; stage < plan->stage_count; stage++)
        TRY(add_stage(&p, stage));
    for (int32_t stage = plan->stage_count - 1; stage >= 0; stage--) {
        for (int32_t s = 0; s < plan->ledger_count; s++)
            if (plan->ledgers[s].stage == stage)
                set_memory(&p, &plan->ledgers[s]);
        pass_needs_down(&p, stage);
    }
    return RISQ_OK;
}
