/* A schedule and its memory as text. It is written twice: to learn its size, and then for real. */
#include <stdarg.h>
#include <stdio.h>

#include "core/container.h"
#include "features/passes/budget.h"
#include "features/pieces.h"
#include "features/records.h"

enum { SAMPLE_ROWS = 1000000, LONGEST_SPELLING = 60, MOST_LISTED = 12 };

typedef struct explainer {
    const risq_features *features;
    const piece_plan *plan;
    const pass_plan *passes; /* NULL unless it is cut by rows */
    int64_t *piece_rows;     /* by pass */
    int64_t rows;
    bool has_device; /* if so, the plan is for `device` */
    risq_device device;
    const task **last_sources; /* by extent: the first task of the latest source that had it */
    char *text;                /* NULL the first time */
    int64_t room;
    int64_t size;
} explainer;

PRINTF_LIKE(2) static void put(explainer *e, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    e->size += vsnprintf(e->text ? e->text + e->size : NULL, (size_t)MAX(e->room - e->size, 0),
                         format, arguments);
    va_end(arguments);
}

static void put_count(explainer *e, int64_t count, const char *one, const char *many)
{
    int64_t unit = 1;
    while (count / unit >= 1000)
        unit *= 1000;
    put(e, "%lld", (long long)(count / unit));
    while (unit /= 1000)
        put(e, ",%03lld", (long long)(count / unit % 1000));
    put(e, " %s", count == 1 ? one : many);
}

static void put_spelling(explainer *e, const node *each)
{
    int size = MIN(each->spelling_size, LONGEST_SPELLING);
    while (size < each->spelling_size && (each->spelling[size] & 0xC0) == 0x80)
        size++; /* to the end of a letter */
    for (int i = 0; i < size; i++)
        put(e, "%c", (unsigned char)each->spelling[i] < ' ' ? ' ' : each->spelling[i]);
    put(e, "%s", size < each->spelling_size ? "..." : "");
}

static void put_node(explainer *e, int32_t number)
{
    const node *nodes = e->features->graph->nodes, *each = &nodes[number];
    put_spelling(e, each->operation == DO_SECONDS ? &nodes[each->operands[0]] : each);
}

static void put_table(explainer *e, int32_t table, int32_t keys)
{
    const node *nodes = e->features->graph->nodes;
    int count = count_keys(e->features->graph, keys);
    put(e, "%s", table == EVENTS_TABLE ? "the events" : e->features->sources[table - 1].name);
    for (int i = 0; i < MIN(count, MOST_LISTED); i++) {
        int32_t list = keys; /* which ends with its last key */
        for (int later = count - 1; later > i; later--)
            list = nodes[list].operands[0];
        put(e, i == 0 ? " by " : ", ");
        put_node(e, nodes[list].operands[1]);
    }
    put(e, "%s", count > MOST_LISTED ? " and more" : "");
}

static void put_extent(explainer *e, const task *each)
{
    window_extent extent = graph_extent(e->features->graph, each->shape.extent);
    bool is_strict = extent.delay == 1 && is_merged(each); /* as from= is spelt */
    char text[DURATION_TEXT_SIZE];
    if (extent.rows)
        put_count(e, extent.rows, "row", "rows");
    else
        put(e, "%s", extent.length ? format_duration(extent.length + is_strict, text) : "all");
    if (extent.delay && !is_strict)
        put(e, " delayed %s", format_duration(extent.delay, text));
    else if (!extent.with_self && !is_strict)
        put(e, " without self");
}

