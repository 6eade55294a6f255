#include "scorer/pieces.h"

#include "features/passes/collector.h"
#include "primitives/bisect.h"

risq_status model_sweep_create(risq_context *context, const recipe *plan, const risq_frame *log,
                               const risq_frame *kept, const risq_source *sources,
                               int64_t source_count, sweep_reserve reserve, model_sweep *created)
{
    *created = (model_sweep){.plan = plan, .kept = kept, .first = log->rows - kept->rows};
    /* A kept column as it came, with its nulls, and perhaps again as numbers. */
    reserve.per_row += kept->width * (2 * (int64_t)sizeof(double) + 1);
    return sweep_create(context, plan->features, log, sources, source_count, reserve,
                        &created->computed);
}

typedef struct model_visit {
    const model_sweep *pieces;
    sweep_visitor *visitor;
    void *state;
} model_visit;

static risq_status join_and_visit(risq_context *context, const swept_piece *piece, void *state)
{
    const model_visit *visit = state;
    const model_sweep *pieces = visit->pieces;
    int64_t history = first_at_least(piece->host_rows, sizeof *piece->host_rows, 0, piece->count,
                                     (uint64_t)pieces->first);
    swept_piece own = {.rows = piece->rows + history,
                       .host_rows = piece->host_rows + history,
                       .count = piece->count - history};
    if (own.count == 0)
        return RISQ_OK;
    const risq_frame *kept;
    TRY(fetch_rows(context, pieces->kept, own.host_rows, own.count, pieces->first, &kept));
    TRY(join_features(context, pieces->plan, piece->features, history, kept, &own.features));
    return visit->visitor(context, &own, visit->state);
}

risq_status sweep_model_features(risq_context *context, const model_sweep *pieces,
                                 sweep_visitor *visitor, void *state)
{
    return sweep_features(context, pieces->computed, join_and_visit,
                          &(model_visit){pieces, visitor, state});
}

/* Categories as floats, a margin and a prediction. */
int64_t scoring_row_bytes(int64_t width)
{
    return width * (int64_t)sizeof(float) + 2 * (int64_t)sizeof(double);
}

typedef struct scoring_visit {
    const risq_model *model;
    collector *scores;
} scoring_visit;

static risq_status score_piece(risq_context *context, const swept_piece *piece, void *state)
{
    const scoring_visit *visit = state;
    const risq_frame *scores;
    TRY(model_evaluate(context, visit->model, piece->features, NULL, &scores));
    return collect(context, visit->scores, scores, piece->host_rows);
}

risq_status score_sweep(risq_context *context, const model_sweep *pieces, const risq_model *model,
                        const risq_column **scores)
{
    scoring_visit visit = {.model = model};
    const risq_frame *whole;
    TRY(collector_create(context, pieces->first, pieces->kept->rows, &visit.scores));
    TRY(sweep_model_features(context, pieces, score_piece, &visit));
    TRY(collector_finish(context, visit.scores, &whole));
    *scores = whole->columns[0];
    return RISQ_OK;
}
