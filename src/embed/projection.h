/* Using fitted components. Tables and results are on the current device. */
#ifndef EMBED_PROJECTION_H
#define EMBED_PROJECTION_H

#include "embed/operand.h"

/* The arrays are on the host. */
typedef struct projection {
    int32_t count;
    int32_t width;
    const double *vectors; /* [count][width], orthonormal */
    const double *mean;    /* may be NULL */
    const double *variances;
    double noise;
    bool whitens;
} projection;

risq_status project_rows(risq_context *context, const projection *fitted, operand table,
                         real_matrix coordinates);

risq_status restore_rows(risq_context *context, const projection *fitted, real_matrix coordinates,
                         real_matrix rows);

/* The next two are of the normal distribution that has the variances along the vectors, or the
 * noise if that is greater, and the noise across them. The first fills [width][width] on the host.
 */
risq_status find_covariance(risq_context *context, const projection *fitted, bool inverts,
                            double *matrix);

/* The logarithm of its density at each row of a dense table, and their mean. */
risq_status score_rows(risq_context *context, const projection *fitted, operand table,
                       double *scores, double *mean);

#endif
