/* A frame's rows sorted, or a run of them. */

#include "frame/call.h"
#include "frame/compute.h"
#include "frame/group.h"
#include "risq/frame_operations.h"

static risq_status sort(risq_context *context, const risq_frame *frame, const risq_sort_key *keys,
                        int64_t count, risq_frame **result)
{
    risq_device home;
    sort_key *computed;
    int32_t *order;
    TRY(check_list(context, "keys", keys, count));
    if (count == 0)
        return FAIL(context, RISQ_INVALID, "sort needs a column or an expression to sort by");
    TRY(start_frame_call(context, &frame, SORT_SECONDS_A_ROW, &home));
    TRY(HOST_SCRATCH(context, computed, count));
    for (int64_t i = 0; i < count; i++) {
        const risq_column *values;
        REQUIRE(context, keys[i].text);
        TRY(compute_column(context, frame, "sort", keys[i].text, &values));
        TRY(rank_texts(context, values, &computed[i].column));
        computed[i].is_descending = keys[i].descending;
    }
    TRY(arrange_rows(context, computed, count, NULL, frame->rows, &order, NULL));
    TRY(frame_take(context, frame, order, frame->rows, &frame));
    return finish_frame_call(context, frame, home, result);
}

risq_status risq_frame_sort(risq_context *context, const risq_frame *frame,
                            const risq_sort_key *keys, int64_t count, risq_frame **result)
{
    return PUBLIC_CALL(context, sort(context, frame, keys, count, result));
}

static risq_status slice(risq_context *context, const risq_frame *frame, int64_t begin,
                         int64_t count, risq_frame **result)
{
    TRY(start_in_place(context, frame));
    if (begin < 0 || count < 0 || begin > frame->rows - count)
        return FAIL(context, RISQ_INVALID, "a frame of %lld rows has no %lld rows from row %lld",
                    (long long)frame->rows, (long long)count, (long long)begin);
    TRY(frame_slice(context, frame, begin, count, &frame));
    return hand_over(context, frame, result);
}

risq_status risq_frame_slice(risq_context *context, const risq_frame *frame, int64_t begin,
                             int64_t count, risq_frame **result)
{
    return PUBLIC_CALL(context, slice(context, frame, begin, count, result));
}
