/* What a kind of model supplies. The rest of this folder does for all of them what they share: it
 * checks the options and the examples, keeps the features' names and categories and matches columns
 * by them, moves data to the chosen device and back, and saves all that beside the kind's fields.
 *
 * `fitted` is a counted object of the kind's own that never changes. It holds only host memory,
 * unless it is a matrix_fit. `options` is the kind's struct, full-sized and in range. */
#ifndef MODEL_KIND_H
#define MODEL_KIND_H

#include "bins/training_set.h"
#include "core/options.h"

/* How a fitted model is used and saved. Kinds that fit the same thing share these. */
typedef struct fitted_methods {
    double (*predict_seconds)(const void *fitted, int64_t rows); /* roughly, on one core */
    /* Each of these two may be NULL, for one. */
    int64_t (*outputs)(const void *fitted);
    int64_t (*rounds)(const void *fitted);

    /* `request` is full-sized and in range, with its end_round resolved. NULL: the outputs. */
    int64_t (*result_width)(const void *fitted, const risq_request *request, int64_t features);

    /* Whether predictions and margins are float32 for features that all are, and not float64. */
    bool keeps_float32;

    /* May be NULL. Refuses features, as `evaluate` takes them, that a batch must not hold. Live
     * scoring does without it. */
    risq_status (*check_features)(risq_context *context, const void *fitted,
                                  const risq_frame *features);

    /* `features` are as in a training_set, in the order of `fit`. They, the request's base margin
     * and `result`, which is [rows][result_width], are on the current device. */
    risq_status (*evaluate)(risq_context *context, const void *fitted, const risq_frame *features,
                            const risq_request *request, void *result);

    /* The prediction of a model of one output, for one row on the host, with the bits that
     * `evaluate` gives. NaN is missing, and a category is its number. It does not allocate.
     * NULL for a kind that a scorer cannot hold. */
    double (*predict_row)(const void *fitted, const double *features);

    /* Whether a greater margin makes a lesser prediction. NULL: never. */
    bool (*falls_with_margin)(const void *fitted);

    /* For a model of one output: whether it can predict only the first class. NULL: never. */
    bool (*has_one_class)(const void *fitted);

    /* For a model that is being loaded: whether it was fitted to so many categories of each
     * feature. NULL if any counts are safe with it. */
    bool (*suits_categories)(const void *fitted, const int32_t *category_counts);

    risq_status (*put)(risq_context *context, const void *fitted, archive *fields);
} fitted_methods;

typedef struct model_kind {
    const char *name;
    int32_t version; /* of its saved fields; later ones are refused before `get` */
    const risq_option_table *options;
    risq_type feature_type; /* the float type that it reads values as */
    bool takes_base_margin;
    bool spreads;      /* its fit works with workers */
    bool reads_values; /* and not bins: given those, it gets the features they were made from */

    label_rule (*labels)(const void *options);

    /* For a kind that needs nothing of the features but their bins, lean ones too; else NULL. */
    int64_t (*max_bin)(const void *options);

    /* A rough cost on one core, which guides "auto". */
    double (*fit_seconds)(const void *options, int64_t rows, int64_t width);

    risq_status (*fit)(risq_context *context, const void *options, const training_set *set,
                       const void **fitted);

    /* Refuses with RISQ_DAMAGED whatever `evaluate` could not safely run on `width` features. To
     * keep arrays that it borrows from `fields`, it adopts `fields`. */
    risq_status (*get)(risq_context *context, const archive *fields, const void *options,
                       int64_t width, const void **fitted);

    const fitted_methods *methods;
} model_kind;

/* The `labels` of kinds whose options make no difference to them. */
label_rule needs_no_labels(const void *options);
label_rule needs_finite_labels(const void *options);

/* For the kinds whose `fitted` is an ensemble. */
extern const fitted_methods tree_methods;

/* For those whose `fitted` is a linear_model. */
extern const fitted_methods linear_methods;

extern const model_kind linear_kind, logistic_kind;
extern const model_kind boost_kind, forest_kind, isolation_kind;
extern const model_kind pca_kind, truncated_svd_kind, umap_kind;
extern const model_kind neighbors_kind, kmeans_kind, dbscan_kind;
extern const model_kind isotonic_kind, scorecard_kind;

#endif
