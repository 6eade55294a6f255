/* The losses' derivatives by a row's margin, which are XGBoost's. */
#ifndef BOOST_LOSS_H
#define BOOST_LOSS_H

#include "ensemble/link.h"
#include "trees/gradient.h"

/* Keeps a row that is fitted to the last bit from having no weight at all. */
#define LEAST_HESSIAN 1e-16

/* Under a log link, keeps derivatives finite however far the margins stray. */
#define LARGEST_LOGARITHM 200.0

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
    double parameter;     /* Huber's slope, Tweedie's power, or what damps Poisson's steps */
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

PORTABLE real_pair tweedie_derivatives(double power, double label, double logarithm)
{
    double pull = label * exact_exp((1 - power) * logarithm);
    double push = exact_exp((2 - power) * logarithm);
    return pair_of(push - pull, (2 - power) * push + (power - 1) * pull);
}

/* For a row of weight 1, under any loss but softmax, whose outputs depend on one another. */
PORTABLE real_pair derivatives_of(const loss_function *loss, int32_t output, double label,
                                  double margin)
{
    double logarithm = MAX(MIN(margin, LARGEST_LOGARITHM), -LARGEST_LOGARITHM);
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
        return pair_of(exact_exp(logarithm) - label,
                       exact_exp(MIN(logarithm + loss->parameter, LARGEST_LOGARITHM)));
    case LOSS_TWEEDIE:
        return tweedie_derivatives(loss->parameter, label, logarithm);
    case LOSS_GAMMA:
        return pair_of(1 - label * exact_exp(-logarithm), label * exact_exp(-logarithm));
    default:
        return pair_of(margin - label, 1);
    }
}

#endif
