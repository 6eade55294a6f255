#include "features/passes/outputs.h"

#include "features/partition.h"
#include "features/sources.h"
#include "features/windows.h"
#include "frame/known_values.h"

void review_keys(risq_context *context, const binding *bound, const schedule *order)
{
    const node *nodes = order->graph->nodes;
    for (task_run rest = order->tasks, same; cut_run(&rest, TASK_SORT, &same);) {
        const int32_t *operands = same.first->window->operands;
        for (int32_t by = operands[WINDOW_KEYS], of = operands[WINDOW_OF]; of != NO_OPERAND;
             by = nodes[by].operands[0], of = nodes[of].operands[0]) {
            risq_column sides[2];
            for (int i = 0; i < 2; i++) {
                const term *key =
                    &bound->terms[bound->term_of_node[nodes[i ? of : by].operands[1]]];
                sides[i] = (risq_column){.view.type = key->type, .dictionary = key->dictionary};
            }
            review_key_spelling(context, &sides[0], &sides[1]);
        }
    }
}

/* A window over a column with no type has one all the same, and later passes must see that. */
static risq_status keep_window(risq_context *context, binding *bound, int32_t window,
                               const risq_column **column)
{
    risq_column *typed;
    TRY(evaluate_node(context, bound, window, column));
    TRY(column_share(context, *column, &typed));
    typed->is_untyped = false;
    *column = typed;
    return RISQ_OK;
}

static risq_status add_outputs(risq_context *context, const pass *step,
                               const risq_frame *const *tables, int64_t *const *row_numbers,
                               risq_frame *made)
{
    const risq_features *outputs = step->outputs;
    scope_mark mark = scope_open(context);
    binding *bound;
    timeline *lines;
    const risq_column **columns;
    TRY(bind_tables(context, outputs->graph, tables, true, NULL, &bound));
    TRY(HOST_SCRATCH(context, columns, outputs->count));
    if (outputs->has_windows) {
        scope_mark windows = scope_open(context);
        TRY(make_timelines(context, outputs, bound, &lines));
        for (int32_t table = 0; row_numbers && table < step->table_count; table++)
            lines[table].row_numbers = row_numbers[table];
        TRY(compute_windows(context, bound, &step->order, lines, outputs->type));
        scope_close(context, windows);
    }
    TRY(evaluate_listed(context, bound, (expression_list){NULL, step->feature_count}, outputs->type,
                        columns));
    for (int32_t i = 0; i < outputs->count; i++) {
        if (i >= step->feature_count)
            TRY(keep_window(context, bound, outputs->graph->expressions[i].root, &columns[i]));
        TRY(frame_add(context, made, outputs->names[i], columns[i]));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status compute_outputs(risq_context *context, const pass *step,
                            const risq_frame *const *tables, int64_t *const *row_numbers,
                            risq_frame **made)
{
    TRY(frame_create(context, tables[EVENTS_TABLE]->rows, context->device, made));
    if (!step)
        return RISQ_OK;
    return QUIETLY(context, add_outputs(context, step, tables, row_numbers, *made));
}

typedef struct whole_tables {
    const pass *step;
    const risq_frame *const *tables;
    const int64_t *const *row_numbers;
} whole_tables;

/* Up to `length` rows from `first` on. A table that has ended gives its last row again. */
static risq_status compute_stretch(risq_context *context, const whole_tables *whole, int64_t first,
                                   int64_t length)
{
    int32_t table_count = whole->step->table_count;
    const risq_frame **tables;
    int64_t **numbers;
    TRY(HOST_SCRATCH(context, tables, table_count));
    TRY(HOST_SCRATCH(context, numbers, table_count));
    for (int32_t table = 0; table < table_count; table++) {
        int64_t rows = whole->tables[table]->rows;
        int64_t begin = MAX(MIN(first, rows - 1), 0), count = MIN(length, rows - begin);
        TRY(frame_slice(context, whole->tables[table], begin, count, &tables[table]));
        TRY(HOST_SCRATCH(context, numbers[table], count));
        for (int64_t i = 0; i < count; i++)
            numbers[table][i] =
                whole->row_numbers ? whole->row_numbers[table][begin + i] : begin + i;
    }
    return compute_outputs(context, whole->step, tables, numbers, &(risq_frame *){NULL});
}

static risq_status check_pair(risq_context *context, const risq_column *read,
                              const risq_column *asking, const char *what)
{
    scope_mark mark = scope_open(context);
    const risq_column *sides[2] = {read, asking};
    TRY(locate(context, column_concatenate(context, sides, 2, &read), "%s", what));
    scope_close(context, mark);
    return RISQ_OK;
}

/* The times and keys of the two sides of of= and from= must fit in one type. */
static risq_status check_sides(risq_context *context, const whole_tables *whole, binding *bound,
                               const task *each)
{
    const node *window = each->window;
    const int32_t tables[2] = {each->shape.source, window->table};
    const risq_column *times[2];
    keyed_table sides[2] = {0};
    for (int i = 0; i < 2; i++) {
        times[i] =
            frame_find(whole->tables[tables[i]], features_time(whole->step->outputs, tables[i]));
        TRY(evaluate_keys(context, bound, window->operands[i ? WINDOW_OF : WINDOW_KEYS],
                          &sides[i]));
    }
    TRY(check_pair(context, times[0], times[1], "the time column"));
    for (int64_t i = 0; i < sides[1].key_count; i++)
        TRY(check_pair(context, sides[0].keys[i].column, sides[1].keys[i].column, "its key"));
    return RISQ_OK;
}

/* Only single rows are ever at fault, so going through the tables in order finds one again. */
risq_status find_first_fault(risq_context *context, const pass *step,
                             const risq_frame *const *tables, const int64_t *const *row_numbers)
{
    const int64_t length = 1 << 20;
    const whole_tables whole = {step, tables, row_numbers};
    kept_notice found;
    binding *bound;
    int64_t rows = 0;
    keep_notice(&found, &context->failure.notice);
    TRY(use_device(context, RISQ_HOST));
    TRY(bind_tables(context, step->order.graph, tables, true, NULL, &bound));
    for (task_run rest = step->order.tasks, same; cut_run(&rest, TASK_SORT, &same);)
        if (is_merged(same.first))
            TRY(point_at(context, check_sides(context, &whole, bound, same.first), bound->graph,
                         same.first->window));
    for (int32_t table = 0; table < step->table_count; table++)
        rows = MAX(rows, tables[table]->rows);
    for (int64_t first = 0; first < rows; first += length) {
        scope_mark mark = scope_open(context);
        TRY(compute_stretch(context, &whole, first, length));
        scope_close(context, mark);
    }
    return fail_again(context, RISQ_INVALID, &found);
}