static void put_argument(explainer *e, task_run tasks)
{
    const int32_t *fields = tasks.first->fields;
    put(e, "    ");
    if (fields[TASK_ARGUMENT] == NO_OPERAND)
        put(e, "rows");
    else
        put_node(e, fields[TASK_ARGUMENT]);
    if (fields[TASK_PAIRED] != NO_OPERAND) {
        put(e, " with ");
        put_node(e, fields[TASK_PAIRED]);
    }
    int64_t counts[32] = {0};
    const char *separator = ": ";
    for (int64_t i = 0; i < tasks.count; i++)
        counts[tasks.first[i].shape.function]++;
    for (int function = 0; function < COUNT_OF(counts); function++) {
        if (counts[function]) {
            put(e, "%s%lld %s", separator, (long long)counts[function],
                window_name((window_function)function));
            separator = ", ";
        }
    }
    put(e, "\n");
}

static int64_t count_passes(task_run source)
{
    int64_t passes = 0;
    for (task_run batch; cut_batch(&source, &batch);)
        passes += ceiling_division(batch.count, RECORD_WINDOWS);
    return passes;
}

static void put_source(explainer *e, task_run tasks)
{
    int64_t extents = 0;
    int32_t where = tasks.first->fields[TASK_WHERE];
    put(e, where == NO_OPERAND ? "  every row" : "  where ");
    if (where != NO_OPERAND)
        put_node(e, where);
    for (int64_t i = 0; i < tasks.count; i++) {
        const task **last = &e->last_sources[tasks.first[i].shape.extent];
        if (*last != tasks.first && extents++ < MOST_LISTED) {
            put(e, extents == 1 ? ", over " : ", ");
            put_extent(e, &tasks.first[i]);
        }
        *last = tasks.first;
    }
    if (extents > MOST_LISTED)
        put(e, " and %lld more", (long long)(extents - MOST_LISTED));
    put(e, ", in ");
    put_count(e, count_passes(tasks), "pass\n", "passes\n");
    for (task_run same; cut_run(&tasks, TASK_PAIRED, &same);)
        put_argument(e, same);
}

static void put_sort(explainer *e, task_run tasks)
{
    const task *first = tasks.first;
    put(e, "sort ");
    put_table(e, first->shape.source, first->window->operands[WINDOW_KEYS]);
    if (is_merged(first)) {
        put(e, ", with ");
        put_table(e, first->window->table, first->window->operands[WINDOW_OF]);
        put(e, " among them");
    }
    put(e, "\n");
    for (task_run same; cut_run(&tasks, TASK_WHERE, &same);)
        put_source(e, same);
}

static void put_bytes(explainer *e, const char *before, int64_t bytes, const char *after)
{
    char text[BYTES_TEXT_SIZE];
    if (bytes > 0)
        put(e, "%s%s%s", before, format_bytes(bytes, text), after);
}

static void put_row_cut(explainer *e, int32_t number)
{
    const pass *step = &e->passes->passes[number];
    const graph *keys = step->route_count ? step->routes->keys : NULL;
    put(e, "\n  ");
    put_table(e, step->tables[EVENTS_TABLE], NO_OPERAND);
    put(e, keys ? " in groups by " : step->outputs->has_windows ? " in runs of time" : " in runs");
    for (int32_t i = keys ? keys->expression_count : 0; i--;) {
        put_spelling(e, &keys->nodes[keys->expressions[i].root]);
        put(e, "%s", i ? ", " : "");
    }
    put(e, ", of up to ");
    put_count(e, e->piece_rows[number], "row, for ", "rows, for ");
    put_count(e, step->feature_count, "feature", "features");
    if (step->outputs->count > step->feature_count) {
        put(e, " and ");
        put_count(e, step->outputs->count - step->feature_count, "kept window", "kept windows");
    }
}

