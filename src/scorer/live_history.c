/* The calls that add to the history and score nothing: of the events, and of sources. */
#include "features/sources.h"
#include "scorer/live.h"

risq_status live_warm(risq_context *context, risq_live *live, const risq_frame *events,
                      const risq_source *sources, int64_t source_count)
{
    live_engine *engine = live->engine;
    const risq_frame **tables;
    arrivals **histories;
    TRY(place_tables(context, live->features, events, sources, source_count, &tables));
    TRY(HOST_SCRATCH(context, histories, engine->design.table_count));
    for (int32_t table = 0; table < engine->design.table_count; table++) {
        if (!tables[table])
            continue;
        risq_status status =
            engine_read_history(context, engine, table, tables[table], &histories[table]);
        TRY(table == EVENTS_TABLE
                ? locate(context, status, "history")
                : locate_source(context, status, live->features->sources[table - 1].name));
    }
    return locate(context, engine_warm(context, engine, histories), "history");
}

static risq_status join(risq_context *context, live_engine *engine, const arrivals *batch)
{
    return engine_conclude(engine, batch, engine_offer(context, engine, batch, NULL));
}

static risq_status observe(risq_context *context, risq_live *live, int32_t table,
                           const risq_event *events, int64_t count)
{
    REQUIRE(context, live);
    const field_list *fields = &live->engine->design.tables[table];
    arrivals *batch;
    TRY(arrivals_for_events(context, fields, count, fields->logged, &batch));
    TRY(read_events(context, events, batch));
    return join(context, live->engine, batch);
}

static risq_status observe_frame(risq_context *context, risq_live *live, int32_t table,
                                 const risq_frame *events)
{
    REQUIRE(context, live);
    REQUIRE(context, events);
    const field_list *fields = &live->engine->design.tables[table];
    arrivals *batch;
    TRY(read_table(context, fields, events, fields->logged, false, &batch));
    return join(context, live->engine, batch);
}

risq_status risq_live_observe(risq_context *context, risq_live *live, const risq_event *events,
                              int64_t count)
{
    return PUBLIC_CALL(context, observe(context, live, EVENTS_TABLE, events, count));
}

risq_status risq_live_observe_frame(risq_context *context, risq_live *live,
                                    const risq_frame *events)
{
    return PUBLIC_CALL(context, observe_frame(context, live, EVENTS_TABLE, events));
}

static risq_status observe_source(risq_context *context, risq_live *live, const char *source,
                                  const risq_event *rows, int64_t count)
{
    int32_t table;
    REQUIRE(context, live);
    REQUIRE(context, source);
    TRY(find_source_table(context, live->features, source, &table));
    return locate_source(context, observe(context, live, table, rows, count), source);
}

risq_status risq_live_observe_source(risq_context *context, risq_live *live, const char *source,
                                     const risq_event *rows, int64_t count)
{
    return PUBLIC_CALL(context, observe_source(context, live, source, rows, count));
}

static risq_status observe_source_frame(risq_context *context, risq_live *live, const char *source,
                                        const risq_frame *rows)
{
    int32_t table;
    REQUIRE(context, live);
    REQUIRE(context, source);
    TRY(find_source_table(context, live->features, source, &table));
    REQUIRE(context, rows);
    return locate_source(context, observe_frame(context, live, table, rows), source);
}

risq_status risq_live_observe_source_frame(risq_context *context, risq_live *live,
                                           const char *source, const risq_frame *rows)
{
    return PUBLIC_CALL(context, observe_source_frame(context, live, source, rows));
}
