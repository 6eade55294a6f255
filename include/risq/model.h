/* Fitted models of any kind: fit, predict, save and load. */
#ifndef RISQ_MODEL_H
#define RISQ_MODEL_H

#include "risq/frame.h"
#include "risq/options.h"
#include "risq/saved.h"

RISQ_BEGIN

typedef struct risq_model risq_model;

/* What a model learns from. The columns may be on any device. */
typedef struct risq_examples {
    size_t size;
    const risq_frame *features; /* numbers; null and NaN are missing */
    const risq_column *labels;  /* finite numbers; 0 or 1 for a classifier */
    const risq_column *weights; /* NULL: all 1. Rows of weight 0 are as if absent. */
} risq_examples;

/* The options of a kind of model, such as "boost". NULL if there is no such kind. */
RISQ_API const risq_option_table *risq_model_options(const char *kind);

/* `options` is the kind's options struct (risq_boost_options for "boost"), or NULL for its
 * defaults. */
RISQ_API risq_status risq_model_fit(risq_context *context, const char *kind, const void *options,
                                    const risq_examples *examples, risq_model **model);

/* One float64 a row, on the device that `features` are on: a probability from a classifier, a
 * value from a regressor. Columns are matched by name, and other columns are passed over. */
RISQ_API risq_status risq_model_predict(risq_context *context, const risq_model *model,
                                        const risq_frame *features, risq_column **predictions);

RISQ_API void risq_model_free(risq_model *model);

/* These three are borrowed from the model. The settings are the options struct of its kind. */
RISQ_API const char *risq_model_kind(const risq_model *model);
RISQ_API const void *risq_model_settings(const risq_model *model);
RISQ_API const char *const *risq_model_features(const risq_model *model, int64_t *count);

RISQ_API risq_status risq_model_save(risq_context *context, const risq_model *model,
                                     const char *path);
RISQ_API risq_status risq_model_load(risq_context *context, const char *path, risq_model **model);

/* The same bytes as in a file. */
RISQ_API risq_status risq_model_to_bytes(risq_context *context, const risq_model *model,
                                         risq_bytes **bytes);
RISQ_API risq_status risq_model_from_bytes(risq_context *context, const void *data, int64_t size,
                                           risq_model **model);

RISQ_END

#endif
