/* k-means. Matrices are on the current device, and new ones are in the scope. */
#ifndef CLUSTER_KMEANS_H
#define CLUSTER_KMEANS_H

#include "cluster/weights.h"
#include "risq/cluster.h"

typedef struct kmeans_result {
    dense_matrix centres;
    dense_matrix labels;
    double inertia;
    int64_t rounds;
} kmeans_result;

/* `given` has n_clusters rows for RISQ_START_GIVEN, and is otherwise NULL. The result has the
 * labels of all workers' rows. */
risq_status fit_kmeans(risq_context *context, const risq_kmeans_options *options,
                       const dense_matrix *points, const risq_column *weights,
                       const dense_matrix *given, kmeans_result *best);

/* Fills in the labels and the inertia of a result that has centres. */
risq_status assign_to_centres(risq_context *context, const dense_matrix *points,
                              const risq_column *weights, kmeans_result *result);

/* plan_pair_job, also for a worker with no points, which must then not run it. */
risq_status pair_with_centres(risq_context *context, const sketch *points, const sketch *centres,
                              pair_job *job);

/* Fills `centres`, and each row's label and gap, by greedy k-means++. */
risq_status seed_greedily(risq_context *context, seeding start, const sketch *points);

#endif
