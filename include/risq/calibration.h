/* Making a classifier's probabilities agree with how often things happen. */
#ifndef RISQ_CALIBRATION_H
#define RISQ_CALIBRATION_H

#include "risq/model.h"

RISQ_BEGIN

/* These numbers are stored in files. */
typedef enum risq_calibration {
    RISQ_UNCALIBRATED,
    /* 1 / (1 + exp(a x + b)), fitted to smoothed labels (Platt, 1999) by Newton's method.
     * Cost: O(rows) a step. */
    RISQ_SIGMOID,
    /* The nearest non-decreasing function in least squares, by pooling adjacent violators. It is
     * linear between its knots, and flat beyond them. Cost: one radix sort, and O(rows). */
    RISQ_ISOTONIC
} risq_calibration;

/* The x that is mapped. */
typedef enum risq_calibration_scale {
    RISQ_SCALE_AUTO, /* a forest's probabilities, and any other model's log odds */
    RISQ_SCALE_PROBABILITY,
    RISQ_SCALE_LOG_ODDS /* of the probability held 2^-53 away from both ends */
} risq_calibration_scale;

/* Gives a model that shares what `model` has learned, and whose predictions, probabilities and
 * classes pass through a map that is fitted to `held_out`: rows that it was not trained on. Margins
 * and contributions do not. With three or more classes, each has a map, and a row's results are
 * scaled to sum to 1. An earlier calibration is replaced.
 *
 * The map is saved with the model, and has the same bits on any device and in any order of the
 * rows. It holds for the whole model only: using some rounds, or adding more, is refused. */
RISQ_API risq_status risq_model_calibrate(risq_context *context, const risq_model *model,
                                          risq_calibration method, risq_calibration_scale scale,
                                          const risq_examples *held_out, risq_model **calibrated);

/* The same where the examples' features are uncalibrated predictions, a column an output, such as
 * those of models that were fitted to the other folds. */
RISQ_API risq_status risq_model_calibrate_predictions(
    risq_context *context, const risq_model *model, risq_calibration method,
    risq_calibration_scale scale, const risq_examples *predicted, risq_model **calibrated);

/* One model whose probabilities are the mean of those of `count` calibrated ones, which have the
 * same classes. Of two or more, it has no margins, contributions, trees, coefficients, points or
 * importances. */
RISQ_API risq_status risq_model_average(risq_context *context, const risq_model *const *models,
                                        int64_t count, risq_model **averaged);

/* How it was calibrated. The scale is RISQ_SCALE_AUTO only if it was not. */
RISQ_API risq_calibration risq_model_calibration(const risq_model *model);
RISQ_API risq_calibration_scale risq_model_calibration_scale(const risq_model *model);

/* The models that were averaged; 1 for any other model. */
RISQ_API int64_t risq_model_members(const risq_model *model);

/* One of those, without its calibration. */
RISQ_API risq_status risq_model_uncalibrated(risq_context *context, const risq_model *model,
                                             int64_t member, risq_model **uncalibrated);

/* What isotonic regression predicts beyond its first and last knots. */
typedef enum risq_out_of_bounds {
    RISQ_OUT_OF_BOUNDS_NAN,
    RISQ_OUT_OF_BOUNDS_CLIP,
    RISQ_OUT_OF_BOUNDS_RAISE
} risq_out_of_bounds;

/* The model kind "isotonic": the method of RISQ_ISOTONIC, for one finite feature and any labels. */
typedef struct risq_isotonic_options {
    size_t size;
    double y_min; /* predictions are held between these two; no limits */
    double y_max;
    int64_t increasing;    /* 0 for decreasing; 1 */
    int64_t out_of_bounds; /* a risq_out_of_bounds; NaN */
} risq_isotonic_options;

RISQ_API void risq_isotonic_defaults(risq_isotonic_options *options, size_t size);

/* Borrowed: the ascending knots, and the predictions at them. NULL for any other kind of model. */
RISQ_API const double *risq_isotonic_knots(const risq_model *model, const double **values,
                                           int64_t *count);

RISQ_END

#endif
