/* From lists of neighbours to UMAP's weighted graph. */
#ifndef EMBED_FUZZY_MATH_H
#define EMBED_FUZZY_MATH_H

#include "core/exact_math.h"
#include "core/reduction.h"

/* A neighbour's weight is exp(-rate * (distance - reach)), and 1 within the reach. */
typedef struct weigh_neighbors_args {
    const double *distances; /* [row][k], ascending */
    int32_t k;
    double connectivity;
    double total; /* that a row's weights should add up to */
    float *weights;
    int64_t count;
} weigh_neighbors_args;

/* The distance of the `connectivity`-th neighbour that is not the row's equal. */
PORTABLE double find_reach(const double *distances, int32_t k, double connectivity)
{
    int32_t equals = 0;
    while (equals < k && distances[equals] == 0)
        equals++;
    if (connectivity >= k - equals)
        return distances[k - 1];
    int32_t whole = (int32_t)connectivity;
    double before = whole ? distances[equals + whole - 1] : 0;
    return before + (connectivity - whole) * (distances[equals + whole] - before);
}

/* The logarithm of the weights' sum is convex in the rate, so Newton's steps from 0 never pass the
 * answer. Where there is none, they end at umap-learn's limit of 1,000 over the mean distance. */
PORTABLE void weigh_neighbors_row(const weigh_neighbors_args *args, int64_t row)
{
    enum { MOST_STEPS = 64 };
    const double *distances = args->distances + row * args->k, most_rate = 1000;
    double reach = find_reach(distances, args->k, args->connectivity), mean = 0, rate = 0;
    for (int32_t i = 0; i < args->k; i++)
        mean += distances[i] / (args->k + 1);
    double unit = mean > 0x1p-1000 ? 1 / mean : 0;
    for (int step = 0; step < MOST_STEPS; step++) {
        double sum = 0, slope = 0;
        for (int32_t i = 0; i < args->k; i++) {
            double excess = MAX(distances[i] - reach, 0) * unit, weight = exact_exp(-rate * excess);
            args->weights[row * args->k + i] = (float)weight;
            sum += weight;
            slope += weight * excess;
        }
        if (sum < args->total + 1e-6 || rate == most_rate)
            break;
        double rise = exact_log(sum / args->total) * sum;
        rate = rise < (most_rate - rate) * slope ? rate + rise / slope : most_rate;
    }
}

/* A link is a place in the lists. It proposes its own edge, and `count` places later the reverse,
 * unless that has a link too. An edge that is not wanted gets the head `rows`. Lane 0: the bits of
 * the greatest weight. */
typedef struct join_links_args {
    const int32_t *neighbors;
    const float *weights;
    int32_t k;
    int32_t rows;
    double union_share; /* the rest is the intersection's */
    float *joined;
    int32_t *heads;
    int64_t count;
    uint64_t *result;
} join_links_args;

PORTABLE void join_links_row(const join_links_args *args, int64_t link, uint64_t *lanes)
{
    int32_t head = (int32_t)link / args->k, tail = args->neighbors[link], back = -1;
    for (int32_t other = tail * args->k; other < (tail + 1) * args->k; other++)
        back = args->neighbors[other] == head ? other : back;
    double own = args->weights[link], theirs = back < 0 ? 0 : args->weights[back];
    double both = own * theirs, either = own + theirs - both;
    float joined = (float)(args->union_share * either + (1 - args->union_share) * both);
    args->joined[link] = joined;
    args->heads[link] = joined > 0 ? head : args->rows;
    args->heads[args->count + link] = joined > 0 && back < 0 ? tail : args->rows;
    lanes[0] = fold_max(lanes[0], bits_of(joined));
}

/* Edge i goes from heads[i] to tails[i], and the heads ascend. */
typedef struct fuzzy_edges {
    int32_t *heads;
    int32_t *tails;
    float *weights;
    int64_t count;
} fuzzy_edges;

typedef struct list_edges_args {
    const int32_t *heads; /* sorted, with the proposals */
    const int32_t *proposals;
    const int32_t *neighbors;
    const float *joined;
    int32_t k;
    int32_t links;
    fuzzy_edges edges;
    int64_t count;
} list_edges_args;

PORTABLE void list_edges_row(const list_edges_args *args, int64_t edge)
{
    int32_t proposal = args->proposals[edge];
    int32_t link = proposal < args->links ? proposal : proposal - args->links;
    args->edges.heads[edge] = args->heads[edge];
    args->edges.tails[edge] = link == proposal ? args->neighbors[link] : link / args->k;
    args->edges.weights[edge] = args->joined[link];
}

#endif
