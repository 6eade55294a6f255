/* The likeness of two rows in a layout, 1 / (1 + a distance^(2b)). */
#ifndef EMBED_CURVE_H
#define EMBED_CURVE_H

typedef struct likeness_curve {
    double a;
    double b;
} likeness_curve;

/* The nearest, by least squares, to one that is 1 up to `min_dist` and then decays by a factor e
 * every `spread`, which is no less. */
likeness_curve fit_curve(double min_dist, double spread);

#endif
