#include "factors/panel.h"

#include "factors/ops.h"
#include "frame/call.h"
#include "frame/spelling.h"
#include "graph/nodes.h"

/* On one core, for the few dozen factors that a panel is made for. */
#define PANEL_SECONDS_A_ROW 300e-9

enum { MOST_CELLS_A_ROW = 100, CELLS_ALWAYS_HELD = 1 << 24 };

static risq_status number_axis(risq_context *context, risq_panel *panel, const char *name,
                               const risq_column **axis, int32_t **numbers)
{
    const risq_column *column;
    TRY(frame_require(context, panel->table, name, &column));
    TRY(SCRATCH(context, *numbers, column->rows));
    TRY(number_ids(context, column, *numbers, axis));
    return adopt(context, panel, *axis);
}

static risq_status check_size(risq_context *context, const risq_panel *panel)
{
    const risq_panel_info *info = &panel->info;
    if (panel->cells > MAX(CELLS_ALWAYS_HELD, info->rows * MOST_CELLS_A_ROW))
        return FAIL(context, RISQ_INVALID,
                    "the grid is too sparse to hold: %lld times and %lld symbols make %lld cells "
                    "for %lld rows. Group the rows into bars that the symbols share, or use "
                    "risq.Features with by=%.200s, which needs no grid.",
                    (long long)info->times, (long long)info->symbols, (long long)panel->cells,
                    (long long)info->rows, info->symbol);
    if (panel->cells > MOST_ROWS)
        return FAIL(context, RISQ_INVALID,
                    "a panel has fewer than 2^31 cells, and %lld times and %lld symbols make %lld. "
                    "Take a shorter period.",
                    (long long)info->times, (long long)info->symbols, (long long)panel->cells);
    return RISQ_OK;
}

static risq_status refuse_repeat(risq_context *context, const risq_panel *panel, int64_t row)
{
    int32_t cell, claim;
    const char *time, *symbol;
    TRY(DOWNLOAD(context, &cell, panel->cell_of_row + row, 1));
    TRY(DOWNLOAD(context, &claim, panel->row_of_cell + cell, 1));
    TRY(spell_label(context, panel->times, cell / panel->info.symbols, &time));
    TRY(spell_label(context, panel->symbols, cell % panel->info.symbols, &symbol));
    return FAIL(context, RISQ_INVALID,
                "rows %d and %lld are duplicates: both have %.200s %s and %.200s \"%.200s\". A "
                "panel has one row for each time and symbol. Keep one with drop_duplicates, or "
                "combine them with group_by.",
                ~claim + 1, (long long)row + 1, panel->info.time, time, panel->info.symbol, symbol);
}

/* `count` items that live as long as the panel. */
static risq_status keep_array(risq_context *context, risq_panel *panel, int64_t count, size_t size,
                              void *pointer)
{
    scope_mark mark = scope_open(context);
    TRY(scratch_zeroed(context, count, size, pointer));
    scope_hand_to(context, mark, panel);
    return RISQ_OK;
}

static risq_status fill_cells(risq_context *context, risq_panel *panel, const int32_t *time_of_row,
                              const int32_t *symbol_of_row)
{
    int64_t rows = panel->info.rows;
    int32_t *cell_of_row, *cells;
    uint64_t lanes[REDUCTION_LANES];
    TRY(keep_array(context, panel, rows, sizeof *cell_of_row, &cell_of_row));
    TRY(keep_array(context, panel, panel->cells, sizeof *cells, &cells));
    panel->cell_of_row = cell_of_row;
    panel->row_of_cell = cells;
    REDUCE(context, lanes, factors, claim_cells, .time_of_row = time_of_row,
           .symbol_of_row = symbol_of_row, .symbols = panel->info.symbols,
           .cell_of_row = cell_of_row, .claims = (uint32_t *)cells, .count = rows);
    const char *names[] = {panel->info.time, panel->info.symbol}, *roles[] = {"time", "symbol"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (lanes[i])
            return FAIL_AT_ROW(
                context, first_faulty_row(lanes[i]),
                "column \"%.200s\", row {row}: the %s is null. Leave such rows out with "
                "drop_nulls.",
                names[i], roles[i]);
    panel->is_grid = !lanes[2] && rows == panel->cells;
    REDUCE(context, lanes, factors, find_repeated_cell, .cell_of_row = cell_of_row,
           .claims = (uint32_t *)cells, .count = rows);
    if (lanes[0])
        return refuse_repeat(context, panel, first_faulty_row(lanes[0]));
    return RUN(context, factors, settle_claims, .cells = cells, .count = panel->cells);
}

static risq_status find_gaps(risq_context *context, risq_panel *panel)
{
    uint8_t *is_present;
    int32_t *place_of_cell;
    lifetime *lifetimes;
    uint64_t lanes[REDUCTION_LANES];
    TRY(keep_array(context, panel, panel->cells, sizeof *is_present, &is_present));
    TRY(keep_array(context, panel, panel->info.symbols, sizeof *lifetimes, &lifetimes));
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, place_of_cell, panel->cells));
    REDUCE(context, lanes, factors, close_gaps, .row_of_cell = panel->row_of_cell,
           .times = panel->info.times, .place_of_cell = place_of_cell, .is_present = is_present,
           .lifetimes = lifetimes, .count = panel->info.symbols);
    panel->is_present = is_present;
    panel->lifetimes = lifetimes;
    if (lanes[0]) {
        panel->place_of_cell = place_of_cell;
        scope_hand_to(context, mark, panel);
    }
    return RISQ_OK;
}

