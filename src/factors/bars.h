/* A panel as a market, whose times are its bars. The panel's device must be the current one. */
#ifndef FACTORS_BARS_H
#define FACTORS_BARS_H

#include "factors/panel.h"

/* The column `name` by cell, in the scope. Refuses a price that is not above 0 and finite. */
risq_status spread_prices(risq_context *context, const risq_panel *panel, const char *name,
                          const double **prices);

/* `time` is such as 2024-01-31, or a number if the times are numbers. If they have a zone other
 * than UTC, it must have an offset. Messages call it `option`. */
risq_status count_bars_before(risq_context *context, const risq_panel *panel, const char *option,
                              const char *time, int64_t *count);

#endif
