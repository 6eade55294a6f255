/* Gauss-Legendre quadrature on [0, 1], with the same bits on every processor. */
#ifndef ENSEMBLE_QUADRATURE_H
#define ENSEMBLE_QUADRATURE_H

#include "core/portable.h"

typedef struct quadrature_point {
    double place;
    double weight;
} quadrature_point;

/* One of the `count` points that integrate any polynomial of degree below 2 * count. O(count). */
quadrature_point gauss_legendre_point(int32_t index, int32_t count);

#endif
