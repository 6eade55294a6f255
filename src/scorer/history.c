#include "scorer/history.h"

#include "expr/calendar.h"
#include "features/timeline.h"

/* A window is long if it reaches back over more than this share of the events' span. */
static const double LONG_WINDOW = 0.01;

/* In nanoseconds since 1970. */
typedef struct period {
    duration first;
    duration last;
    bool has_zone;
} period;

static risq_status period_of(risq_context *context, const risq_frame *table, const char *time,
                             period *found)
{
    timeline line;
    TRY(timeline_create(context, time, frame_find(table, time), &line));
    found->first = timeline_first(&line);
    found->last = timeline_last(&line);
    found->has_zone = line.time->zone != NULL;
    return RISQ_OK;
}

static void warn_of_cold_start(risq_context *context, double longest, const char *reason)
{
    char length[DURATION_TEXT_SIZE];
    warn(context,
         "windows reach back %s and %s, so the first events are scored as if nothing came before "
         "them. Pass the events just before these as history.",
         longest < 0x1p62 ? format_duration((duration)ceil(longest) * NANOSECONDS, length)
                          : "without limit",
         reason);
}

risq_status review_history(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_frame *history)
{
    double longest = features_longest_window(features);
    period scored, earlier;
    TRY(period_of(context, events, features->time, &scored));
    bool needs_history = longest > LONG_WINDOW * duration_seconds(scored.last - scored.first);
    if (!history) {
        if (needs_history)
            warn_of_cold_start(context, longest, "there is no history");
        return RISQ_OK;
    }
    TRY(period_of(context, history, features->time, &earlier));
    if (earlier.has_zone != scored.has_zone)
        warn(context,
             "the times of the %s have a zone and those of the %s have none, so the latter are "
             "taken to be in UTC",
             scored.has_zone ? "events" : "history", scored.has_zone ? "history" : "events");
    if (earlier.last > scored.first)
        warn(context, "the history runs past the first event to be scored. An event that is in "
                      "both is counted twice.");
    else if (needs_history && duration_seconds(scored.first - earlier.last) >= longest)
        warn_of_cold_start(context, longest, "the history ends earlier than that");
    return RISQ_OK;
}
