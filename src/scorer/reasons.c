/* Reasons, for tables and for live events alike: the model's contributions for a piece of the rows
 * at a time, of which only each row's greatest are kept. */
#include "scorer/reasons.h"

#include <stdio.h>

#include "frame/call.h"
#include "scorer/ops.h"
#include "scorer/predict.h"

/* The contributions of a piece take at most 128 MiB. */
enum { PIECE_CELLS = 1 << 24, NAME_SIZE = 40 };

enum {
    CONTRIBUTION_BYTES = 4 + 8 + 8, /* a feature's value, credit and contribution */
    REASON_BYTES = 4 + 4 + 1 + 8    /* its place, name, validity and contribution */
};

/* `numbers` are as model_evaluate_numbers takes them. `all` says where the results go. */
static risq_status rank_rows(risq_context *context, const risq_model *model,
                             const risq_frame *numbers, rank_reasons_args all)
{
    int64_t piece_rows = MIN(numbers->rows, PIECE_CELLS / (model->width + 1));
    double *values;
    TRY(SCRATCH(context, values, piece_rows * (model->width + 1)));
    all.values = values;
    all.width = model->width;
    const fitted_methods *methods = model->kind->methods;
    all.sign = methods->falls_with_margin && methods->falls_with_margin(model->fitted) ? -1 : 1;
    for (int64_t first = 0; first < numbers->rows; first += piece_rows) {
        scope_mark mark = scope_open(context);
        const risq_frame *piece = numbers;
        rank_reasons_args args = all;
        args.count = MIN(piece_rows, numbers->rows - first);
        args.places += first * args.row_step;
        args.contributions += first * args.row_step;
        if (args.count < numbers->rows) {
            TRY(report_progress(context, "reasons", first, numbers->rows));
            TRY(frame_slice(context, numbers, first, args.count, &piece));
        }
        TRY(model_evaluate_numbers(context, model, piece, RISQ_OUTPUT_CONTRIBUTIONS, values));
        TRY(RUN_WITH(context, scorer, rank_reasons, &args));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status check_most(risq_context *context, int64_t most)
{
    if (most < 0)
        return FAIL(context, RISQ_INVALID, "the number of reasons must be 0 or more, not %lld",
                    (long long)most);
    return RISQ_OK;
}

risq_status model_reasons(risq_context *context, const risq_model *model, const double *features,
                          int64_t count, int64_t most, int32_t *places, double *contributions)
{
    TRY(check_rows(context, count));
    TRY(check_most(context, most));
    if (count == 0 || most == 0)
        return RISQ_OK;
    REQUIRE(context, features);
    REQUIRE(context, places);
    REQUIRE(context, contributions);
    const risq_frame *rows;
    void *matrix;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, count, model->width, &rows, &matrix));
    memcpy(matrix, features, (size_t)(count * model->width) * sizeof *features);
    return rank_rows(context, model, rows,
                     (rank_reasons_args){.most = most,
                                         .row_step = most,
                                         .rank_step = 1,
                                         .places = places,
                                         .contributions = contributions});
}

/* A row a feature, on the current device. */
static risq_status feature_names(risq_context *context, const risq_model *model,
                                 const risq_column **names)
{
    risq_device device = context->device;
    risq_column *made;
    TRY(use_device(context, RISQ_HOST));
    TRY(column_of_texts(context, model->names, model->width, &made));
    TRY(use_device(context, device));
    return column_move(context, made, device, names);
}

/* `places` and `values` are [rank][row]. */
static risq_status add_rank(risq_context *context, const risq_column *names, const int32_t *places,
                            buffer *values, int64_t rank, risq_frame *result)
{
    int64_t rows = result->rows;
    const risq_column *reason;
    risq_column *contribution;
    char name[NAME_SIZE];
    TRY(column_take_or_null(context, names, places + rank * rows, rows, &reason));
    TRY(column_in_matrix(context, values, rank * rows, 1, RISQ_FLOAT64, rows, &contribution));
    snprintf(name, sizeof name, "reason_%lld", (long long)rank + 1);
    TRY(frame_add(context, result, name, reason));
    snprintf(name, sizeof name, "contribution_%lld", (long long)rank + 1);
    return frame_add(context, result, name, contribution);
}

static risq_status add_reasons(risq_context *context, const risq_model *model,
                               const risq_frame *numbers, int64_t most, risq_frame *result)
{
    const risq_column *names;
    int32_t *places;
    buffer *values;
    TRY(feature_names(context, model, &names));
    TRY(SCRATCH(context, places, most * result->rows));
    TRY(buffer_create(context, most * result->rows * (int64_t)sizeof(double), &values));
    TRY(rank_rows(context, model, numbers,
                  (rank_reasons_args){.most = most,
                                      .row_step = 1,
                                      .rank_step = result->rows,
                                      .absent = the_nan(),
                                      .places = places,
                                      .contributions = values->memory}));
    for (int64_t rank = 0; rank < most; rank++)
        TRY(add_rank(context, names, places, values, rank, result));
    return RISQ_OK;
}

static risq_status explain_rows(risq_context *context, const scoring_step *step,
                                const risq_frame *features, const risq_frame **result)
{
    const risq_model *model = step->model;
    const risq_frame *numbers;
    risq_frame *made;
    risq_column *scores;
    TRY(model_read_features(context, model, features, &numbers));
    TRY(frame_create(context, numbers->rows, context->device, &made));
    TRY(column_allocate(context, RISQ_FLOAT64, numbers->rows, &scores));
    TRY(IN_STAGE(context, "scoring",
                 model_evaluate_numbers(context, model, numbers, RISQ_OUTPUT_PREDICTION,
                                        scores->values->memory)));
    TRY(frame_add(context, made, "score", scores));
    *result = made;
    if (step->reasons == 0)
        return RISQ_OK;
    return IN_STAGE(context, "explaining",
                    add_reasons(context, model, numbers, step->reasons, made));
}

risq_status explaining(risq_context *context, const risq_model *model, int64_t most,
                       scoring_step *step)
{
    TRY(check_most(context, most));
    *step = predicting(model);
    step->run = explain_rows;
    step->reasons = MIN(most, model->width);
    if (most > 0)
        step->row_bytes += (model->width + 1) * CONTRIBUTION_BYTES + step->reasons * REASON_BYTES;
    return RISQ_OK;
}

static risq_status reasons(risq_context *context, const risq_scorer *scorer, scoring_input input,
                           int64_t most, risq_frame **result)
{
    const risq_frame *made;
    scoring_step step;
    TRY(require_fitted(context, scorer));
    TRY(explaining(context, scorer->model, most, &step));
    TRY(score_input(context, scorer, &input, &step, &made));
    return finish_frame_call(context, made, input.events->device, result);
}

risq_status risq_scorer_reasons(risq_context *context, const risq_scorer *scorer,
                                const risq_frame *events, const risq_frame *history,
                                const risq_source *sources, int64_t source_count, int64_t most,
                                risq_frame **result)
{
    scoring_input input = {events, history, sources, .source_count = source_count};
    return PUBLIC_CALL(context, reasons(context, scorer, input, most, result));
}
