#include "scorer/model_sweep.h"

#include "features/passes/deal.h"

risq_status model_sweep_create(risq_context *context, const recipe *plan,
                               const risq_features *features, const risq_frame *log,
                               const risq_frame *kept, const risq_source *sources,
                               int64_t source_count, sweep_reserve reserve, model_sweep *created)
{
    *created = (model_sweep){.plan = plan, .kept = kept, .first = log->rows - kept->rows};
    /* A kept column as it came, with its nulls, and perhaps again as numbers. */
    reserve.per_row += kept->width * (2 * (int64_t)sizeof(double) + 1);
    return sweep_create(context, features, log, sources, source_count, reserve, &created->computed);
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
    int64_t history = count_rows_before((row_list){piece->host_rows, piece->count}, pieces->first);
    swept_piece own = {.host_rows = piece->host_rows + history, .count = piece->count - history};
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
