/* New coordinates for rows: the kinds "pca", "truncated_svd" and "umap" of risq_model_fit. They
 * take no labels and no weights, and every value must be finite. Their predictions are the
 * coordinates: float32 for dense features that all are, and otherwise float64. */
#ifndef RISQ_EMBED_H
#define RISQ_EMBED_H

#include "risq/model.h"
#include "risq/neighbors.h"

RISQ_BEGIN

/* The exact solvers take a table whose shorter side is at most this. */
enum { RISQ_MOST_EXACT_SIDE = 16384 };

typedef enum risq_svd_solver {
    /* "auto": randomized for a count of components under 80% of a shorter side of over 1,000, and
     * otherwise full. */
    RISQ_SVD_AUTO,
    /* "full": eigenvectors of the products of the shorter side. If a singular value that matters is
     * under 10^-3 of the largest, a second pass in that basis gives it the accuracy of an SVD.
     * O(rows * columns * side + side^3). */
    RISQ_SVD_FULL,
    /* "covariance_eigh": never that second pass. */
    RISQ_SVD_COVARIANCE_EIGH,
    /* "arpack": the same as full. */
    RISQ_SVD_ARPACK,
    /* "randomized": subspace iteration (Halko, Martinsson and Tropp, SIAM Review 53, 2011).
     * O(stored cells * (components + n_oversamples) * iterations). */
    RISQ_SVD_RANDOMIZED
} risq_svd_solver;

/* The options, signs and matrices are scikit-learn's. All arithmetic is in float64, and a sparse
 * frame stays sparse. A fit has the same bits run after run on one device; a fitted model's
 * results, on every device.
 *
 * With workers (risq_context_options), a fit to a dense frame is collective. All end with one
 * model, which differs from that of one process only by the rounding of the sums over rows. The
 * exact solvers then take at most RISQ_MOST_EXACT_SIDE columns, however few the rows.
 *
 * risq_model_matrix gives "components", [component][feature], and these of one row: "mean",
 * "explained_variance", "explained_variance_ratio", "singular_values", "noise_variance" and
 * "n_samples". */
typedef struct risq_pca_options {
    size_t size;
    /* A count, such as "20"; the share of the variance to exceed, such as "0.95"; "mle" for Minka's
     * choice (NIPS 2000); or NULL for all. */
    const char *n_components;
    int64_t whiten;         /* 1: each coordinate has a variance of 1; 0 */
    int64_t svd_solver;     /* a risq_svd_solver; auto */
    int64_t iterated_power; /* -1: 7 for under a tenth of the shorter side, or else 4; -1 */
    int64_t n_oversamples;  /* 10 */
    int64_t random_state;   /* 0 */
} risq_pca_options;

RISQ_API void risq_pca_defaults(risq_pca_options *options, size_t size);

/* The same of columns that are not centred. It has no "mean", "noise_variance" or "n_samples". */
typedef struct risq_truncated_svd_options {
    size_t size;
    int64_t n_components;  /* 2 */
    int64_t algorithm;     /* a risq_svd_solver; randomized */
    int64_t n_iter;        /* 5 */
    int64_t n_oversamples; /* 10 */
    int64_t random_state;  /* 0 */
} risq_truncated_svd_options;

RISQ_API void risq_truncated_svd_defaults(risq_truncated_svd_options *options, size_t size);

/* For either kind: risq_model_fit and risq_model_evaluate, moving and checking the features once.
 */
RISQ_API risq_status risq_pca_fit_transform(risq_context *context, const char *kind,
                                            const void *options, const risq_examples *examples,
                                            risq_model **model, risq_frame **coordinates);

/* For either kind: the rows that have these coordinates, as x0, x1 ... Columns go by place. */
RISQ_API risq_status risq_pca_invert(risq_context *context, const risq_model *model,
                                     const risq_frame *coordinates, risq_frame **features);

/* Probabilistic PCA (Tipping and Bishop, J. R. Stat. Soc. B 61, 1999): a normal distribution with
 * the components' variances along them, and the noise variance across. The first gives its
 * covariance or the inverse of that, on the host. The second gives the logarithm of its density at
 * each dense row, where the rows are, and their mean. */
RISQ_API risq_status risq_pca_covariance(risq_context *context, const risq_model *model,
                                         bool inverts, risq_frame **matrix);
RISQ_API risq_status risq_pca_score(risq_context *context, const risq_model *model,
                                    const risq_frame *features, double *mean, risq_column **scores);

enum { RISQ_MOST_UMAP_COMPONENTS = 128 };

typedef enum risq_umap_init {
    RISQ_INIT_SPECTRAL, /* "spectral": eigenvectors of each connected part of the graph */
    RISQ_INIT_RANDOM,   /* "random" */
    RISQ_INIT_PCA,      /* "pca" */
    RISQ_INIT_GIVEN     /* "given": what risq_umap_fit_from records */
} risq_umap_init;

/* UMAP (McInnes, Healy and Melville, arXiv:1802.03426), with umap-learn's options. The neighbours
 * are exact, which costs O(rows^2 * features); the layout costs O(rows * n_epochs *
 * negative_sample_rate * log n_neighbors). One seed gives the same bits with any number of threads,
 * and but for the "pca" start, on any device. Equal rows get equal coordinates. A new row's depend
 * on that row alone, and are a training row's if it equals one.
 *
 * risq_model_matrix gives "embedding", [row][component]; "points", the training rows; "curve", a
 * and b; and the fuzzy graph as compressed rows, each of one column: "graph_starts",
 * "graph_neighbors" and "graph_weights". */
typedef struct risq_umap_options {
    size_t size;
    int64_t n_neighbors;          /* a row counts as its own first; 15 */
    int64_t n_components;         /* 2 */
    int64_t metric;               /* a risq_distance; euclidean */
    int64_t n_epochs;             /* -1: 500 for up to 10,000 rows, or else 200; -1 */
    double learning_rate;         /* 1 */
    int64_t init;                 /* a risq_umap_init; spectral */
    double min_dist;              /* at most the spread; 0.1 */
    double spread;                /* 1 */
    double set_op_mix_ratio;      /* from 0, mutual neighbours only, to 1, any neighbours; 1 */
    double local_connectivity;    /* the neighbours that have full weight; 1 */
    double repulsion_strength;    /* 1 */
    int64_t negative_sample_rate; /* 5 */
    /* Of the likeness 1 / (1 + a distance^(2b)). Both 0: fitted to min_dist and spread; 0. */
    double a;
    double b;
    int64_t random_state; /* 0 */
} risq_umap_options;

RISQ_API void risq_umap_defaults(risq_umap_options *options, size_t size);

/* As risq_model_fit for "umap", from given coordinates in place of `init`. As any start is, they
 * are moved and scaled to a box of side 10. */
RISQ_API risq_status risq_umap_fit_from(risq_context *context, const risq_umap_options *options,
                                        const risq_examples *examples, const risq_frame *start,
                                        risq_model **model);

RISQ_END

#endif
