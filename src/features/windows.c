/* Follows a schedule, with a function for each level of its nesting. */
#include "features/windows.h"

#include "features/argument.h"
#include "features/ops.h"

typedef struct runner {
    risq_context *context;
    binding *bound;
    const timeline *lines;
    int32_t **by_time; /* by table */
    risq_type type;
    span **spans;        /* by extent, for the current source */
    value_pair *records; /* for the current sort */
    int64_t done;
    int64_t total;
} runner;

/* The arguments of a batch, whose tasks follow one another. */
typedef struct batch_arguments {
    argument each[MOST_BATCHED];
    const task *ends[MOST_BATCHED];
} batch_arguments;

static const argument *argument_of(const batch_arguments *arguments, const task *each)
{
    int i = 0;
    while (each >= arguments->ends[i])
        i++;
    return &arguments->each[i];
}

static risq_status supply(runner *r, const task *each, const argument *values,
                          const risq_column *result)
{
    if (IS_AMONG(each->shape.function, PICKING_WINDOWS)) /* the result is rows, or -1 */
        TRY(column_take_or_null(r->context, values->column, result->view.values, result->rows,
                                &result));
    return supply_window(r->context, r->bound, each->fields[TASK_NODE], result);
}

static risq_status run_record(runner *r, const partition *sorted, const batch_arguments *arguments,
                              const task *tasks, int count)
{
    risq_context *context = r->context;
    write_records_args write = {.windows = count,
                                .missing_key = sorted->layout.missing_key,
                                .records = r->records,
                                .count = sorted->places};
    spread_records_args spread = {.records = r->records,
                                  .places = sorted->layout.places,
                                  .windows = count,
                                  .count = sorted->places};
    risq_column *results[RECORD_WINDOWS];
    scope_mark mark = scope_open(context);
    for (int i = 0; i < count; i++) {
        const window_shape *shape = &tasks[i].shape;
        TRY(prepare_query(context, argument_of(arguments, &tasks[i]), shape,
                          r->spans[shape->extent], &write.queries[i]));
        spread.types[i] = IS_AMONG(shape->function, PICKING_WINDOWS) ? RISQ_INT32
                          : tasks[i].is_read                         ? RISQ_FLOAT64
                                                                     : r->type;
        TRY(column_allocate(context, spread.types[i], sorted->places, &results[i]));
        spread.columns[i] = results[i]->values->memory;
    }
    TRY(RUN_WITH(context, features, write_records, &write));
    TRY(RUN_WITH(context, features, spread_records, &spread));
    for (int i = 0; i < count; i++)
        TRY(supply(r, &tasks[i], argument_of(arguments, &tasks[i]), results[i]));
    scope_close(context, mark);
    r->done += count;
    return report_progress(context, "windows", r->done, r->total);
}

/* The first with one of these functions, or else the first. */
static const task *first_among(task_run tasks, unsigned functions)
{
    for (int64_t i = 0; i < tasks.count; i++)
        if (IS_AMONG(tasks.first[i].shape.function, functions))
            return &tasks.first[i];
    return tasks.first;
}

static risq_status start_argument(runner *r, const window_source *source, task_run tasks,
                                  argument *values)
{
    risq_context *context = r->context;
    const int32_t *fields = tasks.first->fields;
    *values = (argument){.source = source, .functions = functions_of(tasks)};
    TRY(evaluate_node(context, r->bound, fields[TASK_ARGUMENT], &values->column));
    TRY(evaluate_node(context, r->bound, fields[TASK_PAIRED], &values->paired));
    if (values->functions & PROBING_WINDOWS) {
        int32_t probe = first_among(tasks, PROBING_WINDOWS)->window->operands[WINDOW_SECOND];
        values->probe = values->column;
        if (probe != fields[TASK_ARGUMENT])
            TRY(evaluate_node(context, r->bound, probe, &values->probe));
    }
    return point_at(context, build_argument(context, values), r->bound->graph,
                    first_among(tasks, NEED_SUMS)->window);
}

