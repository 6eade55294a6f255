/* Principal components, and the truncated SVD. */
#ifndef EMBED_COMPONENTS_H
#define EMBED_COMPONENTS_H

#include "embed/operand.h"
#include "risq/embed.h"

typedef struct component_request {
    int64_t count; /* 0: all, unless one of the next two chooses */
    double share;  /* of the variance to exceed; or 0 */
    bool by_evidence;
    bool is_centred;
    int64_t solver;     /* a risq_svd_solver */
    int64_t iterations; /* as iterated_power */
    int64_t oversamples;
    uint64_t seed;
} component_request;

/* On the host and in the scope. */
typedef struct components {
    int32_t count;
    double *vectors; /* [count][width] */
    double *singular_values;
    double *variances;
    double *shares;
    double noise; /* the mean variance along the axes that are left out; only if centred */
} components;

/* Of a surveyed table, which it centres if that is asked for. */
risq_status find_components(risq_context *context, operand *table, const component_request *request,
                            components *found);

/* A frame's rows along its first `count` principal components, in float64. */
risq_status principal_coordinates(risq_context *context, const risq_frame *frame, int64_t count,
                                  uint64_t seed, dense_matrix *coordinates);

#endif
