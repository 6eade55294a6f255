#include "factors/general.h"

#include "expr/subgraph.h"
#include "features/windows.h"
#include "primitives/primitives.h"

/* Numbers have an order but no unit, so each stands as that many days as there are before it. */
static risq_status time_rows(risq_context *context, const risq_panel *panel, timeline *line)
{
    const risq_column *times = frame_find(panel->table, panel->info.time);
    if (!type_is_time(times->view.type)) {
        risq_column *days;
        TRY(column_allocate(context, RISQ_DATE, panel->info.rows, &days));
        TRY(RUN(context, factors, number_cell_times, .cells = panel->cell_of_row,
                .times = days->values->memory, .symbols = panel->info.symbols,
                .count = days->rows));
        times = days;
    }
    return timeline_create(context, panel->info.time, times, line);
}

/* A binding of the step's node alone, which it numbers `root`, with every window supplied. */
static risq_status bind_step(risq_context *context, const factor_plan *plan, const plan_step *step,
                             float *const *arrays, binding **bound, int32_t *root)
{
    const risq_panel *panel = plan->panel;
    const int32_t *places = NULL;
    const subgraph *part;
    schedule windows;
    timeline line;
    TRY(subgraph_create(context, plan->graph, step->node, &part));
    *root = part->root;
    TRY(bind_subgraph(context, part, panel->table, bound));
    if (step->read_count > 0)
        TRY(list_row_places(context, panel, &places));
    for (int32_t r = 0; r < step->read_count; r++) {
        int32_t read = plan->reads[step->first_read + r];
        risq_column *rows;
        TRY(column_allocate(context, RISQ_FLOAT32, panel->info.rows, &rows));
        TRY(GATHER(context, (float *)rows->values->memory, arrays[read], places, rows->rows));
        TRY(supply_window(context, *bound, subgraph_number(part, plan->steps[read].node), rows));
    }
    TRY(schedule_subgraph(context, part, &windows));
    if (windows.tasks.count == 0)
        return RISQ_OK;
    TRY(time_rows(context, panel, &line));
    return compute_windows(context, *bound, &windows, &line, RISQ_FLOAT64);
}

risq_status run_general_step(risq_context *context, const factor_plan *plan, const plan_step *step,
                             float *const *arrays, float *out)
{
    scope_mark mark = scope_open(context);
    binding *bound;
    int32_t root;
    const risq_column *rows;
    TRY(bind_step(context, plan, step, arrays, &bound, &root));
    TRY(evaluate_node(context, bound, root, &rows));
    TRY(spread_to_places(context, plan->panel, rows, out));
    scope_close(context, mark);
    return RISQ_OK;
}

/* By cell, with the time first. */
static risq_status list_keys(risq_context *context, const risq_panel *panel, binding *bound,
                             int32_t list, sort_key *keys)
{
    const node *nodes = bound->graph->nodes;
    risq_column *times;
    TRY(column_allocate(context, RISQ_INT32, panel->cells, &times));
    TRY(RUN(context, factors, number_cell_times, .times = times->values->memory,
            .symbols = panel->info.symbols, .count = panel->cells));
    for (keys->column = times; list != NO_OPERAND; list = nodes[list].operands[0]) {
        const risq_column **key = &(++keys)->column;
        TRY(evaluate_node(context, bound, nodes[list].operands[1], key));
        if (!panel->is_grid)
            TRY(column_take_or_null(context, *key, panel->row_of_cell, panel->cells, key));
    }
    return RISQ_OK;
}

risq_status run_groups_step(risq_context *context, const factor_plan *plan, const plan_step *step,
                            float *const *arrays, int32_t *places, int32_t *starts,
                            section_list *sections)
{
    const risq_panel *panel = plan->panel;
    int key_count = 1 + count_keys(plan->graph, step->node);
    scope_mark mark = scope_open(context);
    binding *bound;
    int32_t root;
    sort_key *keys;
    int32_t *order;
    grouping groups;
    uint64_t lanes[REDUCTION_LANES];
    TRY(bind_step(context, plan, step, arrays, &bound, &root));
    TRY(HOST_SCRATCH(context, keys, key_count));
    TRY(list_keys(context, panel, bound, root, keys));
    TRY(arrange_rows(context, keys, key_count, NULL, panel->cells, &order, &groups));
    TRY(RUN(context, factors, place_sections, .order = order, .has_no_group = groups.missing,
            .place_of_cell = panel->place_of_cell, .places = places, .count = panel->cells));
    TRY(list_flagged(context, groups.starts, panel->cells, starts));
    *sections = (section_list){.places = places, .starts = starts, .cells = (int32_t)panel->cells};
    TRY(DOWNLOAD(context, &sections->count, groups.starts + panel->cells, 1));
    REDUCE(context, lanes, factors, measure_sections, .sections = *sections,
           .count = sections->count);
    sections->longest = (int32_t)lanes[0];
    scope_close(context, mark);
    return RISQ_OK;
}
