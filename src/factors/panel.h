/* Panels from inside. Cell `time * info.symbols + symbol` is of the time and the symbol with those
 * numbers. Columns and arrays are on the panel's device. */
#ifndef FACTORS_PANEL_H
#define FACTORS_PANEL_H

#include "column/frame.h"
#include "frame/spelling.h"
#include "risq/panel.h"

struct risq_panel {
    object base;
    risq_panel_info info;
    int64_t cells;    /* below 2^31 */
    risq_device home; /* where results go */
    const risq_frame *table;
    const risq_column *times; /* distinct and ascending */
    const risq_column *symbols;
    const int32_t *row_of_cell; /* -1 if it has none */
    const int32_t *cell_of_row;
    bool is_grid; /* every row is its own cell, and every cell has a row */

    /* Windows count a symbol's own rows, so they run on a grid in which these are moved up to close
     * the gaps between them. This is each cell's place there; NULL if no symbol has a gap. */
    const int32_t *place_of_cell;
    const uint8_t *is_present;        /* by place; NULL if all are */
    const struct lifetime *lifetimes; /* by symbol; NULL likewise */
};

/* Refuses NULL, and goes to the panel's device. */
risq_status enter_panel(risq_context *context, const risq_panel *panel);

/* The rest are for the panel's device, and leave what they make in the scope. */

/* The table's column of that name as an array by cell, with NaN where there is no row or no value.
 * `cells` is the address of a pointer to const float or const double, as `type` says. It may share
 * the column's memory. Refuses a column that is not of numbers. */
risq_status spread_named(risq_context *context, const risq_panel *panel, const char *name,
                         risq_type type, void *cells);

/* Whether a column's own memory is such an array. */
bool is_spread_already(const risq_panel *panel, const risq_column *column, risq_type type);

/* A column of numbers with the table's rows, into an array by place. */
risq_status spread_to_places(risq_context *context, const risq_panel *panel,
                             const risq_column *column, float *places);

/* Each row's place. */
risq_status list_row_places(risq_context *context, const risq_panel *panel, const int32_t **places);

#endif
