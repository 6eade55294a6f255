/* The order of work. Windows are nested by what they can share:
 *
 *     key         one sort
 *       where       one source, and one set of spans for each extent
 *         argument    one gather, and its tables
 *           record      up to eight windows, finished and moved together
 *
 * A window that reads another waits for it, under the same sort if it has the same key. */
#include "features/windows.h"

#include <stdlib.h>

#include "features/ops.h"
#include "features/tables.h"

typedef struct task {
    int32_t node;
    int32_t where;    /* a node */
    int32_t argument; /* a node */
    window_shape shape;
} task;

typedef struct planner {
    risq_context *context;
    binding *bound;
    const graph *graph;
    const timeline *line;
    int32_t *by_time;
    risq_type type;
    /* By node. */
    bool *is_read;
    bool *is_known;
    task *ready;
    span **spans; /* by extent, for the current source */
    int64_t done;
    int64_t total;
} planner;

static risq_status run_record(planner *p, const window_source *source, const argument *values,
                              const task *tasks, int count)
{
    risq_context *context = p->context;
    const partition *sorted = source->sorted;
    write_records_args write = {.tables = values->tables,
                                .windows = count,
                                .missing_key = sorted->missing_key,
                                .count = sorted->count};
    spread_records_args spread = {
        .places = sorted->places, .windows = count, .count = sorted->count};
    scope_mark mark = scope_open(context);
    for (int i = 0; i < count; i++) {
        window_query *query = &write.queries[i];
        *query = (window_query){tasks[i].shape.function, p->spans[tasks[i].shape.extent], NULL};
        if (query->function == WINDOW_DISTINCT)
            TRY(count_distinct(context, source, values, query->spans, &query->distinct_before));
        risq_column *result;
        risq_type type = p->is_read[tasks[i].node] ? RISQ_FLOAT64 : p->type;
        TRY(column_allocate(context, type, sorted->count, &result));
        TRY(supply_window(context, p->bound, tasks[i].node, result));
        spread.columns[i] = result->values->memory;
        spread.is_float32[i] = type == RISQ_FLOAT32;
        p->is_known[tasks[i].node] = true;
    }
    TRY(SCRATCH(context, write.records, sorted->count * ((count + 1) / 2)));
    spread.records = write.records;
    TRY(RUN_WITH(context, features, write_records, &write));
    TRY(RUN_WITH(context, features, spread_records, &spread));
    scope_close(context, mark);
    p->done += count;
    return report_progress(context, "windows", p->done, p->total);
}