static void put_memory(explainer *e)
{
    const piece_plan *plan = e->plan;
    put(e, "memory for ");
    put_count(e, e->rows, "row", "rows");
    put_bytes(e, ": at most ", footprint_total(plan->need), "");
    put_bytes(e, "\n  ", plan->need.copies, " for copies of the input");
    put_bytes(e, "\n  ", plan->need.output, " for the output");
    put_bytes(e, "\n  ", plan->need.inner_windows, " for windows that expressions read");
    put_bytes(e, "\n  ", plan->need.work, " for sorts, bounds and tables");
    if (!e->has_device)
        return;
    if (e->device == RISQ_HOST)
        put(e, "\nruns on cpu in ");
    else
        put(e, "\nruns on cuda:%d in ", e->device);
    if (e->passes) {
        put_bytes(e, "pieces of at most ", plan->room, ":");
        for (int32_t i = 0; i < e->passes->count; i++)
            put_row_cut(e, i);
        return;
    }
    put_count(e, plan->count, "piece", "pieces");
    if (plan->count > 1)
        put_bytes(e, " of at most ", plan->peak, "");
    if (plan->home == RISQ_HOST && e->device != RISQ_HOST)
        put(e, ", and the output goes to the host");
}

static void put_plan(explainer *e)
{
    task_run tasks = e->plan->whole.tasks, same;
    int64_t sorts = 0;
    for (task_run rest = tasks; cut_run(&rest, TASK_SORT, &same);)
        sorts++;
    memset(e->last_sources, 0, (size_t)e->features->graph->extents->count * sizeof(task *));
    put_count(e, e->features->count, "feature from ", "features from ");
    put_count(e, tasks.count, "window and ", "windows and ");
    put_count(e, sorts, "sort\n", "sorts\n");

    while (cut_run(&tasks, TASK_SORT, &same))
        put_sort(e, same);
    put_memory(e);
}

static risq_status plan_sample(risq_context *context, const risq_features *features,
                               piece_plan *plan)
{
    table_size *tables;
    TRY(HOST_SCRATCH(context, tables, features->source_count + 1));
    for (int64_t i = 0; i <= features->source_count; i++)
        tables[i].rows = SAMPLE_ROWS;
    TRY(schedule_windows(context, features->graph, all_expressions(features->graph), &plan->whole));
    plan->need = measure_schedule(&plan->whole, tables, features->count, features->type);
    return RISQ_OK;
}

static risq_status plan_for_tables(risq_context *context, const risq_frame *const *tables,
                                   piece_plan *plan, explainer *e)
{
    e->has_device = true;
    e->device = context->device;
    e->rows = tables[EVENTS_TABLE]->rows;
    TRY(plan_pieces(context, e->features, tables, tables[EVENTS_TABLE]->device, true, plan));
    if (!needs_sweep(context, e->features, tables, plan))
        return RISQ_OK;
    TRY(plan_passes(context, e->features, &e->passes));
    TRY(HOST_SCRATCH(context, e->piece_rows, e->passes->count));
    for (int32_t i = 0; i < e->passes->count; i++)
        TRY(estimate_piece_rows(context, &e->passes->passes[i], plan->room, &e->piece_rows[i]));
    return RISQ_OK;
}

static risq_status explain(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_source *sources,
                           int64_t source_count, risq_bytes **text)
{
    REQUIRE(context, features);
    if (!events && source_count != 0)
        return FAIL(context, RISQ_INVALID, "explain needs the events as well as their sources");
    piece_plan plan;
    explainer e = {.features = features, .plan = &plan, .rows = SAMPLE_ROWS};
    if (events) {
        const risq_frame **tables;
        TRY(start_transform(context, features, events, sources, source_count, &tables));
        TRY(plan_for_tables(context, tables, &plan, &e));
    } else {
        TRY(plan_sample(context, features, &plan));
    }
    risq_bytes *bytes;
    TRY(HOST_SCRATCH(context, e.last_sources, features->graph->extents->count));
    put_plan(&e);
    e.room = e.size + 1;
    TRY(bytes_create(context, e.room, &bytes));
    e.text = bytes->data;
    e.size = 0;
    put_plan(&e);
    bytes->size = e.size;
    return hand_over(context, bytes, text);
}

risq_status risq_features_explain(risq_context *context, const risq_features *features,
                                  const risq_frame *events, const risq_source *sources,
                                  int64_t source_count, risq_bytes **text)
{
    return PUBLIC_CALL(context, explain(context, features, events, sources, source_count, text));
}
