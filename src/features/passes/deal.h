/* Dealing rows into lists, on the host's threads. A row may go to any number of them. */
#ifndef FEATURES_PASSES_DEAL_H
#define FEATURES_PASSES_DEAL_H

#include "core/buffer.h"

typedef struct row_list {
    const int32_t *rows; /* ascending, on the host */
    int64_t count;
} row_list;

/* Writes the lists that an item goes to, each once, and returns how many. */
typedef int32_t list_chooser(const void *state, int64_t item, int32_t *lists);

typedef struct deal {
    row_list items; /* the row of each item; with `rows` NULL, its own number */
    int32_t list_count;
    list_chooser *choose;
    const void *state;
} deal;

/* Fills `lists`, whose rows live as long as `owner`, which is not the scope. The current device is
 * the host. */
risq_status deal_rows(risq_context *context, const deal *job, void *owner, row_list *lists);

/* The rows below `count`, likewise. */
risq_status list_all_rows(risq_context *context, int64_t count, void *owner, row_list *list);

/* How many of its rows are below `row`, which is not negative. */
int64_t count_rows_before(row_list list, int64_t row);

#endif
