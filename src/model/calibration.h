/* Calibrated models from inside. risq/calibration.h gives the rules. */
#ifndef MODEL_CALIBRATION_H
#define MODEL_CALIBRATION_H

#include "model/model.h"
#include "risq/calibration.h"

/* On the current device, with RISQ_SCALE_AUTO. `weights` may be NULL. */
risq_status model_calibrate(risq_context *context, const risq_model *model, risq_calibration method,
                            const risq_frame *features, const risq_column *labels,
                            const risq_column *weights, const risq_model **calibrated);

/* A kind's predict_row, and then the model's calibration if it has one. */
double model_predict_row(const risq_model *model, const double *features);

#endif
