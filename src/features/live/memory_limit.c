#include "features/live/memory_limit.h"

/* A thorough sweep looks at no more than this many keys for each row that has left the log. */
enum { SWEPT_KEYS_A_ROW = 64 };

int64_t engine_bytes(const live_engine *engine)
{
    return engine->log.memory.bytes + engine->index.memory.bytes +
           text_pool_bytes(engine->design.fields.texts);
}

risq_status fail_at_limit(risq_context *context, const live_engine *engine)
{
    const double mebibyte = 1 << 20;
    return FAIL(context, RISQ_OUT_OF_MEMORY,
                "the live state has reached its memory_limit of %.1f MiB, with %lld keys and %lld "
                "events held. Raise the limit, send fewer events at once, or %s.",
                (double)engine->memory_limit / mebibyte, (long long)index_keys(&engine->index),
                (long long)(engine->log.end - engine->log.first),
                engine->index.plan.is_unbounded
                    ? "give windows a duration: over=all and numbers of rows keep every key"
                    : "shorten the windows or the lateness");
}

/* Else a burst that reached the limit would stop time, and nothing would ever leave. */
static bool makes_own_room(const live_engine *engine, const arrivals *batch)
{
    const event_log *log = &engine->log;
    if (engine->index.plan.is_unbounded || !are_events(batch) ||
        log->end - log->first < batch->count)
        return false;
    timing after = timing_after(engine->times, arrival(batch, batch->count - 1)[TIME_FIELD]);
    return log_record(log, log->first + batch->count - 1)[TIME_FIELD] <
           horizon_of(after.floor, engine->index.plan.memory);
}

/* The usual sweep moves only with events, so it would never reach the idle keys that keep them out.
 */
risq_status check_room(risq_context *context, live_engine *engine, const arrivals *batch)
{
    int64_t room = engine->memory_limit -
                   batch->count * engine->design.fields.logged * (int64_t)sizeof(int64_t);
    if (engine_bytes(engine) <= room || makes_own_room(engine, batch))
        return RISQ_OK;
    if (engine->log.first - engine->swept_from > index_keys(&engine->index) / SWEPT_KEYS_A_ROW) {
        TRY(index_sweep(context, &engine->index, true));
        engine->swept_from = engine->log.first;
    }
    return engine_bytes(engine) <= room ? RISQ_OK : fail_at_limit(context, engine);
}
