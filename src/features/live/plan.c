#include "features/live/plan.h"

#include "features/live/totals.h"
#include "features/partition.h"

typedef struct planner {
    risq_context *context;
    const binding *bound;
    const graph *graph;
    live_plan *plan;
    /* By node. */
    int32_t *stages;     /* that must be over before it is known */
    bool *is_revised;    /* a report can change it */
    bool *is_read;       /* by a window */
    duration *needs;     /* how long before the floor it must still be computable */
    dictionary *planned; /* what is in each of the plan's lists, by the list and a description */
    int32_t *places;     /* of each of those in its list */
} planner;

enum { LEDGERS, VIEWS, ARGUMENTS, TOTALS, PARTS };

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

static risq_type type_of(const planner *p, int32_t number)
{
    return number == NO_OPERAND ? RISQ_FLOAT64
                                : p->bound->terms[p->bound->term_of_node[number]].type;
}

/* In the type in which the values of `read` are matched with those of `asking`. */
static operand matched_operand(const planner *p, int32_t number, int32_t read, int32_t asking)
{
    return (operand){number, matching_type(type_of(p, read), type_of(p, asking)),
                     type_of(p, number)};
}

static operand operand_of(const planner *p, int32_t number)
{
    return matched_operand(p, number, number, number);
}

/* The rows that a window reads, by their keys, and the keys that are asked for. */
static risq_status describe_ledger(planner *p, int32_t stage, const node *window, live_ledger *made)
{
    const node *nodes = p->graph->nodes;
    int32_t keys = window->operands[WINDOW_KEYS], asked = window->operands[WINDOW_OF], count = 0;
    *made =
        (live_ledger){stage, keys, asked, .where = operand_of(p, window->operands[WINDOW_WHERE])};
    for (asked = asked == NO_OPERAND ? keys : asked; keys != NO_OPERAND;
         keys = nodes[keys].operands[0], asked = nodes[asked].operands[0]) {
        int32_t read = nodes[keys].operands[1], asking = nodes[asked].operands[1];
        APPEND(p, made->keys, made->key_count, matched_operand(p, read, read, asking));
        if (made->asked_list != NO_OPERAND)
            APPEND(p, made->asked, count, matched_operand(p, asking, read, asking));
    }
    return RISQ_OK;
}

static live_ledger describe_roll(const planner *p, const live_ledger *ledger)
{
    return (live_ledger){ledger->stage,
                         ledger->asked ? ledger->asked_list : ledger->key_list,
                         NO_OPERAND,
                         operand_of(p, NO_OPERAND),
                         ledger->asked ? ledger->asked : ledger->keys,
                         .key_count = ledger->key_count};
}

/* The place of what `words` describe in a list that has `count` items. If that is `count`, it is
 * new, and the caller appends it. */
static risq_status place_of(planner *p, const int32_t *words, size_t size, int32_t count,
                            int32_t *place)
{
    int32_t known = p->planned->count, code;
    TRY(dictionary_add(p->context, p->planned, words, (int64_t)size, &code));
    if (code == known)
        APPEND(p, p->places, known, count);
    *place = p->places[code];
    return RISQ_OK;
}

static int32_t number_of(const planner *p, const live_ledger *ledger)
{
    return (int32_t)(ledger - p->plan->ledgers);
}

/* This and the next few find what they are asked for, or add it. */
static risq_status ledger_for(planner *p, live_ledger wanted, int32_t *found)
{
    live_plan *plan = p->plan;
    const int32_t head[] = {LEDGERS, wanted.stage, wanted.key_list, wanted.asked_list,
                            wanted.where.node};
    int32_t *words;
    TRY(HOST_SCRATCH(p->context, words, COUNT_OF(head) + wanted.key_count));
    memcpy(words, head, sizeof head);
    for (int32_t i = 0; i < wanted.key_count; i++)
        words[COUNT_OF(head) + i] = wanted.keys[i].type;
    TRY(place_of(p, words, sizeof head + sizeof *words * (size_t)wanted.key_count,
                 plan->ledger_count, found));
    if (*found < plan->ledger_count)
        return RISQ_OK;
    int32_t keys = wanted.key_list;
    wanted.least_delay = FOREVER;
    wanted.has_moving_keys = keys != NO_OPERAND && (p->stages[keys] > 0 || p->is_revised[keys]);
    APPEND(p, plan->ledgers, plan->ledger_count, wanted);
    return RISQ_OK;
}

static risq_status view_for(planner *p, live_ledger *ledger, window_shape shape, int32_t *found)
{
    window_extent extent = graph_extent(p->graph, shape.extent);
    if (shape.function == WINDOW_SINCE_LAST && !extent.length)
        extent.rows = 1;
    int32_t words[2 + sizeof extent / sizeof(int32_t)] = {VIEWS, number_of(p, ledger)};
    memcpy(words + 2, &extent, sizeof extent);
    TRY(place_of(p, words, sizeof words, ledger->view_count, found));
    if (*found < ledger->view_count)
        return RISQ_OK;
    live_view made = {extent, reach_of(&extent, 1), !extent.length && !extent.rows,
                      .first_total = NO_TOTAL};
    ledger->most_rows = MAX(ledger->most_rows, extent.rows);
    ledger->is_unbounded |= !extent.length;
    APPEND(p, ledger->views, ledger->view_count, made);
    return RISQ_OK;
}

