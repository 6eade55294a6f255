/* Calibrated models from inside. risq/calibration.h gives the rules. */
#ifndef MODEL_CALIBRATION_H
#define MODEL_CALIBRATION_H

#include "metrics/map_math.h"
#include "model/model.h"
#include "risq/calibration.h"

struct calibration {
    object base;
    bool is_log_odds;
    score_map *maps; /* one an output */
    /* The calibrated models that this one is averaged with, none of which is an average. */
    const risq_model **others;
    int64_t other_count;
};

/* On the current device, with RISQ_SCALE_AUTO, for a model of one output. `weights` may be NULL. */
risq_status model_calibrate(risq_context *context, const risq_model *model, risq_calibration method,
                            const risq_column *predictions, const risq_column *labels,
                            const risq_column *weights, const risq_model **calibrated);

/* A kind's predict_row, and then the model's calibration if it has one. */
double model_predict_row(const risq_model *model, const double *features);

/* A kind's `evaluate` in the same way. `features` are as that wants them. `unread` are the same
 * before schema_read, and only an average of models needs them. */
risq_status evaluate_with_calibration(risq_context *context, const risq_model *model,
                                      const risq_frame *features, const risq_frame *unread,
                                      const risq_request *request, void *result);

/* `action` is like "be sliced". */
risq_status require_uncalibrated(risq_context *context, const risq_model *model,
                                 const char *action);

/* Refuses an average of models. `lacked` is like "trees". */
risq_status require_one_member(risq_context *context, const risq_model *model, const char *lacked);

/* The steps of making one, for a model that is not shared yet. The maps are left to be filled. */
risq_status require_classifier(risq_context *context, const risq_model *model);
risq_status attach_calibration(risq_context *context, risq_model *model, calibration **created);

/* Refuses a model that cannot be averaged with `first`; and adds one that can. */
risq_status check_averageable(risq_context *context, const risq_model *first,
                              const risq_model *member);
risq_status add_to_average(risq_context *context, calibration *averaged, const risq_model *member);

/* A field of a model's archive, which only a calibrated model has. */
risq_status calibration_put(risq_context *context, const risq_model *model, archive *stored);
risq_status calibration_get(risq_context *context, const archive *stored, risq_model *model);

#endif
