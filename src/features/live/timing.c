#include "features/live/timing.h"

#include <stdio.h>
#include <time.h>

#include "expr/calendar.h"
#include "features/live/plan.h"

enum { INSTANT_TEXT_SIZE = 96 };

static risq_status parse_limit(risq_context *context, const char *name, const char *text,
                               duration *limit)
{
    *limit = FOREVER;
    if (text)
        TRY(locate(context, parse_duration(context, text, limit), "%s", name));
    *limit = MIN(*limit, FOREVER);
    return RISQ_OK;
}

risq_status timing_configure(risq_context *context, timing *times, const char *lateness,
                             const char *max_ahead, const char *max_gap)
{
    TRY(parse_limit(context, "lateness", lateness ? lateness : "0s", &times->lateness));
    TRY(parse_limit(context, "max_ahead", max_ahead, &times->max_ahead));
    return parse_limit(context, "max_gap", max_gap, &times->max_gap);
}

static const char *format_instant(int64_t instant, char text[INSTANT_TEXT_SIZE])
{
    int64_t seconds = floor_division(instant, NANOSECONDS);
    int of_day = (int)floor_remainder(seconds, DAY_SECONDS);
    civil_date date = date_of_days(floor_division(seconds, DAY_SECONDS));
    int size = snprintf(text, INSTANT_TEXT_SIZE, "%04d-%02d-%02dT%02d:%02d:%02d.%09d",
                        (int)date.year, date.month, date.day, of_day / 3600, of_day / 60 % 60,
                        of_day % 60, (int)floor_remainder(instant, NANOSECONDS));
    while (text[size - 1] == '0')
        size--;
    text[size - (text[size - 1] == '.')] = '\0';
    return text;
}

static bool is_ahead_of_clock(const timing *times, int64_t time)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return time - ((duration)now.tv_sec * NANOSECONDS + now.tv_nsec) > times->max_ahead;
}

static risq_status refuse_late(risq_context *context, const timing *times, int64_t time)
{
    char own[INSTANT_TEXT_SIZE], latest[INSTANT_TEXT_SIZE], floor[INSTANT_TEXT_SIZE];
    char limit[DURATION_TEXT_SIZE];
    if (time >= horizon_of(times->latest, times->lateness))
        set_message(context,
                    "%s is too late: what comes before %s was let go under a shorter lateness. To "
                    "take it, start again from the history.",
                    format_instant(time, own), format_instant(times->floor, floor));
    else
        set_message(
            context,
            "%s is too late: the latest event is at %s, and lateness is %s. Raise lateness to "
            "take events out of order.",
            format_instant(time, own), format_instant(times->latest, latest),
            format_duration(times->lateness, limit));
    context->failure.notice.topic = RISQ_TOPIC_LATE_EVENT;
    return RISQ_INVALID;
}

static risq_status check_ahead(risq_context *context, const timing *times, int64_t latest,
                               int64_t time)
{
    char own[INSTANT_TEXT_SIZE], before[INSTANT_TEXT_SIZE], limit[DURATION_TEXT_SIZE];
    duration gap = (duration)time - latest;
    if (gap > times->max_ahead && is_ahead_of_clock(times, time))
        return FAIL(
            context, RISQ_INVALID,
            "%s is too far in the future: more than max_ahead, %s, past the clock, and "
            "would make real events late. If times are local ones ahead of UTC, raise max_ahead.",
            format_instant(time, own), format_duration(times->max_ahead, limit));
    if (latest != NO_TIME && gap > times->max_gap)
        return FAIL(context, RISQ_INVALID,
                    "%s is too far in the future: more than max_gap, %s, past the latest event, at "
                    "%s",
                    format_instant(time, own), format_duration(times->max_gap, limit),
                    format_instant(latest, before));
    return RISQ_OK;
}

risq_status timing_admit(risq_context *context, const timing *times, const arrivals *batch,
                         bool will_join)
{
    int64_t latest = times->latest;
    duration usual = MIN(times->max_ahead, times->max_gap);
    for (int64_t i = 0; i < batch->count; i++) {
        int64_t time = arrival(batch, i)[TIME_FIELD];
        if (time < times->floor || (duration)time - latest > usual) {
            risq_status status = time < times->floor ? refuse_late(context, times, time)
                                                     : check_ahead(context, times, latest, time);
            status =
                locate(context, status, "field \"%.200s\"", batch->fields->fields[TIME_FIELD].name);
            TRY(locate_arrival(context, status, batch, i));
        }
        if (will_join)
            latest = MAX(latest, time);
    }
    return RISQ_OK;
}

risq_status timing_admit_source(risq_context *context, const timing *times, const arrivals *batch)
{
    timing allowed = *times;
    allowed.max_gap = FOREVER;
    if (!batch->fields->is_ever_folded)
        allowed.floor = NO_TIME;
    return timing_admit(context, &allowed, batch, true);
}

timing timing_after(timing times, int64_t time)
{
    times.latest = MAX(times.latest, time);
    times.floor = MAX(times.floor, horizon_of(times.latest, times.lateness));
    return times;
}

void warn_if_ahead(risq_context *context, const timing *times)
{
    char latest[INSTANT_TEXT_SIZE];
    if (is_ahead_of_clock(times, times->latest))
        warn(context,
             "the history runs to %s, which is in the future, so events of today will be too late",
             format_instant(times->latest, latest));
}