static risq_status create(risq_context *context, const risq_frame *table, const char *time,
                          const char *symbol, risq_panel **panel)
{
    REQUIRE(context, time);
    REQUIRE(context, symbol);
    TRY(check_frame(context, table));
    const risq_column *times, *symbols;
    TRY(locate(context, frame_require(context, table, time, &times), "time"));
    TRY(locate(context, frame_require(context, table, symbol, &symbols),
               "symbol, of a long table with a row for each time and symbol"));
    if (strcmp(time, symbol) == 0)
        return FAIL(context, RISQ_INVALID, "time and symbol are both the column \"%.200s\"", time);
    if (times->view.type == RISQ_TEXT || times->view.type == RISQ_BOOL)
        return FAIL(
            context, RISQ_INVALID,
            "the time column \"%.200s\" holds %s. Cast it to a date or a time, as with "
            "risq.Frame(table).cast({\"%.200s\": \"date\"}), or read the file with risq.read.",
            time, type_name(times->view.type), time);

    risq_panel *made;
    int32_t *time_of_row, *symbol_of_row;
    TRY(NEW_OBJECT(context, made));
    TRY(start_frame_call(context, &table, PANEL_SECONDS_A_ROW, &made->home));
    TRY(adopt(context, made, table));
    made->table = table;
    made->info = (risq_panel_info){
        .size = sizeof(risq_panel_info), .rows = table->rows, .device = context->device};
    TRY(owned_text(context, made, time, &made->info.time));
    TRY(owned_text(context, made, symbol, &made->info.symbol));
    TRY(number_axis(context, made, time, &made->times, &time_of_row));
    TRY(number_axis(context, made, symbol, &made->symbols, &symbol_of_row));
    made->info.times = made->times->rows;
    made->info.symbols = made->symbols->rows;
    made->cells = made->info.times * made->info.symbols;
    TRY(check_size(context, made));
    TRY(fill_cells(context, made, time_of_row, symbol_of_row));
    if (table->rows < made->cells)
        TRY(find_gaps(context, made));
    return hand_over(context, made, panel);
}

risq_status risq_panel_create(risq_context *context, const risq_frame *table, const char *time,
                              const char *symbol, risq_panel **panel)
{
    return PUBLIC_CALL(context, create(context, table, time, symbol, panel));
}

void risq_panel_free(risq_panel *panel)
{
    release(panel);
}

const risq_panel_info *risq_panel_describe(const risq_panel *panel)
{
    return panel ? &panel->info : NULL;
}

risq_status enter_panel(risq_context *context, const risq_panel *panel)
{
    REQUIRE(context, panel);
    return stay_on_device(context, panel->info.device);
}

static risq_status give_axis(risq_context *context, const risq_panel *panel, bool of_times,
                             risq_frame **result)
{
    TRY(enter_panel(context, panel));
    const risq_column *axis = of_times ? panel->times : panel->symbols;
    risq_frame *made;
    TRY(frame_create(context, axis->rows, context->device, &made));
    TRY(frame_add(context, made, of_times ? panel->info.time : panel->info.symbol, axis));
    return finish_frame_call(context, made, panel->home, result);
}

risq_status risq_panel_times(risq_context *context, const risq_panel *panel, risq_frame **times)
{
    return PUBLIC_CALL(context, give_axis(context, panel, true, times));
}

risq_status risq_panel_symbols(risq_context *context, const risq_panel *panel, risq_frame **symbols)
{
    return PUBLIC_CALL(context, give_axis(context, panel, false, symbols));
}

static risq_status give_table(risq_context *context, const risq_panel *panel, risq_frame **table)
{
    TRY(enter_panel(context, panel));
    return hand_over(context, panel->table, table);
}

risq_status risq_panel_table(risq_context *context, const risq_panel *panel, risq_frame **table)
{
    return PUBLIC_CALL(context, give_table(context, panel, table));
}
