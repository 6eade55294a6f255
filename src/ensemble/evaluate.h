/* What a sealed ensemble says of some rows. */
#ifndef ENSEMBLE_EVALUATE_H
#define ENSEMBLE_EVALUATE_H

#include "ensemble/ensemble.h"
#include "risq/model.h"

/* A rough time to predict them on one core. */
double ensemble_seconds(const ensemble *model, int64_t rows);

/* The prediction of a model of one output for one row, on the calling thread. */
double ensemble_predict_row(const ensemble *model, const double *features);

/* Below, `request` is full-sized, with end_round resolved and checked. */

/* Columns of the result, for a frame of `features` columns. */
int64_t ensemble_result_width(const ensemble *model, const risq_request *request, int64_t features);

/* `features`, which are numbers, the base margin and `result` are on the current device.
 * `result` is row-major, of the type that risq_output states. Refuses probabilities and classes
 * from a model that is no classifier. A long call reports progress.
 *
 * A row costs the depth of its leaves; its contributions cost the trees' nodes, once for every
 * eight features on their longest path. */
risq_status ensemble_evaluate(risq_context *context, const ensemble *model,
                              const risq_frame *features, const risq_request *request,
                              void *result);

#endif
