#include "scorer/meetings.h"

static bool picks(const graph *parsed, const node *each)
{
    return each->operation == DO_WINDOW &&
           IS_AMONG(graph_shape(parsed, each).function, PICKING_WINDOWS);
}

int32_t group_of(int32_t *leaders, int32_t number)
{
    while (leaders[number] != number)
        number = leaders[number] = leaders[leaders[number]];
    return number;
}

bool passes_values_on(const graph *parsed, int32_t number)
{
    const node *each = &parsed->nodes[number];
    return each->operation == DO_COLUMN || each->operation == DO_IF ||
           each->operation == DO_COALESCE || picks(parsed, each);
}

static void join_group(const graph *parsed, int32_t *leaders, int32_t number, int32_t leader)
{
    if (passes_values_on(parsed, number))
        leaders[group_of(leaders, number)] = group_of(leaders, leader);
}

static void group_window(const graph *parsed, int32_t *leaders, int32_t number)
{
    const node *nodes = parsed->nodes, *window = &nodes[number];
    const int32_t *operands = window->operands;
    for (int32_t by = operands[WINDOW_KEYS], of = operands[WINDOW_OF]; of != NO_OPERAND;
         by = nodes[by].operands[0], of = nodes[of].operands[0]) {
        join_group(parsed, leaders, nodes[by].operands[1], of);
        join_group(parsed, leaders, nodes[of].operands[1], of);
    }
    bool matches = graph_shape(parsed, window).function == WINDOW_IS_NEW;
    if (matches || picks(parsed, window))
        join_group(parsed, leaders, operands[WINDOW_ARGUMENT], number);
    if (matches)
        join_group(parsed, leaders, operands[WINDOW_SECOND], number);
}

void group_nodes(const graph *parsed, int32_t *leaders)
{
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        operation what = each->operation;
        leaders[number] = number;
        if (what == DO_WINDOW)
            group_window(parsed, leaders, number);
        else if (what == DO_EQUAL || what == DO_NOT_EQUAL || what == DO_IF || what == DO_COALESCE)
            for (int first = what == DO_IF, i = first; i < first + 2; i++)
                join_group(parsed, leaders, each->operands[i], number);
    }
}
