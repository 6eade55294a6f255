#include "ensemble/quadrature.h"

enum { COSINE_TERMS = 16, NEWTON_STEPS = 8 };

/* For angles up to pi. The C library's cosine differs between systems in its last bit. */
static double series_cosine(double angle)
{
    double sum = 1;
    for (int term = 2 * COSINE_TERMS; term > 0; term -= 2)
        sum = 1 - sum * angle * angle / (term * (term - 1));
    return sum;
}

/* Legendre's polynomial and its slope, by Bonnet's recurrence. */
static double legendre(int32_t degree, double x, double *slope)
{
    double lower = 1, value = x;
    for (int32_t n = 2; n <= degree; n++) {
        double next = ((2 * n - 1) * x * value - (n - 1) * lower) / n;
        lower = value;
        value = next;
    }
    *slope = degree * (x * value - lower) / (x * x - 1);
    return value;
}

quadrature_point gauss_legendre_point(int32_t index, int32_t count)
{
    double root = series_cosine(M_PI * (index + 0.75) / (count + 0.5));
    double slope;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double value = legendre(count, root, &slope);
        root -= value / slope;
    }
    return (quadrature_point){(1 - root) / 2, 1 / ((1 - root * root) * slope * slope)};
}
