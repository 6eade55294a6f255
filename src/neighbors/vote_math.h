/* Predictions from the labels of a query's neighbours. */
#ifndef NEIGHBORS_VOTE_MATH_H
#define NEIGHBORS_VOTE_MATH_H

#include "metrics/count_math.h"
#include "risq/neighbors.h"

typedef struct neighbor_lists {
    int32_t *rows; /* [query][size], like the next: nearest first, and of a tie the lower row */
    double *distances;
    int64_t queries;
    int32_t size;
} neighbor_lists;

typedef struct poll_neighbors_args {
    neighbor_lists lists;
    risq_vote_weights weights;
    const double *labels;
    int32_t classes;    /* 0 for the mean of the labels */
    double *shares;     /* [query][classes], or the means */
    int64_t *decisions; /* may be NULL */
    int64_t count;
} poll_neighbors_args;

/* Relative to the nearest, so that none overflows. */
PORTABLE double vote_weight(risq_vote_weights rule, double distance, double nearest)
{
    if (rule == RISQ_VOTES_UNIFORM)
        return 1;
    return nearest == 0 ? distance == 0 : nearest / distance;
}

PORTABLE void poll_neighbors_row(const poll_neighbors_args *args, int64_t query)
{
    const neighbor_lists *lists = &args->lists;
    const double *distances = lists->distances + query * lists->size;
    int32_t width = MAX(args->classes, 1);
    double *shares = args->shares + query * width, total = 0;
    for (int32_t i = 0; i < width; i++)
        shares[i] = 0;
    for (int32_t i = 0; i < lists->size; i++) {
        double weight = vote_weight(args->weights, distances[i], distances[0]);
        double label = args->labels[lists->rows[query * lists->size + i]];
        shares[args->classes ? (int32_t)label : 0] += args->classes ? weight : weight * label;
        total += weight;
    }
    for (int32_t i = 0; i < width; i++)
        shares[i] /= total;
    if (args->decisions)
        args->decisions[query] = width > 1 ? likeliest_class(shares, width) : 0;
}

#endif
