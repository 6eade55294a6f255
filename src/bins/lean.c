#include "bins/lean.h"

#include "bins/ops.h"

enum {
    /* What a fit keeps for a row besides its bins, at most. */
    STATE_BYTES = 72,
    /* The part of that which deserves the card before the bins: a margin and a class, or a forest's
     * count and pair. */
    HOT_STATE_BYTES = 9,
    /* The working bytes are this share of the room, and each slot this share of them. */
    WORKING_SHARE = 8,
    SLOT_SHARE = 4,
    /* They are more if a quarter of them would not hold the histograms of one split. */
    WORKING_BYTES_A_BIN = 768
};

static const int64_t MOST_WORKING_BYTES = INT64_C(1) << 30;

static int64_t row_bytes(const bin_page *page)
{
    return (int64_t)page->row_stride << page->wide;
}

static bin_page lean_shape(const bin_cuts *cuts, int64_t rows)
{
    int64_t groups = ceiling_division(cuts->layout.features, LEAN_GROUP);
    return (bin_page){.rows = rows,
                      .row_stride = (int32_t)groups * LEAN_GROUP,
                      .wide = needs_wide_bins(cuts),
                      .is_lean = true};
}

static lean_bins divide_room(const bin_page *page, int64_t total_bins, int64_t room)
{
    int64_t least = MIN(total_bins * WORKING_BYTES_A_BIN, room / 2);
    lean_bins lean = {.working_bytes = MAX(MIN(room / WORKING_SHARE, MOST_WORKING_BYTES), least)};
    lean.slot_rows = MAX(lean.working_bytes / SLOT_SHARE / row_bytes(page), 1);
    room -= lean.working_bytes + 2 * lean.slot_rows * row_bytes(page);
    if (room > page->rows * HOT_STATE_BYTES)
        room -= page->rows * HOT_STATE_BYTES;
    lean.resident_rows = MIN(MAX(room, 0) / row_bytes(page), page->rows);
    return lean;
}

/* Holds a buffer that can go before the scope does. */
struct draft_rows {
    object base;
    buffer *bins;
};

static void empty_rows(void *self)
{
    struct draft_rows *rows = self;
    release(rows->bins);
    rows->bins = NULL;
}

static int64_t resident_rows(const page_draft *draft)
{
    return draft->lean ? draft->lean->resident_rows : draft->page.rows;
}

risq_status draft_as_planned(risq_context *context, const bin_cuts *cuts, int64_t rows,
                             lean_bins *lean, page_draft *draft)
{
    risq_device device = context->device;
    *draft = (page_draft){.page = lean_shape(cuts, rows), .lean = lean};
    if (lean && lean->resident_rows < rows) {
        buffer *streamed;
        TRY(buffer_pinned(context, (rows - resident_rows(draft)) * row_bytes(&draft->page),
                          &streamed));
        lean->streamed = streamed->memory;
    }
    TRY(use_device(context, RISQ_HOST));
    TRY(NEW_OBJECT(context, draft->resident));
    scope_mark mark = scope_open(context);
    TRY(buffer_create(context, resident_rows(draft) * row_bytes(&draft->page),
                      &draft->resident->bins));
    retain(draft->resident->bins);
    draft->resident->base.finalize = empty_rows;
    scope_close(context, mark);
    return use_device(context, device);
}

risq_status draft_create(risq_context *context, const bin_cuts *cuts, int64_t rows,
                         page_draft *draft)
{
    int32_t features = cuts->layout.features;
    bin_page shape = lean_shape(cuts, rows);
    lean_bins *lean = NULL;
    int64_t usual_bytes = ((int64_t)row_stride_of(features) + features) << shape.wide;
    int64_t room;
    usual_bytes += MAX(STATE_BYTES, row_bytes(&shape));
    TRY(memory_room(context, &room));
    if (context->device != RISQ_HOST && rows * usual_bytes > room / 4 * 3) {
        TRY(HOST_SCRATCH(context, lean, 1));
        *lean = divide_room(&shape, cuts->layout.total_bins, room);
    }
    return draft_as_planned(context, cuts, rows, lean, draft);
}

