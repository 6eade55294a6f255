#include "scorer/history.h"

#include "expr/calendar.h"
#include "features/timeline.h"
#include "frame/known_values.h"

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

/* How far back any one window reaches into a table, in seconds: 0 if none reads it, and infinity
 * with over=all or a number of rows. */
static double longest_window(const risq_features *features, int32_t table)
{
    const graph *parsed = features->graph;
    double longest = 0;
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation != DO_WINDOW)
            continue;
        window_shape shape = graph_shape(parsed, &parsed->nodes[number]);
        window_extent extent = graph_extent(parsed, shape.extent);
        double seconds = extent.length ? duration_seconds(extent.delay + extent.length) : INFINITY;
        longest = shape.source == table ? MAX(longest, seconds) : longest;
    }
    return longest;
}

bool sees_history(const risq_features *features)
{
    return longest_window(features, EVENTS_TABLE) > 0;
}

static bool is_long(double longest, const period *scored)
{
    return longest > LONG_WINDOW * duration_seconds(scored->last - scored->first);
}

static const char *describe_reach(double longest, char text[DURATION_TEXT_SIZE])
{
    return longest < 0x1p62 ? format_duration((duration)ceil(longest) * NANOSECONDS, text)
                            : "without limit";
}

/* The engine itself warns of a source that has no rows. */
static risq_status review_start(risq_context *context, const risq_features *features, int32_t table,
                                const risq_source *source, const period *scored)
{
    double longest = longest_window(features, table);
    if (source->rows->rows == 0 || !is_long(longest, scored))
        return RISQ_OK;
    period covered;
    char length[DURATION_TEXT_SIZE];
    TRY(period_of(context, source->rows, features_time(features, table), &covered));
    if (covered.first >= scored->first)
        warn_of(
            context, RISQ_TOPIC_COLD_START,
            "windows reach back %s into the source \"%.200s\", which has no row before the first "
            "event to be scored. Give it its earlier rows too.",
            describe_reach(longest, length), source->name);
    return RISQ_OK;
}

static void warn_of_cold_start(risq_context *context, double longest, const char *reason)
{
    char length[DURATION_TEXT_SIZE];
    warn_of(
        context, RISQ_TOPIC_COLD_START,
        "windows reach back %s and %s, so the first events are scored as if nothing came before "
        "them. Pass the events just before these as history.",
        describe_reach(longest, length), reason);
}

void review_history_keys(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_frame *history)
{
    for (int64_t i = 0; i < features->input_count; i++) {
        const risq_input *input = &features->inputs[i];
        const risq_column *later = frame_find(events, input->name);
        const risq_column *earlier = frame_find(history, input->name);
        if (!(input->uses & RISQ_USE_KEY) || !later || !earlier)
            continue;
        int64_t size;
        const char *text = find_other_spelling(later, earlier, &size);
        bool is_later = later->view.type == RISQ_TEXT;
        if (text)
            warn(context,
                 "column \"%.200s\" holds integers in the %s, and in the %s text such as "
                 "\"%.*s\", which matches no integer. Check that both spell their keys alike.",
                 input->name, is_later ? "history" : "events", is_later ? "events" : "history",
                 (int)MIN(size, 60), text);
    }
}

risq_status review_history(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_frame *history,
                           const risq_source *sources)
{
    double longest = longest_window(features, EVENTS_TABLE);
    period scored, earlier;
    TRY(period_of(context, events, features->time, &scored));
    for (int32_t i = 0; i < features->source_count; i++)
        TRY(review_start(context, features, i + 1, &sources[i], &scored));
    bool needs_history = is_long(longest, &scored);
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
