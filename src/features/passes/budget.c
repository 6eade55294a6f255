#include "features/passes/budget.h"

#include "core/numbers.h"
#include "features/footprint.h"

enum {
    ROW_BYTES = sizeof(int32_t),
    /* For what does not grow with the rows: programs, and the scratch of sorts and scans. */
    BASE_BYTES = 8 << 10,
    TERM_BYTES = 96,
    /* One part in this many is left for the gaps in a card's pool. */
    SLACK_SHARE = 16
};

/* The footprint is a maximum of sums over tables, so the sum of each table's own bounds it. */
static risq_status find_costs(risq_context *context, const pass_input *input, int64_t *costs)
{
    const pass *step = input->step;
    int64_t held = input->extra_count * COLUMN_BYTES;
    table_size *sizes;
    TRY(HOST_SCRATCH(context, sizes, step ? step->table_count : 0));
    for (int32_t table = 0; step && table < step->table_count; table++) {
        sizes[table] = (table_size){1, true};
        footprint need =
            measure_schedule(&step->order, sizes, step->feature_count, step->outputs->type);
        sizes[table].rows = 0;
        costs[table] = footprint_total(need);
        held += need.output + (table == EVENTS_TABLE ? need.inner_windows : 0);
    }
    /* The work is over by then, and the outputs are there twice while the askers' are taken. */
    bool has_windows = step && step->outputs->has_windows;
    int64_t visiting = held + ROW_BYTES + MAX(has_windows ? held : 0, input->reserve.per_row);
    costs[EVENTS_TABLE] = MAX(costs[EVENTS_TABLE], visiting);
    return RISQ_OK;
}

risq_status estimate_piece_rows(risq_context *context, const pass *step, int64_t room,
                                int64_t *rows)
{
    int64_t *costs;
    TRY(HOST_SCRATCH(context, costs, step->table_count));
    TRY(find_costs(context, &(pass_input){.step = step}, costs));
    *rows = MIN(MAX(room - room / SLACK_SHARE - BASE_BYTES, 0) / costs[EVENTS_TABLE], AMPLE_ROWS);
    return RISQ_OK;
}

/* Comparing text, and matching it between tables, take a table as long as its dictionary. */
static risq_status find_overhead(risq_context *context, const pass_input *input, int64_t *bytes)
{
    *bytes = BASE_BYTES + input->reserve.fixed;
    if (!input->step)
        return RISQ_OK;
    const schedule *order = &input->step->order;
    bool merges = false;
    for (int64_t i = 0; i < order->tasks.count; i++)
        merges |= is_merged(&order->tasks.first[i]);
    scope_mark mark = scope_open(context);
    binding *bound;
    int64_t longest = 0;
    TRY(bind_tables(context, order->graph, input->tables, true, NULL, &bound));
    for (int32_t i = 0; i < bound->term_count; i++) {
        const term *each = &bound->terms[i];
        *bytes += TERM_BYTES + (each->operation == DO_LOOK_UP ? each->column->values->size : 0);
        longest = MAX(longest, merges && each->dictionary ? each->dictionary->count : 0);
    }
    *bytes += 2 * longest * ROW_BYTES;
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status refuse(risq_context *context, const pass *step, int64_t needed, int64_t room)
{
    char sizes[2][BYTES_TEXT_SIZE];
    const char *cure = room == room_under_limit(context) ? "Raise memory_limit (--memory-limit)"
                                                         : "Free the card, or use device \"cpu\"";
    format_bytes(needed, sizes[0]);
    format_bytes(room, sizes[1]);
    if (!step || !step->outputs->has_windows)
        return FAIL(context, RISQ_OUT_OF_MEMORY,
                    "out of memory: the smallest piece needs %s, and there is room for %s. %s.",
                    sizes[0], sizes[1], cure);
    return FAIL(context, RISQ_OUT_OF_MEMORY,
                "out of memory: the rows that one window reaches must fit together, and those of "
                "%.200s and the windows that share its key need up to %s. There is room for %s. "
                "%s, or shorten the longest of those windows%s.",
                step->order.graph->expressions[step->order.tasks.first->window->expression].title,
                sizes[0], sizes[1], cure, step->route_count ? "" : ", or give them a by");
}

risq_status cut_to_fit(risq_context *context, const pass_input *input, const piece_list **list)
{
    risq_device device = context->device;
    int64_t room, overhead, needed, *costs;
    piece_list *made;
    TRY(memory_room(context, &room));
    TRY(use_device(context, RISQ_HOST));
    TRY(HOST_SCRATCH(context, costs, input->step ? input->step->table_count : 1));
    TRY(find_costs(context, input, costs));
    TRY(find_overhead(context, input, &overhead));
    piece_budget budget = {costs, MAX(room - room / SLACK_SHARE - overhead, 0)};
    TRY(cut_pass(context, input->step, input->tables, budget, &made, &needed));
    TRY(use_device(context, device));
    *list = made;
    if (!needed)
        return RISQ_OK;
    /* A caller may reserve a share of the room, which would grow with it. */
    double reserved = (double)input->reserve.fixed;
    double share = MIN(reserved / (double)MAX(room, 1), 0.5);
    double enough =
        ((double)(needed + overhead) - share * (double)room) / (1 - 1.0 / SLACK_SHARE - share);
    return refuse(context, input->step, (int64_t)enough + SLACK_SHARE, room);
}
