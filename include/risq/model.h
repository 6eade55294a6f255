/* Fitted models of any kind: fit, predict, save and load. A kind's header gives its options, its
 * method and its cost:
 *
 *     "boost"                           boost.h
 *     "forest", "isolation"             forest.h
 *     "linear", "logistic"              linear.h
 *     "scorecard"                       scorecard.h
 *     "isotonic"                        calibration.h
 *     "neighbors"                       neighbors.h
 *     "kmeans", "dbscan"                cluster.h
 *     "pca", "truncated_svd", "umap"    embed.h
 */
#ifndef RISQ_MODEL_H
#define RISQ_MODEL_H

#include "risq/frame.h"
#include "risq/options.h"
#include "risq/saved.h"

RISQ_BEGIN

typedef struct risq_model risq_model;

/* Features already cut into bins on a device, to spare many fits that work. */
typedef struct risq_bins risq_bins;

/* What a model learns from. The columns may be on any device. */
typedef struct risq_examples {
    size_t size;
    /* Numbers, of which null and NaN are missing, and text, which is categories. */
    const risq_frame *features;
    /* Finite numbers; for a classifier, classes numbered from 0. NULL if the kind needs none. */
    const risq_column *labels;
    const risq_column *weights;    /* NULL: all 1. Rows of weight 0 are as if absent. */
    const risq_frame *base_margin; /* NULL, or a column an output, in place of the intercept */
    const risq_bins *bins;         /* NULL, or those of these same features */
    const risq_column *classes;    /* NULL, or what the labels stand for, for the model to keep */
} risq_examples;

/* Numbers the distinct labels, which are whole numbers, times or texts, in ascending order.
 * `classes` is on the host, and `numbers`, an int32 a row, is where the labels are. A fraction is
 * an error that names the row. Null and NaN get null, which a fit allows only in a row of weight 0.
 */
RISQ_API risq_status risq_classes_find(risq_context *context, const risq_column *labels,
                                       risq_column **classes, risq_column **numbers);

/* The same against known classes, as for an evaluation set. Any other label is an error. */
RISQ_API risq_status risq_classes_match(risq_context *context, const risq_column *labels,
                                        const risq_column *classes, risq_column **numbers);

/* Bins on the context's device, which keep `features` alive. `weights` may be NULL. A fit with them
 * gives the model that it gives without them, if its rows of weight 0 are the same. A fit on
 * another device bins the rows again there, by the same cuts.
 *
 * Method: cuts are quantiles of a sample of 2^17 rows, closer together toward both tails.
 * Cost: O(cells * log max_bin). */
RISQ_API risq_status risq_bins_create(risq_context *context, const risq_frame *features,
                                      const risq_column *weights, int64_t max_bin,
                                      risq_bins **bins);
RISQ_API void risq_bins_free(risq_bins *bins);

/* The options of a kind of model, such as "boost". NULL if there is no such kind. */
RISQ_API const risq_option_table *risq_model_options(const char *kind);

/* `options` is the kind's options struct (risq_boost_options for "boost"), or NULL for its
 * defaults.
 *
 * With the context's workers, the examples are this worker's, dense and without bins, and the model
 * is that of them all. Boosting, random forests, linear models, k-means, PCA and truncated SVD work
 * so, and other kinds refuse. Workers must all be on the host, or all on cards. */
RISQ_API risq_status risq_model_fit(risq_context *context, const char *kind, const void *options,
                                    const risq_examples *examples, risq_model **model);

/* For a model of one output: a float64 a row, on the device that `features` are on. It is a
 * probability from a classifier and a value from a regressor. Columns are matched by name, and
 * other columns are passed over. Categories are matched by value, and unseen ones are missing. */
RISQ_API risq_status risq_model_predict(risq_context *context, const risq_model *model,
                                        const risq_frame *features, risq_column **predictions);

typedef enum risq_output {
    RISQ_OUTPUT_PREDICTION,    /* a column an output: a probability, a value or an anomaly score */
    RISQ_OUTPUT_MARGIN,        /* the same before the link function */
    RISQ_OUTPUT_PROBABILITIES, /* a column a class, so two from a binary classifier */
    RISQ_OUTPUT_CLASS,         /* int64: the number of the likeliest class, the lowest of a tie */
    RISQ_OUTPUT_LEAVES,        /* int32, a column a tree: the leaf's number in its tree */
    RISQ_OUTPUT_CONTRIBUTIONS  /* SHAP values: for each output, a column a feature, then the bias */
} risq_output;

/* Zeros, but for the size, are the defaults. */
typedef struct risq_request {
    size_t size;
    int64_t output; /* a risq_output */
    int64_t first_round;
    int64_t end_round; /* 0 for all */
    const risq_frame *base_margin;
} risq_request;

/* As risq_model_predict, for any model and any output; `request` may be NULL. The result is float64
 * unless said here or by the kind, in the columns x0, x1 ... of one row-major matrix, which DLPack
 * exports with no copy.
 *
 * Cost for trees: a row takes the depth of its leaves; and for contributions, which are exact
 * path-dependent SHAP values, all the nodes, once for every eight features on the longest path. */
RISQ_API risq_status risq_model_evaluate(risq_context *context, const risq_model *model,
                                         const risq_frame *features, const risq_request *request,
                                         risq_frame **result);

/* A named matrix of a model of neighbours, clusters or an embedding, as the columns x0, x1 ... It
 * shares the model's memory, which is on the host or on the device of the fit. Each kind lists its
 * own. */
RISQ_API risq_status risq_model_matrix(risq_context *context, const risq_model *model,
                                       const char *name, risq_frame **matrix);

RISQ_API void risq_model_free(risq_model *model);

/* These three are borrowed from the model. The settings are the options struct of its kind. */
RISQ_API const char *risq_model_kind(const risq_model *model);
RISQ_API const void *risq_model_settings(const risq_model *model);
RISQ_API const char *const *risq_model_features(const risq_model *model, int64_t *count);

/* Borrowed: a feature's categories, in the model's order. NULL for a number. */
RISQ_API const char *const *risq_model_categories(const risq_model *model, int64_t feature,
                                                  int64_t *count);

/* Borrowed, and on the host. NULL if the examples had none. A classifier has one for each class
 * that it can predict: a fit, or a file, with more or fewer is refused. */
RISQ_API const risq_column *risq_model_classes(const risq_model *model);

/* The margins that a row gets; and the rounds of boosting, or a forest's trees. */
RISQ_API int64_t risq_model_outputs(const risq_model *model);
RISQ_API int64_t risq_model_rounds(const risq_model *model);

/* Borrowed: named texts that are saved with the model, and otherwise unused. */
RISQ_API const risq_named_text *risq_model_notes(const risq_model *model, int64_t *count);

/* A model never changes. This gives one that shares its trees and has these notes instead. */
RISQ_API risq_status risq_model_with_notes(risq_context *context, const risq_model *model,
                                           const risq_named_text *notes, int64_t count,
                                           risq_model **noted);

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
