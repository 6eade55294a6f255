/* What a kind of model supplies. model.c does the rest for all of them: it checks the options and
 * the examples, keeps the features' names and matches columns by them, moves data to the chosen
 * device and back, and saves the names and options beside the kind's own fields.
 *
 * `fitted` is a counted object of the kind's own that holds only host memory and never changes.
 * `options` is the kind's struct, full-sized and in range. */
#ifndef MODEL_KIND_H
#define MODEL_KIND_H

#include "column/frame.h"
#include "core/options.h"
#include "risq/model.h"

typedef struct model_kind {
    const char *name;
    int32_t version; /* of its saved fields; later ones are refused before `get` */
    const risq_option_table *options;
    risq_type feature_type; /* the float type that it reads values as */

    /* Whether labels are 0 or 1 and predictions are probabilities. */
    bool (*is_classifier)(const void *options);

    /* Rough costs on one core, which guide "auto". */
    double (*fit_seconds)(const void *options, int64_t rows, int64_t width);
    double (*predict_seconds)(const void *options, int64_t rows);

    /* The examples are on the current device, of one length and of number types, with at least one
     * feature and one row of positive weight. Weights are finite and not negative. Where the weight
     * is positive, the label is finite, and 0 or 1 for a classifier; elsewhere it may be null. */
    risq_status (*fit)(risq_context *context, const void *options, const risq_examples *examples,
                       const void **fitted);

    /* `features` has the columns of `fit`, in that order, and at least one row. It is on the
     * current device, as is `predictions`, which has an item a row. */
    risq_status (*predict)(risq_context *context, const void *fitted, const risq_frame *features,
                           double *predictions);

    risq_status (*put)(risq_context *context, const void *fitted, archive *fields);

    /* Refuses with RISQ_DAMAGED whatever `predict` could not safely run on `width` features. To
     * keep arrays that it borrows from `fields`, it adopts `fields`. */
    risq_status (*get)(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted);
} model_kind;

extern const model_kind boost_kind;

#endif
