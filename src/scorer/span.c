#include "scorer/span.h"

#include "expr/calendar.h"
#include "scorer/ops.h"

risq_status measure_span(risq_context *context, const risq_frame *events, const char *time,
                         time_span *span)
{
    const risq_column *column;
    TRY(frame_require(context, events, time, &column));
    if (!type_is_time(column->view.type))
        return FAIL(context, RISQ_INVALID,
                    "the time column \"%.200s\" is %s. Convert it to dates or times.", time,
                    type_name(column->view.type));
    uint64_t lanes[REDUCTION_LANES];
    REDUCE(context, lanes, scorer, find_time_span, .times = column->view, .count = column->rows);
    if (lanes[LANE_NULL_TIME])
        return FAIL(context, RISQ_INVALID,
                    "the time column \"%.200s\" is null in row %lld. Fill it in or drop the row.",
                    time, first_faulty_row(lanes[LANE_NULL_TIME]) + 1);
    span->times = column->view;
    span->earliest = ~lanes[LANE_NOT_EARLIEST];
    span->ticks = lanes[LANE_LATEST] - span->earliest;
    span->tick = DAY_SECONDS * NANOSECONDS / ticks_in_a_day(column->view.type);
    return RISQ_OK;
}
