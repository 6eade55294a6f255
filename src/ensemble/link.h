/* How a row's margins become its predictions. */
#ifndef ENSEMBLE_LINK_H
#define ENSEMBLE_LINK_H

#include "core/exact_math.h"
#include "metrics/largest.h"

typedef enum link_function {
    LINK_IDENTITY,
    LINK_LOGISTIC,
    LINK_SOFTMAX,
    LINK_EXP,
    LINK_SHARES,   /* of classes: one output is class 1's, and several are scaled to sum to 1 */
    LINK_ISOLATION /* 2^-margin */
} link_function;

/* 0 for a model that is no classifier. */
PORTABLE int32_t link_classes(link_function link, int32_t outputs)
{
    if (outputs == 1)
        return link == LINK_LOGISTIC || link == LINK_SHARES ? 2 : 0;
    return link == LINK_SOFTMAX || link == LINK_SHARES ? outputs : 0;
}

PORTABLE double logistic(double margin)
{
    return 1 / (1 + exact_exp(-margin));
}

/* For an output that does not depend on the row's others. */
PORTABLE double link_one(link_function link, double margin)
{
    switch (link) {
    case LINK_LOGISTIC:
        return logistic(margin);
    case LINK_EXP:
        return exact_exp(margin);
    case LINK_ISOLATION:
        return exact_exp(-margin * (LOG2_HIGH + LOG2_LOW));
    default:
        return margin;
    }
}

/* The rest work in place on one row's `count` values, which lie `stride` apart. */

/* All zeros become equal shares. */
PORTABLE void scale_to_shares(double *values, int32_t count, int64_t stride)
{
    double total = 0;
    for (int32_t i = 0; i < count; i++)
        total += values[i * stride];
    for (int32_t i = 0; i < count; i++)
        values[i * stride] = total > 0 ? values[i * stride] / total : 1.0 / count;
}

PORTABLE void softmax(double *values, int32_t count, int64_t stride)
{
    double largest = values[place_of_largest(values, count, stride) * stride];
    for (int32_t i = 0; i < count; i++)
        values[i * stride] = exact_exp(values[i * stride] - largest);
    scale_to_shares(values, count, stride);
}

PORTABLE void apply_link(link_function link, double *values, int32_t count, int64_t stride)
{
    if (link == LINK_SOFTMAX)
        softmax(values, count, stride);
    else if (link == LINK_SHARES && count > 1)
        scale_to_shares(values, count, stride);
    else
        for (int32_t i = 0; i < count; i++)
            values[i * stride] = link_one(link, values[i * stride]);
}

#endif
