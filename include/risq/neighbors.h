/* Exact nearest neighbours: the kind "neighbors" of risq_model_fit.
 *
 * The model keeps its training rows, on the device of the fit, as the matrix "points", and their
 * labels as "labels". Features must be finite numbers, and rows have no weights. Distances are
 * computed in float64, and of equally near points the lower row comes first, so every result has
 * the same bits on every device.
 *
 * Method: each pair is screened in half precision, with a bound on the error, and measured only if
 * it may be near enough. Cost: O(queries * points * features) time; no distances are stored but
 * those of the result. */
#ifndef RISQ_NEIGHBORS_H
#define RISQ_NEIGHBORS_H

#include "risq/model.h"

RISQ_BEGIN

typedef enum risq_distance {
    RISQ_EUCLIDEAN,
    RISQ_COSINE, /* 1 less the cosine of the angle; 1 if either row is all zeros */
    RISQ_MANHATTAN
} risq_distance;

typedef enum risq_neighbors_task {
    RISQ_NEIGHBORS_SEARCH,   /* "search": no labels, and no predictions */
    RISQ_NEIGHBORS_CLASSIFY, /* "classify": the neighbours' shares of each class */
    RISQ_NEIGHBORS_REGRESS   /* "regress": the mean of their labels */
} risq_neighbors_task;

typedef enum risq_vote_weights {
    RISQ_VOTES_UNIFORM,
    RISQ_VOTES_DISTANCE /* its inverse. Neighbours at distance 0 take all the weight. */
} risq_vote_weights;

typedef struct risq_neighbors_options {
    size_t size;
    int64_t task;        /* a risq_neighbors_task; search */
    int64_t metric;      /* a risq_distance; Euclidean */
    int64_t n_neighbors; /* 5 */
    double radius;       /* kept for the caller, like scikit-learn's; 1 */
    int64_t weights;     /* a risq_vote_weights; uniform */
    int64_t num_class;   /* above every label; 2 */
} risq_neighbors_options;

RISQ_API void risq_neighbors_defaults(risq_neighbors_options *options, size_t size);

/* The same rows under other options, with no new fit. The task and the classes must be the same. */
RISQ_API risq_status risq_neighbors_with_options(risq_context *context, const risq_model *model,
                                                 const risq_neighbors_options *options,
                                                 risq_model **changed);

/* The `count` nearest training rows of each query, nearest first; 0 asks for n_neighbors. With
 * `queries` NULL, each training row is asked for among the others. `rows` (int64) and `distances`
 * are matrices, where the queries are, or else where the model's points are. */
RISQ_API risq_status risq_neighbors_find(risq_context *context, const risq_model *model,
                                         const risq_frame *queries, int64_t count,
                                         risq_frame **rows, risq_frame **distances);

/* The same for all the rows at `radius` or nearer. `pairs` has the
 * columns "query", "neighbor" and "distance", ordered by query and then as above. More than
 * 2^31 - 1 pairs are refused. `starts`, int64, has the place of each query's first pair, and then
 * their number. */
RISQ_API risq_status risq_neighbors_within(risq_context *context, const risq_model *model,
                                           const risq_frame *queries, double radius,
                                           risq_frame **pairs, risq_column **starts);

RISQ_END

#endif
