#include "features/sources.h"

#include "core/names.h"
#include "expr/calendar.h"
#include "frame/call.h"

risq_status locate_source(risq_context *context, risq_status status, const char *name)
{
    return locate(context, status, "source \"%.200s\"", name);
}

risq_status find_source_table(risq_context *context, const risq_features *features,
                              const char *name, int32_t *table)
{
    REQUIRE(context, name);
    suggestion search = {.wrong = name};
    for (*table = 1; *table <= features->source_count; ++*table) {
        if (strcmp(features->sources[*table - 1].name, name) == 0)
            return RISQ_OK;
        suggestion_offer(&search, features->sources[*table - 1].name);
    }
    if (search.nearest)
        return fail_unknown_name(context, "feature reads a source", &search);
    return FAIL(context, RISQ_INVALID,
                "no feature reads the source \"%.200s\". Name it in a window with from=, or leave "
                "it out.",
                name);
}

static risq_status set_time(risq_context *context, risq_features *features, risq_named_text time)
{
    int32_t table;
    TRY(find_source_table(context, features, time.name, &table));
    risq_source_inputs *source = &features->sources[table - 1];
    if (source->time != features->time)
        return FAIL(context, RISQ_INVALID, "the source \"%.200s\" is given two time columns",
                    time.name);
    REQUIRE(context, time.text);
    return owned_text(context, features, time.text, &source->time);
}

risq_status describe_sources(risq_context *context, risq_features *features,
                             const risq_named_text *times, int64_t count)
{
    features->source_count = features->graph->sources->count;
    TRY(OWNED_ARRAY(context, features, features->sources, features->source_count));
    for (int32_t i = 0; i < features->source_count; i++)
        features->sources[i] = (risq_source_inputs){
            .name = graph_source_name(features->graph, i + 1), .time = features->time};
    TRY(check_list(context, "source_times", times, count));
    for (int64_t i = 0; i < count; i++)
        TRY(set_time(context, features, times[i]));
    return RISQ_OK;
}

risq_status place_tables(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_source *sources, int64_t count,
                         const risq_frame ***tables)
{
    TRY(HOST_SCRATCH(context, *tables, features->source_count + 1));
    (*tables)[EVENTS_TABLE] = events;
    TRY(check_list(context, "sources", sources, count));
    for (int64_t i = 0; i < count; i++) {
        int32_t table;
        TRY(find_source_table(context, features, sources[i].name, &table));
        REQUIRE(context, sources[i].rows);
        if ((*tables)[table])
            return FAIL(context, RISQ_INVALID, "the source \"%.200s\" is given twice",
                        sources[i].name);
        (*tables)[table] = sources[i].rows;
    }
    return RISQ_OK;
}

risq_status arrange_tables(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_source *sources, int64_t count,
                           const risq_frame ***tables)
{
    TRY(place_tables(context, features, events, sources, count, tables));
    for (int64_t i = 0; i < features->source_count; i++)
        if (!(*tables)[i + 1])
            return FAIL(
                context, RISQ_INVALID,
                "the features read from=%.200s, and that source was not given among the sources",
                features->sources[i].name);
    return RISQ_OK;
}

static risq_status find_time(risq_context *context, const risq_features *features,
                             const risq_frame *rows, int32_t table, const risq_column **time)
{
    return locate(context, frame_require(context, rows, features_time(features, table), time), "%s",
                  table == EVENTS_TABLE ? "time" : "its time, which source_times can name");
}

static risq_status make_timeline(risq_context *context, const risq_features *features,
                                 binding *bound, int32_t table, timeline *line)
{
    const risq_column *time;
    TRY(find_time(context, features, bound->tables[table], table, &time));
    TRY(bound_column(context, bound, time, &time));
    return timeline_create(context, features_time(features, table), time, line);
}

risq_status make_timelines(risq_context *context, const risq_features *features, binding *bound,
                           timeline **lines)
{
    TRY(HOST_SCRATCH(context, *lines, features->source_count + 1));
    TRY(make_timeline(context, features, bound, EVENTS_TABLE, *lines));
    for (int32_t table = 1; table <= features->source_count; table++)
        TRY(locate_source(context, make_timeline(context, features, bound, table, *lines + table),
                          features->sources[table - 1].name));
    return RISQ_OK;
}

/* The least delay with which the events read a table, or -1 if they do not themselves. */
static duration least_delay(const graph *parsed, int32_t table)
{
    duration least = -1;
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        if (each->operation != DO_WINDOW || each->table != EVENTS_TABLE)
            continue;
        window_shape shape = graph_shape(parsed, each);
        duration delay = graph_extent(parsed, shape.extent).delay;
        if (shape.source == table && (least < 0 || delay < least))
            least = delay;
    }
    return least;
}

/* Rounded down to the largest unit of which it has at least two. */
static duration rough_length(duration length)
{
    const int64_t seconds[] = {DAY_SECONDS, 3600, 60, 1};
    for (int i = 0; i < COUNT_OF(seconds); i++) {
        duration unit = (duration)seconds[i] * NANOSECONDS;
        if (length >= 2 * unit)
            return length / unit * unit;
    }
    return length;
}

static void review_source(risq_context *context, const char *name, const timeline *events,
                          const timeline *source, duration delay)
{
    if (source->time->rows == 0) {
        warn(context, "the source \"%.200s\" has no rows, so every window over it is empty", name);
        return;
    }
    if (!events->time->zone != !source->time->zone)
        warn(context,
             "only one of the events and the source \"%.200s\" has times with a zone, so the "
             "other's are taken to be in UTC",
             name);
    duration past = timeline_last(events) - timeline_last(source);
    char length[DURATION_TEXT_SIZE];
    if (past > delay)
        warn(context,
             "the events run %s past the end of the source \"%.200s\". If it was cut off there, "
             "the later events' windows over it lack rows.",
             format_duration(rough_length(past), length), name);
}

void review_sources(risq_context *context, const risq_features *features, const timeline *lines)
{
    for (int32_t table = 1; table <= features->source_count; table++) {
        duration delay = least_delay(features->graph, table);
        if (delay >= 0 && lines[EVENTS_TABLE].time->rows > 0)
            review_source(context, features->sources[table - 1].name, &lines[EVENTS_TABLE],
                          &lines[table], delay);
    }
}
