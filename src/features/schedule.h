/* The order in which windows are computed. They are nested by what they can share:
 *
 *     sort          a table and its keys, and who asks
 *       source        a `where`, with one set of spans for each extent
 *         batch         a few arguments, each with one gather and its tables
 *           record        up to eight windows, finished and moved together
 *
 * A window that reads another comes later: under the same sort if it can, else in a later round. */
#ifndef FEATURES_SCHEDULE_H
#define FEATURES_SCHEDULE_H

#include "expr/binding.h"

/* What tasks are ordered by, from the first. */
typedef enum task_field {
    TASK_ROUND,
    TASK_SORT,
    TASK_DEPTH,
    TASK_WHERE,
    TASK_ARGUMENT,
    TASK_PAIRED,
    TASK_EXTENT,
    TASK_NODE,
    TASK_FIELDS
} task_field;

typedef struct task {
    int32_t fields[TASK_FIELDS];
    const node *window;
    window_shape shape;
    bool is_read; /* by another node */
} task;

typedef struct task_run {
    const task *first;
    int64_t count;
} task_run;

typedef struct schedule {
    const graph *graph;
    task_run tasks;
    bool *is_needed; /* by node */
} schedule;

static inline expression_list all_expressions(const graph *parsed)
{
    return (expression_list){NULL, parsed->expression_count};
}

/* For the windows that some expressions need, in the scope. */
risq_status schedule_windows(risq_context *context, const graph *parsed, expression_list wanted,
                             schedule *made);

/* The same for a subgraph's root. */
risq_status schedule_subgraph(risq_context *context, const subgraph *part, schedule *made);

/* These cut a run from the start of `rest`, and return whether there was one. */

/* The tasks that agree with the first in every field up to `last`. */
bool cut_run(task_run *rest, task_field last, task_run *run);

/* Within a source: whole arguments, until they fill their records or are MOST_BATCHED. */
enum { MOST_BATCHED = 4 };
bool cut_batch(task_run *rest, task_run *batch);

/* Bit f for each window_function f among them. */
unsigned functions_of(task_run tasks);

/* The most rows that a window reads, or 0 if only its length limits it, or nothing does. */
int64_t rows_read(const graph *parsed, const task *each);

/* Whether it reads all of a key's past. */
bool is_endless(const graph *parsed, const task *each);

/* Whether the rows that ask are not, under the same keys, the rows that are read. */
static inline bool is_merged(const task *each)
{
    return each->window->operands[WINDOW_OF] != NO_OPERAND ||
           each->window->table != each->shape.source;
}

#endif
