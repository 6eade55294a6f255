#include "linear/correlation.h"

#include "linear/design.h"
#include "linear/sums.h"

risq_status correlate_columns(risq_context *context, const risq_frame *numbers,
                              const risq_column *weights, double **matrix)
{
    int64_t width = numbers->width;
    design rows;
    double *means, *deviations;
    if (width > RISQ_MOST_COEFFICIENTS)
        return FAIL(context, RISQ_INVALID,
                    "correlations are for at most %d columns, and there are %lld",
                    RISQ_MOST_COEFFICIENTS, (long long)width);
    TRY(HOST_SCRATCH(context, *matrix, width * width));
    if (width == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    TRY(design_create(context, numbers, NULL, weights, MISSING_AS_MEAN, &rows));
    TRY(HOST_SCRATCH(context, deviations, width));
    TRY(UPLOAD(context, means, rows.means, width));
    TRY(mean_products(context, &(product_terms){&rows.matrix, means, rows.weights, false},
                      rows.total_weight, width, *matrix));
    for (int64_t i = 0; i < width; i++)
        deviations[i] = sqrt((*matrix)[i * width + i]);
    for (int64_t i = 0; i < width; i++) {
        for (int64_t j = 0; j < width; j++) {
            double spread = deviations[i] * deviations[j], *cell = &(*matrix)[i * width + j];
            *cell = spread > 0 ? MAX(MIN(*cell / spread, 1), -1) : 0;
        }
    }
    scope_close(context, mark);
    return RISQ_OK;
}
