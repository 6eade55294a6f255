#include "expr/subgraph.h"

#include <stdlib.h>

#include "primitives/primitives.h"

static risq_status add_if_new(risq_context *context, subgraph *part, dictionary *met,
                              int32_t number)
{
    int32_t place, *count = &part->graph.node_count;
    TRY(dictionary_add(context, met, &number, sizeof number, &place));
    if (place == *count) {
        TRY(GROW_ARRAY(context, scope_owner(context), part->numbers, *count));
        part->numbers[(*count)++] = number;
    }
    return RISQ_OK;
}

static risq_status list_nodes(risq_context *context, const graph *whole, int32_t root,
                              subgraph *part)
{
    dictionary *met;
    TRY(dictionary_create(context, &met));
    TRY(add_if_new(context, part, met, root));
    for (int32_t place = 0; place < part->graph.node_count; place++) {
        const int32_t *operands = whole->nodes[part->numbers[place]].operands;
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (operands[i] != NO_OPERAND)
                TRY(add_if_new(context, part, met, operands[i]));
    }
    qsort(part->numbers, (size_t)part->graph.node_count, sizeof *part->numbers, compare_indices);
    return RISQ_OK;
}

risq_status subgraph_create(risq_context *context, const graph *whole, int32_t root,
                            const subgraph **created)
{
    subgraph *part;
    TRY(HOST_SCRATCH(context, part, 1));
    part->graph = *whole;
    part->graph.node_count = 0;
    TRY(list_nodes(context, whole, root, part));
    TRY(HOST_SCRATCH(context, part->graph.nodes, part->graph.node_count));
    for (int32_t place = 0; place < part->graph.node_count; place++) {
        node *copy = &part->graph.nodes[place];
        *copy = whole->nodes[part->numbers[place]];
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (copy->operands[i] != NO_OPERAND)
                copy->operands[i] = subgraph_number(part, copy->operands[i]);
    }
    part->root = part->graph.node_count - 1;
    *created = part;
    return RISQ_OK;
}

int32_t subgraph_number(const subgraph *part, int32_t number)
{
    const int32_t *found = bsearch(&number, part->numbers, (size_t)part->graph.node_count,
                                   sizeof number, compare_indices);
    return (int32_t)(found - part->numbers);
}
