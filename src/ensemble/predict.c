/* Predictions, margins, classes and leaves, a piece of the rows at a time. */
#include "ensemble/drivers.h"

/* A card takes a step this many times sooner than seconds_per_op allows for. */
enum { CARD_SPEEDUP = 4 };
enum { MOST_MARGINS = 1 << 24 }; /* kept at once on the way to classes */

typedef struct predictor {
    bool walks_heaps;
    heap_trees heaps;
    linked_trees linked;
    result_writer writer;
    bool keeps_margins_apart; /* from the result */
    int64_t piece_rows;
} predictor;

static bool can_walk_heaps(const risq_context *context, const evaluation *call)
{
    const sealed_trees *sealed = call->model->sealed;
    return sealed->heaps.words && call->wanted != RISQ_OUTPUT_LEAVES &&
           (context->device == RISQ_HOST ||
            card_can_walk_heaps(context->on.shared_memory, sealed->features));
}

static int64_t choose_piece_rows(const risq_context *context, const evaluation *call,
                                 bool keeps_margins_apart)
{
    const ensemble *model = call->model;
    double steps = model->sealed->steps + (double)model->tree_count * model->shape.leaf_size;
    double rows = seconds_per_op(context) / ((steps + 1) * STEP_SECONDS);
    if (context->device != RISQ_HOST)
        rows *= CARD_SPEEDUP;
    int64_t most = keeps_margins_apart ? MOST_MARGINS / model->shape.outputs : INT32_MAX;
    return MIN((int64_t)MIN(rows, (double)most) + 1, call->rows.end);
}

static risq_status prepare(risq_context *context, const evaluation *call, predictor *p)
{
    ensemble_shape shape = call->model->shape;
    p->walks_heaps = can_walk_heaps(context, call);
    p->writer =
        (result_writer){call->rule, call->wanted, shape.link, shape.outputs, call->result, NULL, 0};
    p->keeps_margins_apart = call->wanted == RISQ_OUTPUT_CLASS && shape.outputs > 1;
    p->piece_rows = choose_piece_rows(context, call, p->keeps_margins_apart);
    if (p->keeps_margins_apart)
        TRY(SCRATCH(context, p->writer.margins, p->piece_rows * shape.outputs));
    else
        p->writer.margins = call->result;
    if (p->walks_heaps)
        return place_heaps(context, call->model->sealed, call->first_tree, call->end_tree,
                           &p->heaps);
    TRY(place_linked_trees(context, call->model, &p->linked));
    p->linked.roots += call->first_tree;
    return RISQ_OK;
}

static risq_status predict_piece(risq_context *context, const evaluation *call, const predictor *p,
                                 walked_rows rows)
{
    int32_t trees = (int32_t)(call->end_tree - call->first_tree);
    result_writer writer = p->writer;
    writer.first_row = p->keeps_margins_apart ? rows.first : 0;
    if (p->walks_heaps)
        return RUN(context, ensemble, walk_heaps, p->heaps, trees / writer.outputs, rows, writer);
    return RUN(context, ensemble, walk_trees, p->linked, trees, rows, writer);
}

risq_status predict_rows(risq_context *context, const evaluation *call)
{
    predictor p = {0};
    TRY(prepare(context, call, &p));
    walked_rows rows = call->rows;
    for (; rows.first < call->rows.end; rows.first = rows.end) {
        rows.end = MIN(rows.first + p.piece_rows, call->rows.end);
        TRY(predict_piece(context, call, &p, rows));
        if (p.piece_rows < call->all_rows) {
            TRY(wait_for_device(context));
            TRY(report_progress(context, "predicting", call->rows_before + rows.end,
                                call->all_rows));
        }
    }
    return RISQ_OK;
}
