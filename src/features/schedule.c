#include "features/schedule.h"

#include <stdlib.h>

#include "features/records.h"

enum { NO_SORT = -1, SEVERAL_SORTS = -2 };

/* When the last of the windows that a node reads, or is, is known. */
typedef struct readiness {
    int32_t round;
    int32_t sort; /* of those in that round */
    int32_t depth;
} readiness;

static readiness later_of(readiness a, readiness b)
{
    readiness later = a.sort == NO_SORT || b.round > a.round ? b : a;
    if (a.round == b.round && a.sort != b.sort && a.sort != NO_SORT && b.sort != NO_SORT)
        later.sort = SEVERAL_SORTS;
    later.depth = MAX(a.depth, b.depth);
    return later;
}

/* What only factors have is supplied beforehand, so neither it nor what it reads is needed. */
static void mark_needed(const graph *parsed, bool *is_needed, bool *is_read)
{
    for (int32_t number = parsed->node_count - 1; number >= 0; number--) {
        const int32_t *operands = parsed->nodes[number].operands;
        is_needed[number] &= !is_factor_window(parsed, &parsed->nodes[number]);
        for (int i = 0; i < MOST_OPERANDS && is_needed[number]; i++)
            if (operands[i] != NO_OPERAND)
                is_needed[operands[i]] = is_read[operands[i]] = true;
    }
}

/* `ready` is that of its operands, and becomes its own. */
static risq_status make_task(risq_context *context, const graph *parsed, int32_t number,
                             dictionary *sorts, readiness *ready, task *made)
{
    const node *window = &parsed->nodes[number];
    const int32_t *operands = window->operands;
    window_shape shape = graph_shape(parsed, window);
    int32_t sides[] = {shape.source, operands[WINDOW_KEYS], window->table, operands[WINDOW_OF]};
    int32_t sort;
    TRY(dictionary_add(context, sorts, sides, sizeof sides, &sort));
    *ready = (readiness){ready->round + (ready->sort != NO_SORT && ready->sort != sort), sort,
                         ready->depth + 1};
    bool is_paired = IS_AMONG(shape.function, PAIRED_WINDOWS);
    *made = (task){.fields = {[TASK_ROUND] = ready->round,
                              [TASK_SORT] = sort,
                              [TASK_DEPTH] = ready->depth,
                              [TASK_WHERE] = operands[WINDOW_WHERE],
                              [TASK_ARGUMENT] = operands[WINDOW_ARGUMENT],
                              [TASK_PAIRED] = is_paired ? operands[WINDOW_SECOND] : NO_OPERAND,
                              [TASK_EXTENT] = shape.extent,
                              [TASK_NODE] = number},
                   .window = window,
                   .shape = shape};
    return RISQ_OK;
}

/* A window that nothing reads waits for the last round that has its sort, which may save one. */
static risq_status put_off_unread(risq_context *context, task *tasks, int64_t count, int32_t sorts)
{
    int32_t *last_rounds;
    TRY(HOST_SCRATCH(context, last_rounds, sorts));
    for (int64_t i = 0; i < count; i++) {
        int32_t *last = &last_rounds[tasks[i].fields[TASK_SORT]];
        *last = MAX(*last, tasks[i].fields[TASK_ROUND]);
    }
    for (int64_t i = 0; i < count; i++)
        if (!tasks[i].is_read)
            tasks[i].fields[TASK_ROUND] = last_rounds[tasks[i].fields[TASK_SORT]];
    return RISQ_OK;
}

/* The first field in which they differ, or TASK_FIELDS. */
static int first_difference(const task *a, const task *b)
{
    int field = 0;
    while (field < TASK_FIELDS && a->fields[field] == b->fields[field])
        field++;
    return field;
}

static int compare_tasks(const void *left, const void *right)
{
    const task *a = left;
    const task *b = right;
    int field = first_difference(a, b);
    return field == TASK_FIELDS ? 0 : a->fields[field] < b->fields[field] ? -1 : 1;
}

/* made->is_needed has the nodes that are wanted. */
static risq_status schedule_marked(risq_context *context, const graph *parsed, schedule *made)
{
    bool *is_read;
    readiness *ready;
    dictionary *sorts;
    task *tasks;
    int64_t count = 0;
    made->graph = parsed;
    TRY(HOST_SCRATCH(context, is_read, parsed->node_count));
    TRY(HOST_SCRATCH(context, ready, parsed->node_count));
    TRY(HOST_SCRATCH(context, tasks, parsed->node_count));
    TRY(dictionary_create(context, &sorts));
    mark_needed(parsed, made->is_needed, is_read);
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        ready[number].sort = NO_SORT;
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (each->operands[i] != NO_OPERAND)
                ready[number] = later_of(ready[number], ready[each->operands[i]]);
        if (each->operation != DO_WINDOW || !made->is_needed[number])
            continue;
        TRY(make_task(context, parsed, number, sorts, &ready[number], &tasks[count]));
        tasks[count++].is_read = is_read[number];
    }
    TRY(put_off_unread(context, tasks, count, sorts->count));
    qsort(tasks, (size_t)count, sizeof *tasks, compare_tasks);
    made->tasks = (task_run){tasks, count};
    return RISQ_OK;
}

risq_status schedule_windows(risq_context *context, const graph *parsed, expression_list wanted,
                             schedule *made)
{
    TRY(HOST_SCRATCH(context, made->is_needed, parsed->node_count));
    for (int32_t i = 0; i < wanted.count; i++)
        made->is_needed[parsed->expressions[listed_expression(wanted, i)].root] = true;
    return schedule_marked(context, parsed, made);
}

risq_status schedule_subgraph(risq_context *context, const subgraph *part, schedule *made)
{
    TRY(HOST_SCRATCH(context, made->is_needed, part->graph.node_count));
    made->is_needed[part->root] = true;
    return schedule_marked(context, &part->graph, made);
}

bool cut_run(task_run *rest, task_field last, task_run *run)
{
    *run = (task_run){rest->first, 0};
    while (run->count < rest->count &&
           first_difference(run->first, run->first + run->count) > (int)last)
        run->count++;
    *rest = (task_run){rest->first + run->count, rest->count - run->count};
    return run->count > 0;
}

bool cut_batch(task_run *rest, task_run *batch)
{
    task_run same;
    *batch = (task_run){rest->first, 0};
    for (int arguments = 0; arguments < MOST_BATCHED && cut_run(rest, TASK_PAIRED, &same);
         arguments++) {
        batch->count += same.count;
        if (batch->count % RECORD_WINDOWS == 0)
            break;
    }
    return batch->count > 0;
}

unsigned functions_of(task_run tasks)
{
    unsigned functions = 0;
    for (int64_t i = 0; i < tasks.count; i++)
        functions |= 1U << tasks.first[i].shape.function;
    return functions;
}

int64_t rows_read(const graph *parsed, const task *each)
{
    if (each->shape.function == WINDOW_SINCE_LAST)
        return 1;
    if (each->shape.function == WINDOW_LAG)
        return each->shape.steps;
    return graph_extent(parsed, each->shape.extent).rows;
}

bool is_endless(const graph *parsed, const task *each)
{
    return !rows_read(parsed, each) && !graph_extent(parsed, each->shape.extent).length;
}
