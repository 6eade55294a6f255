/* Path-dependent SHAP values by quadrature.
 *
 * On the way to a leaf of value v, let feature j keep the share z of the cover, and let o be 1 if
 * the row follows all of j's splits there, else 0. With f_j(t) = z (1 - t) + o t, the leaf gives
 * feature i the integral over [0, 1] of
 *
 *     v * (product of all f_j) * (o_i - z_i) / f_i,
 *
 * because Shapley's weights are Beta integrals. That is a polynomial of degree below the path's
 * number of features, so Gauss-Legendre quadrature with half as many points is exact, and all of
 * its weights are positive.
 *
 * The product, a leaf's "reach", grows by one factor an edge. The last term changes only at i's own
 * edges, so each edge credits its feature with that change, its "gain", times the sum of v * reach
 * over the leaves below it. One depth-first pass does a tree, with the same steps for every row.
 * Credits are rounded to integers, so trees and points may be taken in any order. */
#ifndef ENSEMBLE_SHAP_MATH_H
#define ENSEMBLE_SHAP_MATH_H

#include "ensemble/walk.h"

/* The points of one pass, and the rows whose values and credits are stored side by side. */
enum { PASS_POINTS = 4, SHAP_BLOCK = 32 };

typedef struct __attribute__((aligned(16))) at_points {
    double at[PASS_POINTS];
} at_points;

/* How a row stands with the splits on an edge's feature, down to that edge. */
enum { LEFT_EARLIER, LEFT_HERE, FOLLOWED, EDGE_STATES };

/* In depth-first order, left first. */
typedef struct __attribute__((aligned(16))) shap_edge {
    split_test test;
    float value;     /* of the leaf that it leads to */
    int32_t level;   /* of the node that it leads to; the root's is 0 */
    int32_t earlier; /* the level of the last edge above it on its feature, or 0 */
    int32_t parent;  /* the edge above it */
    uint8_t is_right;
    uint8_t ends_in_leaf;
} shap_edge;

typedef struct edge_shares {
    double own;     /* of its split's cover */
    double earlier; /* the product of those of the edges above it on its feature */
} edge_shares;

typedef struct edge_weights {
    at_points factors[EDGE_STATES];
    at_points gains[EDGE_STATES]; /* times the points' weights */
} edge_weights;

PORTABLE void weigh_edge_at(edge_shares shares, double t, double weight, int point,
                            edge_weights *weights)
{
    double share = shares.earlier * shares.own;
    double before = shares.earlier * (1 - t) + t;
    double after = share * (1 - t) + t;
    double term_before = (1 - shares.earlier) / before;
    weights->factors[LEFT_EARLIER].at[point] = shares.own;
    weights->factors[LEFT_HERE].at[point] = share * (1 - t) / before;
    weights->factors[FOLLOWED].at[point] = after / before;
    weights->gains[LEFT_EARLIER].at[point] = 0;
    weights->gains[LEFT_HERE].at[point] = weight * (-1 / (1 - t) - term_before);
    weights->gains[FOLLOWED].at[point] = weight * ((1 - share) / after - term_before);
}

/* One row's walk. The stack has a frame a level, of FRAME_WORDS that lie `stride` apart. */
enum { FRAME_CREDIT = PASS_POINTS, FRAME_STATE, FRAME_WORDS };

typedef union frame_word {
    double real;
    int32_t state;
} frame_word;

typedef struct shap_walk {
    const shap_edge *edges;
    const edge_weights *weights;
    const uint32_t *sets;
    const float *values; /* the row's, SHAP_BLOCK apart */
    int64_t *credits;    /* likewise */
    double scale;        /* of the credits' grid */
    frame_word *stack;
    int32_t stride;
} shap_walk;

PORTABLE frame_word *frame_at(const shap_walk *walk, int32_t level, int word)
{
    return walk->stack + (int64_t)(level * FRAME_WORDS + word) * walk->stride;
}

PORTABLE double dot_product(at_points a, at_points b)
{
    return (a.at[0] * b.at[0] + a.at[2] * b.at[2]) + (a.at[1] * b.at[1] + a.at[3] * b.at[3]);
}

/* Adding 1.5 * 2^52 rounds a magnitude below 2^51 to the integer in the sum's low bits. A row's
 * trees share its credits on a card, but belong to one thread on the CPU. */
PORTABLE void add_credit(const shap_walk *walk, int32_t feature, double credit)
{
    uint64_t amount = bits_of(credit * walk->scale + 0x1.8p52) - bits_of(0x1.8p52);
    int64_t *target = walk->credits + (int64_t)feature * SHAP_BLOCK;
#ifdef __CUDA_ARCH__
    atomic_add64((uint64_t *)target, amount);
#else
    *target += (int64_t)amount;
#endif
}

PORTABLE int32_t state_at_edge(const shap_walk *walk, const shap_edge *edge)
{
    float value = walk->values[(int64_t)edge->test.feature * SHAP_BLOCK];
    bool follows = goes_right(edge->test, walk->sets, value) == edge->is_right;
    return (frame_at(walk, edge->earlier, FRAME_STATE)->state == FOLLOWED) * (LEFT_HERE + follows);
}

/* `credit` is the edge's. A left edge's waits for its sibling's, which is on the same feature. A
 * right edge also ends the edge above it, whose leaves are by then all in `total`. */
PORTABLE void end_edge(const shap_walk *walk, shap_edge edge, double credit, at_points total)
{
    while (edge.is_right) {
        add_credit(walk, edge.test.feature, credit);
        if (edge.level == 1)
            return;
        const edge_weights *weights = &walk->weights[edge.parent];
        edge = walk->edges[edge.parent];
        int32_t state = frame_at(walk, edge.level, FRAME_STATE)->state;
        credit = frame_at(walk, edge.level, FRAME_CREDIT)->real +
                 dot_product(weights->gains[state], total);
    }
    frame_at(walk, edge.level, FRAME_CREDIT)->real = credit;
}

/* Edges [first, end) are one tree's. `total` sums v * reach over the leaves so far, so the leaves
 * below an edge are its rise between the edge's start and its end. */
PORTABLE void explain_tree(const shap_walk *walk, int32_t first, int32_t end)
{
    at_points total = {{0}};
    frame_at(walk, 0, FRAME_STATE)->state = FOLLOWED;
    UNROLL
    for (int point = 0; point < PASS_POINTS; point++)
        frame_at(walk, 0, point)->real = 1;
    for (int32_t index = first; index < end; index++) {
        const shap_edge edge = walk->edges[index];
        int32_t state = state_at_edge(walk, &edge);
        at_points reach = walk->weights[index].factors[state];
        at_points gains = walk->weights[index].gains[state];
        UNROLL
        for (int point = 0; point < PASS_POINTS; point++)
            reach.at[point] *= frame_at(walk, edge.level - 1, point)->real;
        double credit = edge.is_right ? frame_at(walk, edge.level, FRAME_CREDIT)->real : 0;
        if (edge.ends_in_leaf) {
            UNROLL
            for (int point = 0; point < PASS_POINTS; point++) {
                reach.at[point] *= edge.value;
                total.at[point] += reach.at[point];
            }
            end_edge(walk, edge, credit + dot_product(gains, reach), total);
        } else {
            UNROLL
            for (int point = 0; point < PASS_POINTS; point++)
                frame_at(walk, edge.level, point)->real = reach.at[point];
            frame_at(walk, edge.level, FRAME_CREDIT)->real = credit - dot_product(gains, total);
            frame_at(walk, edge.level, FRAME_STATE)->state = state;
        }
    }
}

#endif
