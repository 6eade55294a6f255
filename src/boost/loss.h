/* The losses' derivatives by a row's margin, which are XGBoost's. */
#ifndef BOOST_LOSS_H
#define BOOST_LOSS_H

#include "ensemble/link.h"
#include "trees/gradient.h"

/* Keeps a row that is fitted to the last bit from having no weight at all. */
#define LEAST_HESSIAN 1e-16

/* Under a log link, keeps derivatives finite however far the margins stray. */
#define LARGEST_POWER 1e80

typedef enum loss_kind {
    LOSS_LOGISTIC,
    LOSS_SOFTMAX,
    LOSS_ABSOLUTE,
    LOSS_QUANTILE,
    LOSS_PSEUDO_HUBER,
    LOSS_SQUARED,
    LOSS_POISSON,
    LOSS_TWEEDIE,
    LOSS_GAMMA,
    LOSS_CUSTOM
} loss_kind;

typedef struct loss_function {
    loss_kind kind;
    double parameter;     /* Huber's slope, Tweedie's power, or the factor on Poisson's hessian */
    const double *alphas; /* of the quantile loss: one an output, on the device */
} loss_function;

/* Whether no row's derivatives can be much larger than its weight. */
PORTABLE bool is_bounded(loss_kind kind)
{
    return kind == LOSS_LOGISTIC || kind == LOSS_SOFTMAX || kind == LOSS_ABSOLUTE ||
           kind == LOSS_QUANTILE;
}

PORTABLE bool grows_with_labels(loss_kind kind)
{
    return !is_bounded(kind) && kind != LOSS_PSEUDO_HUBER;
}

/* Whether hessians depend on the margins, and so can come near 0. */
PORTABLE bool has_changing_hessians(loss_kind kind)
{
    return kind != LOSS_SQUARED && kind != LOSS_ABSOLUTE && kind != LOSS_QUANTILE;
}

PORTABLE real_pair pair_of(double gradient, double hessian)
{
    real_pair pair = {gradient, hessian};
    return pair;
}

PORTABLE real_pair share_derivatives(double share, double label, double curvature)
{
    return pair_of(share - label, MAX(curvature * share * (1 - share), LEAST_HESSIAN));
}

PORTABLE real_pair huber_derivatives(double slope, double error)
{
    double scaled = error / slope;
    double flattening = 1 / sqrt(1 + scaled * scaled);
    return pair_of(error * flattening, flattening * flattening * flattening);
}

PORTABLE double bounded_exp(double logarithm)
{
    double power = exact_exp(logarithm);
    return MIN(power, LARGEST_POWER);
}

PORTABLE real_pair poisson_derivatives(double damping, double label, double margin)
{
    double mean = bounded_exp(margin);
    return pair_of(mean - label, mean * damping);
}

PORTABLE real_pair tweedie_derivatives(double power, double label, double margin)
{
    double pull = label * bounded_exp((1 - power) * margin);
    double push = bounded_exp((2 - power) * margin);
    return pair_of(push - pull, (2 - power) * push + (power - 1) * pull);
}

PORTABLE real_pair gamma_derivatives(double label, double margin)
{
    double ratio = label * bounded_exp(-margin);
    return pair_of(1 - ratio, ratio);
}

/* For a row of weight 1, under any loss but softmax, whose outputs depend on one another. */
PORTABLE real_pair derivatives_of(const loss_function *loss, int32_t output, double label,
                                  double margin)
{
    switch (loss->kind) {
    case LOSS_LOGISTIC:
        return share_derivatives(logistic(margin), label, 1);
    case LOSS_ABSOLUTE:
        return pair_of((margin > label) - (margin < label), 1);
    case LOSS_QUANTILE:
        return pair_of((margin >= label) - loss->alphas[output], 1);
    case LOSS_PSEUDO_HUBER:
        return huber_derivatives(loss->parameter, margin - label);
    case LOSS_POISSON:
        return poisson_derivatives(loss->parameter, label, margin);
    case LOSS_TWEEDIE:
        return tweedie_derivatives(loss->parameter, label, margin);
    case LOSS_GAMMA:
        return gamma_derivatives(label, margin);
    default:
        return pair_of(margin - label, 1);
    }
}

#endif
