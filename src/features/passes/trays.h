/* Gathering a piece's rows on the host, while a card works on the piece before. */
#ifndef FEATURES_PASSES_TRAYS_H
#define FEATURES_PASSES_TRAYS_H

#include "column/frame.h"
#include "features/passes/cut.h"

/* Room for any one piece of a list, and the thread that may be filling it. */
typedef struct tray tray;

/* In the scope. It is pinned for the current device, and borrows the host tables. */
risq_status tray_create(risq_context *context, const risq_frame *const *tables,
                        const piece_list *list, tray **created);

/* Starts filling it. On the host, whose threads have nothing else to wait for, it also finishes. */
void tray_load(const risq_context *context, tray *room, const row_piece *next);

void tray_wait(tray *room);

/* Waits, and gives the piece's rows of each table, good until the next load. */
risq_status tray_serve(risq_context *context, tray *room, const risq_frame **tables);

/* Some rows of a host frame, shared with it if they are consecutive. The current device is the
 * host. */
risq_status take_listed(risq_context *context, const risq_frame *frame, row_list rows,
                        const risq_frame **taken);

#endif
