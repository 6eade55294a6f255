/* Lean pages, for bins that leave a card too little room. They are kept once, by row, with little
 * padding. The rows that fit stay on the card, and the rest stream from pinned host memory each
 * time that they are visited. */
#ifndef BINS_LEAN_H
#define BINS_LEAN_H

#include "bins/bins.h"

typedef struct lean_bins {
    int64_t resident_rows; /* the first ones, which are at the page's by_row */
    char *streamed;        /* the others */
    /* Streamed rows arrive in these by turns, so that one fills while the other is read. */
    char *slots[2];
    int64_t slot_rows;
    int64_t working_bytes; /* set aside on the card for whoever visits the rows */
} lean_bins;

/* Bins on their way to becoming a page, on the host. */
typedef struct page_draft {
    bin_page page;
    lean_bins *lean;             /* NULL if there is room for a usual page */
    struct draft_rows *resident; /* emptied when the draft is finished */
} page_draft;

/* Plans by the room that the current device has now, for a model of one output. All is in the
 * scope, and nothing on the card yet. */
risq_status draft_create(risq_context *context, const bin_cuts *cuts, int64_t rows,
                         page_draft *draft);

/* The same by a given plan, which it borrows and completes; NULL for a usual page. */
risq_status draft_as_planned(risq_context *context, const bin_cuts *cuts, int64_t rows,
                             lean_bins *lean, page_draft *draft);

/* Bins some rows. Row i becomes the page's `numbers[i] - 1`, or is left out if that is -1. The
 * numbers are on the host. */
risq_status draft_add(risq_context *context, const page_draft *draft, const bin_cuts *cuts,
                      const feature_rows *source, const int32_t *numbers);

/* The page is in the scope, and lean only if it must be. */
risq_status draft_finish(risq_context *context, const page_draft *draft, int32_t features,
                         bin_page *page);

/* `rows` are on the device, and start at row `first` of the whole. */
typedef risq_status page_visitor(risq_context *context, const void *state, const bin_page *rows,
                                 int64_t first);

/* Visits a usual page whole, and a lean one in runs of at most `most_rows`. It does not wait. */
risq_status visit_page(risq_context *context, const bin_page *page, int64_t most_rows,
                       page_visitor *visit, const void *state);

/* With a lean page, arrays of rows that are allocated from now on go to pinned host memory unless
 * they leave the working bytes free, and `later_bytes` for each row besides. */
void spill_rows_beyond(risq_context *context, const bin_page *page, int64_t later_bytes);

static inline void stop_spilling(risq_context *context)
{
    context->spill = (spill_rule){0};
}

#endif
