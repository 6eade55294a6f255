/* Least squares with a few regressors, on one thread of either backend. */
#ifndef PRIMITIVES_NORMAL_EQUATIONS_H
#define PRIMITIVES_NORMAL_EQUATIONS_H

#include "core/portable.h"

/* `products` is the lower triangle of the products of `count` regressors and then the value, with
 * rows `pitch` apart. An LDL' factorisation turns its last row into the slopes. A regressor of
 * whose sum of squares those before it leave no more than `least_share` gets no slope. Returns
 * whether more than that is left of the value. */
PORTABLE bool solve_normal_equations(double *products, int pitch, int count, double least_share)
{
#define CELL(i, j) products[(i)*pitch + (j)]
    for (int i = 0; i <= count; i++) {
        double whole = CELL(i, i);
        for (int j = 0; j < i; j++) {
            for (int k = 0; k < j; k++)
                CELL(i, j) -= CELL(i, k) * CELL(k, k) * CELL(j, k);
            CELL(i, j) = CELL(j, j) > 0 ? CELL(i, j) / CELL(j, j) : 0;
            CELL(i, i) -= CELL(i, j) * CELL(i, j) * CELL(j, j);
        }
        CELL(i, i) = CELL(i, i) > least_share * whole ? CELL(i, i) : 0;
    }
    for (int j = count - 1; j >= 0; j--)
        for (int k = j + 1; k < count; k++)
            CELL(count, j) -= CELL(k, j) * CELL(count, k);
    return CELL(count, count) > 0;
#undef CELL
}

#endif