static risq_status run_argument(planner *p, const window_source *source, const task *tasks,
                                int64_t count)
{
    risq_context *context = p->context;
    scope_mark mark = scope_open(context);
    unsigned functions = 0;
    const task *sums = tasks; /* only sums can refuse a value */
    for (int64_t i = 0; i < count; i++) {
        functions |= 1U << tasks[i].shape.function;
        sums = NEED_SUMS >> sums->shape.function & 1 ? sums : &tasks[i];
    }
    const risq_column *column;
    argument values;
    TRY(evaluate_node(p->context, p->bound, tasks->argument, &column));
    TRY(point_at(context, argument_create(context, source, column, functions, &values), p->graph,
                 &p->graph->nodes[sums->node]));
    for (int64_t i = 0; i < count; i += RECORD_WINDOWS)
        TRY(run_record(p, source, &values, tasks + i, (int)MIN(count - i, RECORD_WINDOWS)));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status run_source(planner *p, const partition *sorted, const task *tasks, int64_t count)
{
    risq_context *context = p->context;
    scope_mark mark = scope_open(context);
    const risq_column *condition;
    window_source source;
    TRY(evaluate_node(p->context, p->bound, tasks->where, &condition));
    TRY(source_create(context, sorted, condition, &source));
    TRY(HOST_SCRATCH(context, p->spans, p->graph->extents->count));
    for (int64_t i = 0; i < count; i++) {
        int32_t number = tasks[i].shape.extent;
        if (!p->spans[number]) {
            window_extent extent = graph_extent(p->graph, number);
            TRY(SCRATCH(context, p->spans[number], sorted->count));
            TRY(find_spans(context, &source, &extent, p->spans[number]));
        }
    }
    for (int64_t first = 0, end = 0; first < count; first = end) {
        while (end < count && tasks[end].argument == tasks[first].argument)
            end++;
        TRY(run_argument(p, &source, tasks + first, end - first));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

static int compare_tasks(const void *left, const void *right)
{
    const task *a = left;
    const task *b = right;
    if (a->where != b->where)
        return a->where - b->where;
    if (a->argument != b->argument)
        return a->argument - b->argument;
    return a->shape.extent != b->shape.extent ? a->shape.extent - b->shape.extent
                                              : a->node - b->node;
}

/* Brings `is_known` up to date, and lists the windows by these keys that can be computed now. */
static int64_t list_ready(planner *p, int32_t keys)
{
    int64_t count = 0;
    for (int32_t number = 0; number < p->graph->node_count; number++) {
        const node *each = &p->graph->nodes[number];
        bool can_start = !p->is_known[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            can_start &= each->operands[i] == NO_OPERAND || p->is_known[each->operands[i]];
        if (can_start && each->operation != DO_WINDOW)
            p->is_known[number] = true;
        else if (can_start && each->operands[WINDOW_KEYS] == keys)
            p->ready[count++] =
                (task){number, each->operands[WINDOW_WHERE], each->operands[WINDOW_ARGUMENT],
                       graph_shape(p->graph, each)};
    }
    qsort(p->ready, (size_t)count, sizeof *p->ready, compare_tasks);
    return count;
}

static risq_status sort_by_keys(planner *p, int32_t keys, partition *sorted)
{
    const risq_column **columns = NULL;
    int64_t count = 0;
    for (; keys != NO_OPERAND; keys = p->graph->nodes[keys].operands[0]) {
        TRY(GROW_ARRAY(p->context, scope_owner(p->context), columns, count));
        TRY(evaluate_node(p->context, p->bound, p->graph->nodes[keys].operands[1],
                          &columns[count++]));
    }
    return partition_create(p->context, p->line, p->by_time, columns, count, sorted);
}

static risq_status run_keys(planner *p, int32_t keys)
{
    scope_mark mark = scope_open(p->context);
    partition sorted;
    TRY(sort_by_keys(p, keys, &sorted));
    for (int64_t count; (count = list_ready(p, keys)) > 0;) {
        for (int64_t first = 0, end = 0; first < count; first = end) {
            while (end < count && p->ready[end].where == p->ready[first].where)
                end++;
            TRY(run_source(p, &sorted, p->ready + first, end - first));
        }
    }
    scope_close(p->context, mark);
    return RISQ_OK;
}

risq_status compute_windows(risq_context *context, binding *bound, const timeline *line,
                            risq_type type)
{
    const graph *parsed = bound->graph;
    planner p = {.context = context, .bound = bound, .graph = parsed, .line = line, .type = type};
    TRY(order_rows(context, &line->survey, bound->rows, &p.by_time));
    TRY(HOST_SCRATCH(context, p.is_read, parsed->node_count));
    TRY(HOST_SCRATCH(context, p.is_known, parsed->node_count));
    TRY(HOST_SCRATCH(context, p.ready, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        p.total += each->operation == DO_WINDOW;
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (each->operands[i] != NO_OPERAND)
                p.is_read[each->operands[i]] = true;
    }
    /* The first window that is left can always start, since its operands come before it. */
    for (int32_t number = 0; number < parsed->node_count; number++)
        if (parsed->nodes[number].operation == DO_WINDOW && !p.is_known[number])
            TRY(run_keys(&p, parsed->nodes[number].operands[WINDOW_KEYS]));
    return RISQ_OK;
}
