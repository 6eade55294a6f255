#include "features/footprint.h"

#include "features/records.h"
#include "features/tables.h"

/* Bytes for each row of what the engine allocates. */
enum {
    ORDER_BYTES = 4,    /* of a table that is not sorted by time */
    SORTING_BYTES = 34, /* two sides of codes and rows, and the runs */
    PLACE_BYTES = 20,
    MERGED_BYTES = 16, /* besides, in a placing with positions of its own */
    WHERE_BYTES = COLUMN_BYTES + 12
};

static const struct {
    unsigned functions;
    int bytes;
} table_bytes[] = {
    {NEED_SUM_TABLE, 12},
    {NEED_SUMS, WIDEST_SUM * 8},
    {NEED_SQUARES, MOST_LIMBS * 8},
    {1 << WINDOW_SKEW, WIDEST_CUBES * 8},
    {PAIRED_WINDOWS, 2 * COLUMN_BYTES + 12 + (WIDEST_SUM + 2 * MOST_LIMBS) * 8},
    {1 << WINDOW_MIN, 24 + 14},
    {1 << WINDOW_MAX, 24 + 14},
    {NEED_SEQUENCE, 12},
    {1 << WINDOW_DISTINCT, 4},
    {1 << WINDOW_IS_NEW, 21},
    {NEED_ORDER, 20},
};

/* The rows that a task reads, and those that ask. */
typedef struct sides {
    int64_t read;
    int64_t asking;
} sides;

static int64_t batch_bytes(task_run tasks, sides rows)
{
    int64_t tables = 0;
    int64_t sorting = 0;
    int64_t answers = MIN(tasks.count, RECORD_WINDOWS) * rows.asking * (int64_t)sizeof(double);
    for (task_run same; cut_run(&tasks, TASK_PAIRED, &same);) {
        unsigned functions = functions_of(same);
        if (same.first->fields[TASK_ARGUMENT] == NO_OPERAND)
            continue;
        bool has_probes = functions & PROBING_WINDOWS &&
                          (is_merged(same.first) || same.first->fields[TASK_WHERE] != NO_OPERAND);
        int64_t values = rows.read + (has_probes ? rows.asking : 0);
        tables += values * COLUMN_BYTES * (has_probes ? 3 : 2);
        for (int i = 0; i < COUNT_OF(table_bytes); i++)
            tables += functions & table_bytes[i].functions ? values * table_bytes[i].bytes : 0;
        if (functions & (NEED_REPEATS | NEED_ORDER))
            sorting = MAX(sorting, values * (SORTING_BYTES + COLUMN_BYTES));
    }
    return tables + MAX(sorting, answers);
}

static int64_t source_bytes(task_run tasks, sides rows, int64_t extents)
{
    int64_t own = MIN(tasks.count, extents) * rows.asking * (int64_t)sizeof(span);
    if (tasks.first->fields[TASK_WHERE] != NO_OPERAND)
        own += rows.read * WHERE_BYTES;
    int64_t most = 0;
    for (task_run batch; cut_batch(&tasks, &batch);)
        most = MAX(most, batch_bytes(batch, rows));
    return own + most;
}

static int64_t sort_bytes(const graph *parsed, task_run tasks, const table_size *tables)
{
    const task *first = tasks.first;
    sides rows = {tables[first->shape.source].rows, tables[first->window->table].rows};
    int64_t keys = count_keys(parsed, first->window->operands[WINDOW_KEYS]);
    int64_t entries = rows.read + (is_merged(first) ? rows.asking : 0);
    int64_t own = entries * (keys * COLUMN_BYTES + 4) + rows.asking * PLACE_BYTES;
    int64_t most = entries * SORTING_BYTES;
    if (is_merged(first)) {
        own += entries * MERGED_BYTES;
        most += entries * ((keys + 1) * COLUMN_BYTES + 8);
    } else {
        own += entries * 9; /* the runs, and who lacks a key */
    }
    int64_t records = MIN(tasks.count + 1, RECORD_WINDOWS) * rows.asking * (int64_t)sizeof(double);
    for (task_run same; cut_run(&tasks, TASK_WHERE, &same);)
        most = MAX(most, records + source_bytes(same, rows, parsed->extents->count));
    return own + most;
}

footprint measure_schedule(const schedule *order, const table_size *tables, int64_t features,
                           risq_type type)
{
    const graph *parsed = order->graph;
    task_run tasks = order->tasks;
    footprint need = {.output = features * tables[EVENTS_TABLE].rows * type_width(type)};
    for (int32_t table = 0; table <= parsed->sources->count && tasks.count > 0; table++)
        need.copies += tables[table].is_elsewhere ? tables[table].rows * COLUMN_BYTES : 0;
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const table_size *table = &tables[parsed->nodes[number].table];
        if (order->is_needed[number] && parsed->nodes[number].operation == DO_COLUMN)
            need.copies += table->is_elsewhere ? table->rows * COLUMN_BYTES : 0;
    }
    for (int64_t i = 0; i < tasks.count; i++) {
        const task *each = &tasks.first[i];
        if (each->is_read || IS_AMONG(each->shape.function, PICKING_WINDOWS))
            need.inner_windows += tables[each->window->table].rows * COLUMN_BYTES;
    }
    for (task_run same; cut_run(&tasks, TASK_SORT, &same);)
        need.work = MAX(need.work, sort_bytes(parsed, same, tables));
    for (int32_t table = 0; table <= parsed->sources->count && order->tasks.count > 0; table++)
        need.work += tables[table].rows * ORDER_BYTES;
    return need;
}
