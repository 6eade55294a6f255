#include "ensemble/evaluate.h"

#include "column/sparse.h"
#include "ensemble/drivers.h"

static int64_t rounds_of(const risq_request *request)
{
    return request->end_round - request->first_round;
}

int64_t ensemble_result_width(const ensemble *model, const risq_request *request, int64_t features)
{
    return request->output == RISQ_OUTPUT_LEAVES
               ? rounds_of(request) * trees_per_round(model)
               : output_width((risq_output)request->output, model->shape.outputs, features);
}

double ensemble_seconds(const ensemble *model, int64_t rows)
{
    return (double)rows * model->sealed->steps * STEP_SECONDS;
}

static risq_status place_rule(risq_context *context, const ensemble *model,
                              const risq_request *request, margin_rule *rule)
{
    int32_t outputs = model->shape.outputs;
    *rule = (margin_rule){.divisor = model->shape.is_averaged ? rounds_of(request) : 1};
    if (request->base_margin)
        return upload_views(context, request->base_margin, NULL, outputs, &rule->base_margin);
    rule->intercepts = model->intercepts;
    return PLACE(context, rule->intercepts, outputs);
}

typedef struct whole_call {
    const ensemble *model;
    const risq_request *request;
    int64_t rows;
    char *result;
} whole_call;

/* A block_visitor. A dense frame is its own only block. */
static risq_status evaluate_block(risq_context *context, void *state, const risq_frame *block,
                                  int64_t first)
{
    const whole_call *whole = state;
    const ensemble *model = whole->model;
    const sealed_trees *sealed = model->sealed;
    risq_request request = *whole->request;
    int64_t item_size = request.output == RISQ_OUTPUT_LEAVES ? sizeof(int32_t) : sizeof(double);
    int64_t row_size = ensemble_result_width(model, &request, block->width) * item_size;
    evaluation call = {.model = model,
                       .wanted = (risq_output)request.output,
                       .first_tree = request.first_round * trees_per_round(model),
                       .end_tree = request.end_round * trees_per_round(model),
                       .width = block->width,
                       .rows_before = first,
                       .all_rows = whole->rows,
                       .rows = {.features = sealed->features, .end = block->rows},
                       .result = whole->result + first * row_size};
    scope_mark mark = scope_open(context);
    if (request.base_margin)
        TRY(frame_slice(context, request.base_margin, first, block->rows, &request.base_margin));
    TRY(upload_views(context, block, sealed->columns, sealed->features, &call.rows.views));
    TRY(place_rule(context, model, &request, &call.rule));
    TRY(call.wanted == RISQ_OUTPUT_CONTRIBUTIONS ? explain_rows(context, &call)
                                                 : predict_rows(context, &call));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status ensemble_evaluate(risq_context *context, const ensemble *model,
                              const risq_frame *features, const risq_request *request, void *result)
{
    if ((request->output == RISQ_OUTPUT_PROBABILITIES || request->output == RISQ_OUTPUT_CLASS) &&
        !link_classes(model->shape.link, model->shape.outputs))
        return FAIL(context, RISQ_INVALID,
                    "this model is no classifier, so it has no classes or probabilities. Ask for "
                    "its predictions.");
    if (features->rows == 0)
        return RISQ_OK;
    whole_call whole = {model, request, features->rows, result};
    if (!features->sparse)
        return evaluate_block(context, &whole, features, 0);
    return visit_dense_blocks(context, features, model->sealed->columns, model->sealed->features,
                              evaluate_block, &whole);
}
