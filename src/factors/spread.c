/* From a table's rows to a panel's cells and places. */
#include "factors/ops.h"
#include "factors/panel.h"
#include "primitives/primitives.h"

bool is_spread_already(const risq_panel *panel, const risq_column *column, risq_type type)
{
    return panel->is_grid && view_is_array(&column->view, type);
}

risq_status spread_to_places(risq_context *context, const risq_panel *panel,
                             const risq_column *column, float *places)
{
    return RUN(context, factors, spread_cells, .column = column->view,
               .row_of_cell = panel->row_of_cell, .place_of_cell = panel->place_of_cell,
               .floats = places, .count = panel->cells);
}

risq_status list_row_places(risq_context *context, const risq_panel *panel, const int32_t **places)
{
    int32_t *made;
    *places = panel->cell_of_row;
    if (!panel->place_of_cell)
        return RISQ_OK;
    TRY(SCRATCH(context, made, panel->info.rows));
    *places = made;
    return GATHER(context, made, panel->place_of_cell, panel->cell_of_row, panel->info.rows);
}

static risq_status spread_column(risq_context *context, const risq_panel *panel,
                                 const risq_column *column, risq_type type, void *cells)
{
    if (!type_is_number(column->view.type))
        return FAIL(context, RISQ_INVALID, "it holds %s, and not numbers",
                    type_name(column->view.type));
    TRY(column_move(context, column, context->device, &column));
    void *values = (void *)column->view.values;
    if (!is_spread_already(panel, column, type)) {
        TRY(scratch_allocate(context, panel->cells, (size_t)type_width(type), &values));
        TRY(RUN(context, factors, spread_cells, .column = column->view,
                .row_of_cell = panel->row_of_cell, .floats = type == RISQ_FLOAT32 ? values : NULL,
                .doubles = type == RISQ_FLOAT64 ? values : NULL, .count = panel->cells));
    }
    memcpy(cells, &values, sizeof values);
    return RISQ_OK;
}

risq_status spread_named(risq_context *context, const risq_panel *panel, const char *name,
                         risq_type type, void *cells)
{
    const risq_column *column;
    TRY(frame_require(context, panel->table, name, &column));
    return locate(context, spread_column(context, panel, column, type, cells), "column \"%.200s\"",
                  name);
}
