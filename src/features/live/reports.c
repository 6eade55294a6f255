/* Outcomes that are reported after their events. */
#include "features/live/engine.h"
#include "features/live/repair.h"

/* -1 if no window can see the event any more. */
static int64_t reported_row(const live_engine *engine, const arrivals *reports, int64_t report)
{
    int64_t row = log_find_id(&engine->log, arrival(reports, report)[engine->design.fields.id]);
    int64_t horizon = horizon_of(engine->times.floor, engine->index.plan.memory);
    return row >= 0 && log_record(&engine->log, row)[TIME_FIELD] >= horizon ? row : -1;
}

/* Counts in `done` the reports that are in the log. */
static risq_status apply_reports(risq_context *context, live_engine *engine,
                                 const arrivals *reports, const int64_t *rows, int64_t *done)
{
    while (*done < reports->count) {
        int64_t report = (*done)++, row = rows[report];
        if (row < 0)
            continue;
        log_exchange(&engine->log, row, reports, report);
        TRY(locate_arrival(context,
                           index_check(context, &engine->index, log_record(&engine->log, row)),
                           reports, report));
    }
    return repair_after_reports(context, &engine->index, rows, reports->count);
}

risq_status engine_report(risq_context *context, live_engine *engine, const arrivals *reports,
                          bool *were_held)
{
    int64_t *rows, done = 0;
    index_mend(&engine->index);
    TRY(log_index_ids(context, &engine->log));
    TRY(HOST_SCRATCH(context, rows, reports->count));
    for (int64_t i = 0; i < reports->count; i++)
        rows[i] = engine->design.fields.id == NO_FIELD ? -1 : reported_row(engine, reports, i);
    risq_status status = apply_reports(context, engine, reports, rows, &done);
    while (status != RISQ_OK && done-- > 0)
        if (rows[done] >= 0)
            log_exchange(&engine->log, rows[done], reports, done);
    for (int64_t i = 0; i < reports->count && were_held && status == RISQ_OK; i++)
        were_held[i] = rows[i] >= 0;
    return status;
}
