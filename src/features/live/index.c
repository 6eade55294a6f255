#include "features/live/index.h"

#include "features/live/repair.h"

/* Each row brings at most one key, so at this pace few that are idle wait for the sweep. */
enum { SWEPT_PLACES = 8, PROGRESS_ROWS = 1 << 16 };

risq_status index_start(risq_context *context, const live_design *design, const event_log *log,
                        live_index *index)
{
    *index = (live_index){.log = log, .floor = INT64_MIN};
    TRY(evaluator_create(context, design, &index->plan, &index->row));
    TRY(HOST_SCRATCH(context, index->ledgers, index->plan.ledger_count));
    for (int32_t s = 0; s < index->plan.ledger_count; s++) {
        track_kind kind = {&index->plan.ledgers[s], &index->memory, design->fields.texts};
        TRY(ledger_start(context, kind, &index->ledgers[s]));
    }
    return RISQ_OK;
}

void index_free(live_index *index)
{
    for (int32_t s = 0; index->ledgers && s < index->plan.ledger_count; s++)
        if (index->ledgers[s].kind.ledger)
            ledger_free(&index->ledgers[s]);
}

int64_t index_keys(const live_index *index)
{
    int64_t keys = 0;
    for (int32_t s = 0; s < index->plan.ledger_count; s++)
        keys += index->ledgers[s].tracks.count;
    return keys;
}

static risq_status check_ledger(risq_context *context, const live_index *index,
                                const ledger_state *state)
{
    int32_t window = ledger_find_too_large(state);
    if (window == NO_OPERAND)
        return RISQ_OK;
    const graph *parsed = index->plan.graph;
    return point_at(context,
                    FAIL(context, RISQ_INVALID,
                         "the value is too large to sum exactly: the limit is 2^63, about 9.2e18"),
                    parsed, &parsed->nodes[window]);
}

risq_status index_check(risq_context *context, live_index *index, const int64_t *record)
{
    evaluator_load(&index->row, record, index->log->fields->logged);
    index_evaluate(index, (stamp){0, 0}, 0);
    for (int32_t s = 0; s < index->plan.ledger_count && index->plan.ledgers[s].stage == 0; s++)
        TRY(check_ledger(context, index, &index->ledgers[s]));
    return RISQ_OK;
}

typedef enum asking {
    ASK_READ,    /* only for the windows that later stages read */
    ASK_SLIDING, /* the others' spans follow too, so that no later answer has far to slide them */
    ASK_ALL
} asking;

static void evaluate(live_index *index, stamp at, int32_t last_stage, asking wanted)
{
    const live_plan *plan = &index->plan;
    int32_t s = 0;
    for (int32_t stage = 0; stage <= last_stage; stage++) {
        evaluator_run(&index->row, stage);
        for (; s < plan->ledger_count && plan->ledgers[s].stage == stage; s++) {
            ledger_state *state = &index->ledgers[s];
            ledger_read(state, index->row.values);
            if (wanted == ASK_READ && stage == last_stage)
                continue;
            if (wanted == ASK_ALL || plan->ledgers[s].is_read)
                ledger_ask(state, at, index->row.values);
            else if (wanted == ASK_SLIDING && at.time >= state->horizon)
                ledger_ask(state, at, NULL);
        }
    }
}

void index_evaluate(live_index *index, stamp at, int32_t stage)
{
    evaluate(index, at, stage, ASK_READ);
}

risq_status index_peek(risq_context *context, live_index *index, const int64_t *record,
                       int32_t width, bool wants_features)
{
    const live_plan *plan = &index->plan;
    stamp at = {plan->stage_count ? record[TIME_FIELD] : 0, index->end};
    evaluator_load(&index->row, record, width);
    evaluate(index, at, plan->stage_count - !wants_features,
             wants_features ? ASK_ALL : ASK_SLIDING);
    for (int32_t s = 0; s < plan->ledger_count; s++)
        TRY(check_ledger(context, index, &index->ledgers[s]));
    return RISQ_OK;
}

risq_status index_take(risq_context *context, live_index *index)
{
    stamp at = {index->row.record[TIME_FIELD], index->end++};
    index->unswept++;
    index->is_spoiled = true;
    for (int32_t s = 0; s < index->plan.ledger_count; s++)
        TRY(ledger_insert(context, &index->ledgers[s], at));
    if (index->plan.stage_count > 1)
        TRY(repair_after_insert(context, index, at));
    index->is_spoiled = false;
    return RISQ_OK;
}

risq_status index_catch_up(risq_context *context, live_index *index, int64_t most_bytes)
{
    const event_log *log = index->log;
    index_mend(index);
    int64_t first = index->end = MAX(index->end, log->first);
    /* Sliding each key once, at the end, adds only what is then in its windows. */
    bool slides_last = log->end - first > index_keys(index);
    while (index->end < log->end && index->memory.bytes <= most_bytes) {
        if ((index->end - first) % PROGRESS_ROWS == PROGRESS_ROWS - 1)
            TRY(report_progress(context, "history", index->end - first, log->end - first));
        const int64_t *record = log_record(log, index->end);
        evaluator_load(&index->row, record, log->fields->logged);
        evaluate(index, (stamp){record[TIME_FIELD], index->end}, index->plan.stage_count - 1,
                 slides_last ? ASK_READ : ASK_SLIDING);
        TRY(index_take(context, index));
    }
    for (int32_t s = 0; s < index->plan.ledger_count && slides_last; s++)
        ledger_slide_to_ends(&index->ledgers[s]);
    return RISQ_OK;
}

void index_advance(live_index *index, int64_t floor)
{
    index->floor = floor;
    for (int32_t s = 0; s < index->plan.ledger_count; s++)
        index->ledgers[s].horizon = horizon_of(floor, index->plan.ledgers[s].memory);
}

risq_status index_sweep(risq_context *context, live_index *index, bool is_thorough)
{
    int64_t places = is_thorough ? INT64_MAX : SWEPT_PLACES * index->unswept;
    for (int32_t s = 0; s < index->plan.ledger_count; s++) {
        ledger_state *state = &index->ledgers[s];
        TRY(ledger_sweep(context, state, state->horizon > INT64_MIN ? places : 0));
    }
    index->unswept = 0;
    return RISQ_OK;
}

void index_mend(live_index *index)
{
    if (!index->is_spoiled)
        return;
    for (int32_t s = 0; s < index->plan.ledger_count; s++)
        ledger_rewind(&index->ledgers[s]);
    index->end = index->log->first;
    index->is_spoiled = false;
}