static risq_status argument_for(planner *p, live_ledger *ledger, operand wanted, int32_t *found)
{
    const int32_t words[] = {ARGUMENTS, number_of(p, ledger), wanted.node, wanted.type};
    TRY(place_of(p, words, sizeof words, ledger->argument_count, found));
    if (*found == ledger->argument_count)
        APPEND(p, ledger->arguments, ledger->argument_count, wanted);
    return RISQ_OK;
}

static risq_status join_part(planner *p, const live_ledger *ledger, shared_part **parts,
                             int32_t *count, live_total *total)
{
    const int32_t words[] = {PARTS, number_of(p, ledger), total->kind, total->argument};
    TRY(place_of(p, words, sizeof words, *count, &total->shared));
    if (total->shared == *count)
        APPEND(p, *parts, *count, ((shared_part){total->kind, .argument = total->argument}));
    total->user = (*parts)[total->shared].users++;
    return RISQ_OK;
}

static risq_status join_tree(planner *p, live_ledger *ledger, live_total *total)
{
    TRY(join_part(p, ledger, &ledger->trees, &ledger->tree_count, total));
    if (total->user == 0) {
        ledger->trees[total->shared].offset = ledger->tree_words;
        ledger->tree_words += total->kind == TOTAL_RUNS ? total_words(TOTAL_RUNS) : 1;
    }
    return RISQ_OK;
}

static risq_status total_for(planner *p, live_ledger *ledger, live_total wanted, int32_t *found)
{
    const int32_t words[] = {TOTALS,      number_of(p, ledger), wanted.kind,
                             wanted.view, wanted.argument,      wanted.second};
    TRY(place_of(p, words, sizeof words, ledger->total_count, found));
    if (*found < ledger->total_count) {
        ledger->totals[*found].has_squares |= wanted.has_squares;
        return RISQ_OK;
    }
    if (wanted.kind == TOTAL_DISTINCT)
        TRY(join_part(p, ledger, &ledger->sets, &ledger->set_count, &wanted));
    else if (wanted.kind == TOTAL_ORDER)
        TRY(join_part(p, ledger, &ledger->orders, &ledger->order_count, &wanted));
    else if (is_extreme(wanted.kind) || wanted.kind == TOTAL_RUNS)
        TRY(join_tree(p, ledger, &wanted));
    wanted.offset = ledger->total_words;
    ledger->total_words += total_words(wanted.kind);
    wanted.next = NO_TOTAL;
    APPEND(p, ledger->totals, ledger->total_count, wanted);
    live_view *view = &ledger->views[wanted.view];
    if (view->first_total == NO_TOTAL)
        view->first_total = *found;
    else
        ledger->totals[view->last_total].next = *found;
    view->last_total = *found;
    return RISQ_OK;
}

static risq_status add_total(planner *p, live_ledger *ledger, live_window *window, int32_t second)
{
    window_function function = window->shape.function;
    live_total total = {total_kind_of(function), window->view, window->argument, window->argument,
                        .has_squares = needs_squares(function)};
    if (total.kind == TOTAL_PAIR)
        TRY(argument_for(p, ledger, operand_of(p, second), &total.second));
    return total_for(p, ledger, total, &window->total);
}

static risq_status add_window(planner *p, live_ledger *ledger, int32_t number)
{
    const node *written = &p->graph->nodes[number];
    window_shape shape = graph_shape(p->graph, written);
    int32_t value = written->operands[WINDOW_ARGUMENT], second = written->operands[WINDOW_SECOND];
    live_window window = {
        number,
        shape,
        type_of(p, number),
        .argument = NO_OPERAND,
        .total = NO_TOTAL,
        .probe = operand_of(p, IS_AMONG(shape.function, PROBING_WINDOWS) ? second : NO_OPERAND)};
    operand argument = operand_of(p, value);
    if (shape.function == WINDOW_IS_NEW) {
        argument = matched_operand(p, value, value, second);
        window.probe = matched_operand(p, second, value, second);
    }
    TRY(view_for(p, ledger, shape, &window.view));
    if (value != NO_OPERAND)
        TRY(argument_for(p, ledger, argument, &window.argument));
    if (value != NO_OPERAND && shape.function != WINDOW_LAG)
        TRY(add_total(p, ledger, &window, second));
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
        live_ledger wanted;
        int32_t ledger, roll;
        TRY(describe_ledger(p, stage, each, &wanted));
        TRY(ledger_for(p, wanted, &ledger));
        TRY(add_window(p, &p->plan->ledgers[ledger], number));
        if (!p->is_read[number])
            continue;
        TRY(ledger_for(p, describe_roll(p, &wanted), &roll));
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
        window_extent extent = ledger->views[window->view].extent;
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
        for (int32_t i = 0; i < ledger->window_count; i++)
            require(p, ledger->windows[i].probe.node, p->needs[ledger->windows[i].node]);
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
    TRY(dictionary_create(context, &p.planned));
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
