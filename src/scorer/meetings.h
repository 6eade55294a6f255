/* Groups of nodes whose values meet unconverted: in if, coalesce, a test of equality or a window's
 * matching, also by way of first, last or lag. The inputs in one group need types that agree. */
#ifndef SCORER_MEETINGS_H
#define SCORER_MEETINGS_H

#include "expr/graph.h"

/* Fills `leaders`, which has an item for each node: another of its group, or for one of them
 * itself. */
void group_nodes(const graph *parsed, int32_t *leaders);

/* The node that stands for a node's group. */
int32_t group_of(int32_t *leaders, int32_t number);

/* Whether a node's values may be some column's own. */
bool passes_values_on(const graph *parsed, int32_t number);

#endif
