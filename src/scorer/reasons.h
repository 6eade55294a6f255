/* Why a row scored as high as it did. */
#ifndef SCORER_REASONS_H
#define SCORER_REASONS_H

#include "scorer/piecewise.h"

/* For each of `count` rows of `features`, as predict_row takes them, the `most` features that raise
 * its prediction most, and their contributions; the earlier feature wins a tie. Both results are
 * [count][most], filled out with -1 and 0. The values are in units of the margin, so for a model
 * whose prediction falls with it they are negative. The current device is the host. */
risq_status model_reasons(risq_context *context, const risq_model *model, const double *features,
                          int64_t count, int64_t most, int32_t *places, double *contributions);

/* The step that gives the columns of risq_scorer_reasons. */
risq_status explaining(risq_context *context, const risq_model *model, int64_t most,
                       scoring_step *step);

#endif