static risq_status run_batch(runner *r, const window_source *source, task_run tasks)
{
    scope_mark mark = scope_open(r->context);
    batch_arguments arguments = {0};
    task_run rest = tasks, same;
    for (int i = 0; cut_run(&rest, TASK_PAIRED, &same); i++) {
        TRY(start_argument(r, source, same, &arguments.each[i]));
        arguments.ends[i] = rest.first;
    }
    for (int64_t i = 0; i < tasks.count; i += RECORD_WINDOWS)
        TRY(run_record(r, source->sorted, &arguments, tasks.first + i,
                       (int)MIN(tasks.count - i, RECORD_WINDOWS)));
    scope_close(r->context, mark);
    return RISQ_OK;
}

static risq_status run_source(runner *r, const partition *sorted, task_run tasks)
{
    risq_context *context = r->context;
    const graph *parsed = r->bound->graph;
    scope_mark mark = scope_open(context);
    const risq_column *condition;
    window_source source;
    TRY(evaluate_node(context, r->bound, tasks.first->fields[TASK_WHERE], &condition));
    TRY(source_create(context, sorted, condition, &source));
    TRY(HOST_SCRATCH(context, r->spans, parsed->extents->count));
    for (int64_t i = 0; i < tasks.count; i++) {
        int32_t number = tasks.first[i].shape.extent;
        if (!r->spans[number]) {
            window_extent extent = graph_extent(parsed, number);
            TRY(SCRATCH(context, r->spans[number], sorted->places));
            TRY(find_spans(context, &source, &extent, r->spans[number]));
        }
    }
    for (task_run batch; cut_batch(&tasks, &batch);)
        TRY(run_batch(r, &source, batch));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status key_table(runner *r, int32_t table, int32_t keys, keyed_table *keyed)
{
    *keyed = (keyed_table){.line = &r->lines[table], .by_time = r->by_time[table]};
    return evaluate_keys(r->context, r->bound, keys, keyed);
}

static risq_status sort_for(runner *r, const task *each, partition *sorted)
{
    const node *window = each->window;
    keyed_table read, asking;
    TRY(key_table(r, each->shape.source, window->operands[WINDOW_KEYS], &read));
    if (!is_merged(each))
        return partition_create(r->context, &read, sorted);
    TRY(key_table(r, window->table, window->operands[WINDOW_OF], &asking));
    return point_at(r->context, partition_merge(r->context, &read, &asking, sorted),
                    r->bound->graph, window);
}

static risq_status run_sort(runner *r, task_run tasks)
{
    scope_mark mark = scope_open(r->context);
    partition sorted;
    TRY(sort_for(r, tasks.first, &sorted));
    TRY(SCRATCH(r->context, r->records,
                sorted.places * record_pairs(MIN(tasks.count, RECORD_WINDOWS))));
    for (task_run same; cut_run(&tasks, TASK_WHERE, &same);)
        TRY(run_source(r, &sorted, same));
    scope_close(r->context, mark);
    return RISQ_OK;
}

risq_status compute_windows(risq_context *context, binding *bound, const schedule *order,
                            const timeline *lines, risq_type type)
{
    task_run tasks = order->tasks;
    runner r = {.context = context, .bound = bound, .lines = lines, .type = type};
    r.total = tasks.count;
    TRY(HOST_SCRATCH(context, r.by_time, bound->graph->sources->count + 1));
    for (int64_t i = 0; i < tasks.count; i++) {
        int32_t table = tasks.first[i].shape.source;
        if (!r.by_time[table] && table == tasks.first[i].window->table &&
            lines[table].survey.descends)
            TRY(order_rows(context, &lines[table].survey, lines[table].time->rows,
                           &r.by_time[table]));
    }
    for (task_run same; cut_run(&tasks, TASK_SORT, &same);)
        TRY(run_sort(&r, same));
    return RISQ_OK;
}
