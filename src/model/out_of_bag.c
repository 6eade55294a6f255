/* A random forest's predictions for the rows that it was fitted on. */
#include "forest/out_of_bag.h"
#include "model/forests.h"

/* Leaves `choices` NULL for a regressor. */
static risq_status predict_out_of_bag(risq_context *context, const risq_model *model,
                                      const risq_examples *examples, double *score,
                                      const risq_frame **predictions, const risq_column **choices)
{
    training_set set;
    lesson taught;
    TRY(model_read_examples(context, model, examples, &set));
    TRY(read_lesson(context, model->options, set.labels, set.weights, &taught));
    int64_t rows = set.features->rows;
    void *matrix;
    risq_column *column = NULL;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, rows, MAX(taught.classes, 1), predictions, &matrix));
    if (taught.classes)
        TRY(column_allocate(context, RISQ_INT64, rows, &column));
    out_of_bag result = {.predictions = matrix, .choices = column ? column->values->memory : NULL};
    TRY(judge_out_of_bag(context, model->fitted, &taught, set.features, &result));
    *score = result.score;
    *choices = column;
    return RISQ_OK;
}

static risq_status hand_out_of_bag(risq_context *context, const risq_model *model,
                                   const risq_examples *examples, double *score,
                                   risq_frame **predictions, risq_column **choices)
{
    TRY(require_kind(context, model, &forest_kind));
    REQUIRE(context, score);
    REQUIRE(context, predictions);
    REQUIRE(context, choices);
    if (!((const risq_forest_options *)model->options)->bootstrap)
        return FAIL(context, RISQ_INVALID,
                    "without bootstrap, no row is out of bag. Fit the forest with it.");
    risq_examples given;
    TRY(read_examples(context, examples, &given));
    const risq_frame *features = given.features;
    const risq_frame *frame;
    const risq_column *column;
    TRY(choose_device(context, features->device, model_predict_seconds(model, features->rows)));
    TRY(predict_out_of_bag(context, model, &given, score, &frame, &column));
    TRY(frame_move(context, frame, features->device, &frame));
    if (column)
        TRY(column_move(context, column, features->device, &column));
    TRY(hand_over(context, frame, predictions));
    /* Nothing can fail now, so the caller gets both or neither. */
    if (column)
        retain(column);
    *choices = (risq_column *)column;
    return RISQ_OK;
}

risq_status risq_forest_out_of_bag(risq_context *context, const risq_model *model,
                                   const risq_examples *examples, double *score,
                                   risq_frame **predictions, risq_column **choices)
{
    return PUBLIC_CALL(context,
                       hand_out_of_bag(context, model, examples, score, predictions, choices));
}