/* The rows lose their padding on the device, and are put in their places by the host. */
risq_status draft_add(risq_context *context, const page_draft *draft, const bin_cuts *cuts,
                      const feature_rows *source, const int32_t *numbers)
{
    scope_mark mark = scope_open(context);
    risq_device device = context->device;
    int64_t words = row_bytes(&draft->page) / (int64_t)sizeof(uint64_t);
    bin_page binned;
    TRY(bin_rows(context, source, cuts, &binned));
    place_binned_rows_args placing = {.source = binned.by_row,
                                      .source_words =
                                          row_bytes(&binned) / (int64_t)sizeof(uint64_t),
                                      .words = words,
                                      .head_rows = INT64_MAX,
                                      .count = source->count};
    if (device != RISQ_HOST) {
        buffer *arrived;
        TRY(SCRATCH(context, placing.head, source->count * words));
        TRY(RUN_WITH(context, bins, place_binned_rows, &placing));
        TRY(transfer_bytes(context, placing.head, source->count * row_bytes(&draft->page), device,
                           RISQ_HOST, &arrived));
        placing.source = arrived->memory;
        placing.source_words = words;
        TRY(use_device(context, RISQ_HOST));
    }
    placing.numbers = numbers;
    placing.head = draft->resident->bins->memory;
    placing.head_rows = resident_rows(draft);
    placing.tail = draft->lean ? (uint64_t *)draft->lean->streamed : NULL;
    TRY(RUN_WITH(context, bins, place_binned_rows, &placing));
    TRY(use_device(context, device));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status make_page(risq_context *context, const page_draft *draft, int32_t features,
                             bin_page *page)
{
    lean_bins *lean = draft->lean;
    bin_page narrow = draft->page;
    int64_t size = resident_rows(draft) * row_bytes(&narrow);
    const void *host = narrow.by_row = draft->resident->bins->memory;
    if (!lean) {
        TRY(allocate_page(context, features, narrow.wide, narrow.rows, page));
        scope_mark mark = scope_open(context);
        if (context->device != RISQ_HOST)
            TRY(scratch_upload(context, host, size, &narrow.by_row));
        TRY(copy_page_rows(context, &narrow, features, NULL, page));
        scope_close(context, mark);
        return RISQ_OK;
    }
    TRY(scratch_upload(context, host, size, &narrow.by_row));
    for (int i = 0; i < 2 && lean->streamed; i++)
        TRY(SCRATCH(context, lean->slots[i], lean->slot_rows * row_bytes(&narrow)));
    narrow.lean = lean;
    *page = narrow;
    return RISQ_OK;
}

risq_status draft_finish(risq_context *context, const page_draft *draft, int32_t features,
                         bin_page *page)
{
    TRY(make_page(context, draft, features, page));
    empty_rows(draft->resident);
    return RISQ_OK;
}

typedef struct page_visit {
    const bin_page *page;
    int64_t most_rows;
    page_visitor *visit;
    const void *state;
} page_visit;

/* Rows [first, end) of the page, which are at `memory`. */
static risq_status visit_runs(risq_context *context, const page_visit *tour, char *memory,
                              int64_t first, int64_t end)
{
    for (int64_t at = first; at < end; at += tour->most_rows) {
        bin_page run = *tour->page;
        run.by_row = memory + (at - first) * row_bytes(&run);
        run.rows = MIN(tour->most_rows, end - at);
        run.lean = NULL;
        TRY(tour->visit(context, tour->state, &run, at));
    }
    return RISQ_OK;
}

/* Starts the copy of a slot's worth of the streamed rows, or of none past their end. */
static risq_status send_slot(risq_context *context, const bin_page *page, int64_t number)
{
    const lean_bins *lean = page->lean;
    int64_t all = page->rows - lean->resident_rows;
    int64_t first = MIN(number * lean->slot_rows, all);
    int64_t size = MIN(lean->slot_rows, all - first) * row_bytes(page);
    const char *rows = lean->streamed + first * row_bytes(page);
    context->usage.bytes_uploaded += size;
    if (!context->backend->send_ahead)
        return copy_memory(context, lean->slots[number % 2], rows, size);
    return context->backend->send_ahead(&context->on, lean->slots[number % 2], rows, size);
}

/* Resident rows are dealt out among the streamed ones, so the link is never idle on their account.
 */
static risq_status visit_streaming(risq_context *context, const page_visit *tour)
{
    const bin_page *page = tour->page;
    const lean_bins *lean = page->lean;
    int64_t slots = ceiling_division(page->rows - lean->resident_rows, lean->slot_rows);
    int64_t share =
        ceiling_division(lean->resident_rows, slots * tour->most_rows) * tour->most_rows;
    TRY(send_slot(context, page, 0));
    for (int64_t i = 0; i < slots; i++) {
        int64_t resident = MIN(i * share, lean->resident_rows);
        int64_t streamed = lean->resident_rows + i * lean->slot_rows;
        TRY(visit_runs(context, tour, (char *)page->by_row + resident * row_bytes(page), resident,
                       MIN(resident + share, lean->resident_rows)));
        TRY(send_slot(context, page, i + 1));
        TRY(visit_runs(context, tour, lean->slots[i % 2], streamed,
                       MIN(streamed + lean->slot_rows, page->rows)));
    }
    return RISQ_OK;
}

risq_status visit_page(risq_context *context, const bin_page *page, int64_t most_rows,
                       page_visitor *visit, const void *state)
{
    const page_visit tour = {page, most_rows, visit, state};
    if (!page->lean)
        return visit(context, state, page, 0);
    return page->lean->streamed ? visit_streaming(context, &tour)
                                : visit_runs(context, &tour, page->by_row, 0, page->rows);
}

void spill_rows_beyond(risq_context *context, const bin_page *page, int64_t later_bytes)
{
    if (!page->lean)
        return;
    /* The last of the working bytes are for small arrays, which may have come already. */
    int64_t working = page->lean->working_bytes - page->lean->working_bytes / WORKING_SHARE;
    context->spill = (spill_rule){page->rows, working + later_bytes * page->rows};
}
