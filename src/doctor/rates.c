/* How fast bytes cross between the host and a card. */
#include "core/buffer.h"
#include "core/host.h"
#include "risq/doctor.h"

enum { COPIES = 4 };

typedef risq_status copier(risq_context *context, void *target, const void *source, int64_t size);

/* An upload makes its own target. */
static risq_status upload_anew(risq_context *context, void *target, const void *source,
                               int64_t size)
{
    scope_mark mark = scope_open(context);
    TRY(scratch_upload(context, source, size, &target));
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status best_rate(risq_context *context, copier *copy, void *target, const void *source,
                             int64_t size, double *rate)
{
    *rate = 0;
    for (int i = 0; i < COPIES; i++) {
        TRY(report_progress(context, "copying", i, COPIES));
        TRY(wait_for_device(context));
        double started = clock_seconds();
        TRY(copy(context, target, source, size));
        TRY(wait_for_device(context));
        double taken = clock_seconds() - started;
        *rate = MAX(*rate, (double)size / taken);
    }
    return RISQ_OK;
}

static risq_status measure(risq_context *context, int64_t size, risq_transfer_rates *rates)
{
    risq_transfer_rates found;
    char *pageable, *card;
    buffer *pinned;
    REQUIRE(context, rates);
    TRY(read_sized(context, rates, &found, sizeof found));
    if (size <= 0)
        return FAIL(context, RISQ_INVALID, "the size of the copies must be at least one byte");
    if (context->requested == RISQ_HOST)
        return FAIL(context, RISQ_INVALID,
                    "transfers are measured on a card. Use device \"cuda\".");
    TRY(choose_device(context, 0, 0));
    risq_device device = context->device;
    TRY(ZEROED_SCRATCH(context, card, size));
    TRY(buffer_pinned(context, size, &pinned));
    TRY(use_device(context, RISQ_HOST));
    TRY(ZEROED_SCRATCH(context, pageable, size));
    TRY(use_device(context, device));
    TRY(best_rate(context, copy_memory, card, pageable, size, &found.pageable_upload));
    TRY(best_rate(context, copy_memory, pageable, card, size, &found.pageable_download));
    TRY(best_rate(context, upload_anew, NULL, pageable, size, &found.staged_upload));
    TRY(best_rate(context, download, pageable, card, size, &found.staged_download));
    TRY(best_rate(context, copy_memory, card, pinned->memory, size, &found.pinned_upload));
    TRY(best_rate(context, copy_memory, pinned->memory, card, size, &found.pinned_download));
    write_sized(rates, rates->size, &found, sizeof found);
    return RISQ_OK;
}

risq_status risq_transfer_rates_measure(risq_context *context, int64_t bytes,
                                        risq_transfer_rates *rates)
{
    return PUBLIC_CALL(context, measure(context, bytes, rates));
}
