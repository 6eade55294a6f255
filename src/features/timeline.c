#include "features/timeline.h"

risq_status timeline_create(risq_context *context, const char *name, const risq_column *time,
                            timeline *line)
{
    return timeline_create_at(context, name, time, 0, line);
}

risq_status timeline_create_at(risq_context *context, const char *name, const risq_column *time,
                               int64_t first_row, timeline *line)
{
    if (!type_is_time(time->view.type))
        return FAIL(context, RISQ_INVALID,
                    "the time column \"%.200s\" is %s, not dates or times. Convert it first; when "
                    "reading a file, give time_unit or date_format.",
                    name, type_name(time->view.type));
    *line = (timeline){.time = time, .tick = nanoseconds_in_a_tick(time->view.type)};
    TRY(survey_key(context, time, &line->survey));
    if (line->survey.first_missing >= 0)
        return FAIL_AT_ROW(
            context, first_row + line->survey.first_missing,
            "the time column \"%.200s\" is null in row {row}. Fill it in or drop the row.", name);
    return RISQ_OK;
}

duration timeline_first(const timeline *line)
{
    return (int64_t)(line->survey.values.least ^ SIGN_BIT) * line->tick;
}

duration timeline_last(const timeline *line)
{
    return timeline_first(line) + line->survey.range * line->tick;
}
