#include "frame/sample.h"

#include "frame/call.h"
#include "frame/filter.h"
#include "frame/ops.h"
#include "risq/frame_operations.h"

/* Only the draws under a bound are sorted. The bound changes the work and never the result. */
risq_status draw_distinct_rows(risq_context *context, int64_t population, int64_t count,
                               uint64_t seed, int32_t **rows)
{
    uint8_t *flags;
    selection low = {0};
    uint64_t most, *keys;
    TRY(SCRATCH(context, flags, population));
    column_view flagged = view_of_flags(flags);
    int64_t expected = count + 3 * (int64_t)sqrt((double)count);
    do {
        most = expected < population ? UINT64_MAX / (uint64_t)population * (uint64_t)expected
                                     : UINT64_MAX;
        TRY(RUN(context, frame, flag_low_draws, .seed = seed, .most = most, .flags = flags,
                .count = population));
        TRY(list_true_rows(context, &flagged, population, &low));
        expected *= 2;
    } while (low.count < count);
    scope_mark mark = scope_open(context);
    TRY(SCRATCH(context, keys, low.count));
    TRY(RUN(context, frame, draw_keys, .seed = seed, .rows = low.rows, .keys = keys,
            .count = low.count));
    TRY(sort_pairs(context, keys, low.rows, low.count, bit_length(most)));
    scope_close(context, mark);
    *rows = low.rows;
    return RISQ_OK;
}

static risq_status sample(risq_context *context, const risq_frame *frame, int64_t count,
                          bool replace, uint64_t seed, risq_frame **result)
{
    risq_device home;
    int32_t *rows;
    TRY(start_frame_call(context, &frame, 0, &home));
    TRY(locate(context, check_rows(context, count), "sample"));
    if (count > frame->rows && (!replace || frame->rows == 0))
        return FAIL(context, RISQ_INVALID, "cannot draw %lld rows from %lld%s", (long long)count,
                    (long long)frame->rows,
                    replace ? "" : " without replacement. Ask for fewer, or set replace.");
    if (replace) {
        TRY(SCRATCH(context, rows, count));
        TRY(RUN(context, frame, draw_rows, .seed = seed, .population = (uint64_t)frame->rows,
                .rows = rows, .count = count));
    } else {
        TRY(draw_distinct_rows(context, frame->rows, count, seed, &rows));
    }
    TRY(frame_take(context, frame, rows, count, &frame));
    return finish_frame_call(context, frame, home, result);
}

risq_status risq_frame_sample(risq_context *context, const risq_frame *frame, int64_t count,
                              bool replace, uint64_t seed, risq_frame **result)
{
    return PUBLIC_CALL(context, sample(context, frame, count, replace, seed, result));
}
