#include "linear/correlation.h"

#include "linear/design.h"
#include "linear/sums.h"

risq_status correlate_columns(risq_context *context, const risq_frame *numbers,
                              const risq_column *weights, double **matrix)
{
    int64_t width = numbers->width, stride = width + 1;
    design rows;
    double *products, *means;
    if (width > RISQ_MOST_COEFFICIENTS)
        return FAIL(context, RISQ_INVALID,
                    "correlations are for at most %d columns, and there are %lld",
                    RISQ_MOST_COEFFICIENTS, (long long)width);
    TRY(HOST_SCRATCH(context, *matrix, width * width));
    if (width == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    TRY(design_create(context, numbers, NULL, weights, MISSING_AS_MEAN, &rows));
    TRY(HOST_SCRATCH(context, products, stride * stride));
    TRY(UPLOAD(context, means, rows.means, width));
    TRY(sum_products(context, &rows.matrix, means, rows.weights, (row_sample){.step = 1},
                     products));
    for (int64_t i = 0; i < width; i++) {
        for (int64_t j = 0; j < width; j++) {
            double spread = sqrt(products[i * stride + i]) * sqrt(products[j * stride + j]);
            double value = spread > 0 ? products[i * stride + j] / spread : 0;
            (*matrix)[i * width + j] = MAX(MIN(value, 1), -1);
        }
    }
    scope_close(context, mark);
    return RISQ_OK;
}
