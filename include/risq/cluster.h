/* Clusters: the kinds "kmeans" and "dbscan" of risq_model_fit, and silhouettes. The options have
 * the names, meanings and defaults of scikit-learn's. Features must be finite numbers. Every result
 * has the same bits on every device. */
#ifndef RISQ_CLUSTER_H
#define RISQ_CLUSTER_H

#include "risq/neighbors.h"

RISQ_BEGIN

typedef enum risq_kmeans_start {
    RISQ_START_GREEDY, /* "k-means++", with 2 + log(n_clusters) candidates for each centre */
    RISQ_START_RANDOM, /* "random": rows, drawn by their weights */
    RISQ_START_GIVEN   /* "given": what risq_kmeans_fit_from records */
} risq_kmeans_start;

/* Lloyd's rounds, from Arthur and Vassilvitskii's start (SODA 2007). An empty cluster takes the row
 * that is furthest from its centre. Cost of a round: O(rows * features * n_clusters).
 *
 * Its matrices are "centres", of the features' type; "labels", an int32 for each training row;
 * "inertia" and "rounds". RISQ_OUTPUT_CLASS is a row's nearest centre, the lowest of a tie, and
 * RISQ_OUTPUT_PREDICTION is its distance to each.
 *
 * With workers (risq_context_options), a fit is collective, and each gets the bytes that one
 * process gets from all the rows. So each has every row's label, and the rows may number 2^31 - 1
 * in all. */
typedef struct risq_kmeans_options {
    size_t size;
    int64_t n_clusters; /* 8 */
    int64_t init;       /* a risq_kmeans_start; k-means++ */
    int64_t n_init;   /* starts, of which the least inertia wins; 0, which is 10 if random, or 1 */
    int64_t max_iter; /* 300 */
    /* It ends when the centres' squared moves add up to this share of the mean variance; 10^-4. */
    double tol;
    int64_t random_state; /* 0 */
} risq_kmeans_options;

RISQ_API void risq_kmeans_defaults(risq_kmeans_options *options, size_t size);

/* As risq_model_fit, from `centres` in place of `init`. They have the features in their order. */
RISQ_API risq_status risq_kmeans_fit_from(risq_context *context, const risq_kmeans_options *options,
                                          const risq_examples *examples, const risq_frame *centres,
                                          risq_model **model);

/* The weighted sum of the examples' squared distances to their nearest centres. */
RISQ_API risq_status risq_kmeans_inertia(risq_context *context, const risq_model *model,
                                         const risq_examples *examples, double *inertia);

/* Ester, Kriegel, Sander and Xu, KDD 1996. A row is a core if the rows within eps, itself among
 * them, weigh min_samples. Clusters are numbered by their first cores, a row at the edge of several
 * joins the lowest, and noise is -1. Cost: O(rows^2 * features) time at worst, and always
 * O(rows * features) memory.
 *
 * Its matrices are "labels" and "core_rows", of int32, and "cores". It makes no predictions. */
typedef struct risq_dbscan_options {
    size_t size;
    double eps;          /* 0.5 */
    int64_t min_samples; /* 5 */
    int64_t metric;      /* a risq_distance; Euclidean */
} risq_dbscan_options;

RISQ_API void risq_dbscan_defaults(risq_dbscan_options *options, size_t size);

typedef struct risq_silhouette_options {
    size_t size;
    int64_t metric;       /* a risq_distance; Euclidean */
    int64_t sample_size;  /* of the rows, which then stand for all; 0 for no sample */
    int64_t random_state; /* 0 */
} risq_silhouette_options;

RISQ_API void risq_silhouette_defaults(risq_silhouette_options *options, size_t size);

/* Rousseeuw's silhouettes (J. Comp. Appl. Math. 20, 1987), and their mean. `labels` are whole
 * numbers or texts, each a cluster: -1 too. `values` may be NULL; it is where the features are, and
 * NaN outside the sample. Cost: O(rows^2 * features) time and O(rows * features) memory. */
RISQ_API risq_status risq_silhouette(risq_context *context, const risq_frame *features,
                                     const risq_column *labels,
                                     const risq_silhouette_options *options, double *mean,
                                     risq_column **values);

RISQ_END

#endif
