#include "embed/curve.h"

#include "core/exact_math.h"

enum { POINTS = 300, SPREADS = 3 }; /* umap-learn's */
enum { MOST_STEPS = 100 };

/* Gauss-Newton steps on log a and b, with distances in spreads. */
likeness_curve fit_curve(double min_dist, double spread)
{
    double log_a = 0, b = 1;
    for (int step = 0; step < MOST_STEPS; step++) {
        double aa = 0, ab = 0, bb = 0, a_miss = 0, b_miss = 0;
        for (int i = 1; i < POINTS; i++) {
            double distance = (double)SPREADS * i / (POINTS - 1),
                   logarithm = 2 * exact_log(distance);
            double likeness = 1 / (1 + exact_exp(log_a + b * logarithm));
            double miss = exact_exp(-MAX(distance - min_dist / spread, 0)) - likeness;
            double by_a = -likeness * (1 - likeness), by_b = by_a * logarithm;
            aa += by_a * by_a;
            ab += by_a * by_b;
            bb += by_b * by_b;
            a_miss += by_a * miss;
            b_miss += by_b * miss;
        }
        double a_step = (bb * a_miss - ab * b_miss) / (aa * bb - ab * ab);
        double b_step = (aa * b_miss - ab * a_miss) / (aa * bb - ab * ab);
        log_a += a_step;
        b += b_step;
        if (fabs(a_step) + fabs(b_step) < 1e-8)
            break;
    }
    return (likeness_curve){exact_exp(log_a - 2 * b * exact_log(spread)), b};
}
