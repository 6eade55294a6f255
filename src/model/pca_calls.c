/* The calls on principal components and truncated SVDs that other models do not have. */
#include "frame/call.h"
#include "model/model.h"
#include "model/pca_kind.h"
#include "risq/embed.h"

static risq_status require_components(risq_context *context, const model_kind *kind)
{
    if (kind == &pca_kind || kind == &truncated_svd_kind)
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "the model must be of kind \"pca\" or \"truncated_svd\", not \"%s\"", kind->name);
}

typedef struct transforming {
    const model_kind *kind;
    const risq_examples *examples;
    const risq_frame *coordinates; /* where the examples' features are */
} transforming;

static risq_status fit_and_project(risq_context *context, const void *options,
                                   const training_set *set, void *state, const void **fitted)
{
    transforming *t = state;
    operand table;
    dense_matrix result;
    TRY(fit_components(context, t->kind, options, set, &table, fitted));
    const projection axes = projection_of(*fitted);
    TRY(matrix_allocate(context, table.table.is_double ? RISQ_FLOAT64 : RISQ_FLOAT32,
                        table.table.rows, axes.count, &result));
    TRY(project_rows(context, &axes, table, reals_of(&result)));
    TRY(frame_over_matrix(context, &result, &t->coordinates));
    return frame_move(context, t->coordinates, t->examples->features->device, &t->coordinates);
}

static risq_status fit_transform(risq_context *context, const char *kind, const void *options,
                                 const risq_examples *examples, risq_model **model,
                                 risq_frame **coordinates)
{
    REQUIRE(context, kind);
    REQUIRE(context, coordinates);
    transforming t = {.examples = examples};
    TRY(find_model_kind(context, kind, &t.kind));
    TRY(require_components(context, t.kind));
    TRY(fit_and_hand_over(context, t.kind, options, examples, fit_and_project, &t, model));
    return hand_over(context, t.coordinates, coordinates);
}

risq_status risq_pca_fit_transform(risq_context *context, const char *kind, const void *options,
                                   const risq_examples *examples, risq_model **model,
                                   risq_frame **coordinates)
{
    return PUBLIC_CALL(context,
                       fit_transform(context, kind, options, examples, model, coordinates));
}

static risq_status invert(risq_context *context, const risq_model *model,
                          const risq_frame *coordinates, risq_frame **features)
{
    REQUIRE(context, model);
    REQUIRE(context, coordinates);
    TRY(require_components(context, model->kind));
    const projection axes = projection_of(model->fitted);
    if (coordinates->width != axes.count)
        return FAIL(context, RISQ_INVALID,
                    "the coordinates have %lld columns, and the model has %d components",
                    (long long)coordinates->width, axes.count);
    const risq_frame *moved, *result;
    dense_matrix given, rows;
    TRY(choose_device(context, coordinates->device,
                      model_predict_seconds(model, coordinates->rows)));
    TRY(frame_move(context, coordinates, context->device, &moved));
    TRY(matrix_of_frame(context, moved, &given));
    TRY(matrix_allocate(context, given.type, given.rows, axes.width, &rows));
    TRY(restore_rows(context, &axes, reals_of(&given), reals_of(&rows)));
    TRY(frame_over_matrix(context, &rows, &result));
    return finish_frame_call(context, result, coordinates->device, features);
}

risq_status risq_pca_invert(risq_context *context, const risq_model *model,
                            const risq_frame *coordinates, risq_frame **features)
{
    return PUBLIC_CALL(context, invert(context, model, coordinates, features));
}

static risq_status covariance(risq_context *context, const risq_model *model, bool inverts,
                              risq_frame **matrix)
{
    TRY(require_kind(context, model, &pca_kind));
    const projection axes = projection_of(model->fitted);
    const risq_frame *result;
    void *cells;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, axes.width, axes.width, &result, &cells));
    TRY(find_covariance(context, &axes, inverts, cells));
    return hand_over(context, result, matrix);
}

risq_status risq_pca_covariance(risq_context *context, const risq_model *model, bool inverts,
                                risq_frame **matrix)
{
    return PUBLIC_CALL(context, covariance(context, model, inverts, matrix));
}

static risq_status score(risq_context *context, const risq_model *model, const risq_frame *features,
                         double *mean, risq_column **scores)
{
    TRY(require_kind(context, model, &pca_kind));
    REQUIRE(context, features);
    REQUIRE(context, mean);
    TRY(require_dense(context, features));
    const projection axes = projection_of(model->fitted);
    const risq_frame *read;
    const risq_column *moved;
    risq_column *made;
    operand table;
    TRY(choose_device(context, features->device,
                      10 * model_predict_seconds(model, features->rows)));
    TRY(model_read_features(context, model, features, &read));
    TRY(operand_read(context, read, &table));
    TRY(column_allocate(context, RISQ_FLOAT64, read->rows, &made));
    TRY(score_rows(context, &axes, table, made->values->memory, mean));
    TRY(column_move(context, made, features->device, &moved));
    return hand_over(context, moved, scores);
}

risq_status risq_pca_score(risq_context *context, const risq_model *model,
                           const risq_frame *features, double *mean, risq_column **scores)
{
    return PUBLIC_CALL(context, score(context, model, features, mean, scores));
}
