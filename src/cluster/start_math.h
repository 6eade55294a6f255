/* Greedy k-means++. A row's potential is its weight times its gap to the nearest centre so far.
 * Each step draws a few candidates by potential, and keeps the one that lowers the total most. */
#ifndef CLUSTER_START_MATH_H
#define CLUSTER_START_MATH_H

#include "cluster/weight_math.h"
#include "primitives/bisect.h"
#include "primitives/pairs.h"

/* Runs of rows add their gains to different slots. */
enum { MOST_CANDIDATES = TILE_PLACES, GAIN_SLOTS = 64, GAIN_RUN = 512 };

/* For all the ops of a step. The points are the job's queries, and the candidates its points. */
typedef struct seeding {
    pair_job pairs;
    weighted_rows weights;
    uint64_t seed;
    uint32_t start;
    int32_t centre; /* that is being chosen */
    real_matrix centres;
    int32_t *labels;
    double *gaps;
    uint32_t *nearer;     /* a row's bit for each candidate that would take it */
    uint64_t *potentials; /* and then their prefix sums */
    uint64_t potential_before, potential_after; /* of the other workers' rows */
    uint64_t *gains;                            /* [GAIN_SLOTS][MOST_CANDIDATES] */
    int32_t *winner;
    uint64_t *result; /* lane 0: the largest potential, which is 0 at first */
    int64_t count;
} seeding;

typedef seeding list_potentials_args, draw_candidates_args, try_candidates_args;
typedef seeding choose_candidate_args, join_centre_args;

PORTABLE uint64_t fixed_potential(const seeding *s, int64_t row, double gap)
{
    return (uint64_t)(relative_weight(&s->weights, row) * gap *
                      summing_scale(&s->weights, real_of(*s->result)));
}

/* At first, and once every row lies on a centre, rows are drawn by weight alone. */
PORTABLE void list_potentials_row(const seeding *s, int64_t row)
{
    s->potentials[row] =
        *s->result ? fixed_potential(s, row, s->gaps[row])
                   : (uint64_t)(relative_weight(&s->weights, row) * summing_scale(&s->weights, 1));
}

/* A candidate that is another worker's row is left as zeros. */
PORTABLE void draw_candidates_row(const seeding *s, int64_t cell)
{
    const real_matrix *points = &s->pairs.queries.set.matrix;
    uint64_t number = (uint64_t)s->centre * MOST_CANDIDATES + (uint64_t)(cell / points->width);
    random_words words = random_draw(s->seed, RANDOM_CENTRES, number, s->start);
    uint64_t draw = (uint64_t)words.word[0] << 32 | words.word[1];
    uint64_t end = s->potential_before + s->potentials[points->rows];
    uint64_t target = (uint64_t)((unsigned __int128)draw * (end + s->potential_after) >> 64);
    double value = 0;
    if (points->rows > 0 && target >= s->potential_before && (target < end || !s->weights.after)) {
        int64_t row = last_at_most(s->potentials, points->rows, target - s->potential_before);
        value = matrix_at(points, row, (int32_t)(cell % points->width));
    }
    set_matrix_cell(&s->pairs.points.set.matrix, cell, value);
}

PORTABLE void try_candidates_begin(const seeding *s, seeker *self)
{
    self->reach = s->gaps[self->row];
}

PORTABLE void try_candidates_visit(const seeding *s, seeker *self, int32_t candidate)
{
    double gap = gap_to(&s->pairs, self, candidate);
    if (gap >= self->reach)
        return;
    int64_t slot = self->row / GAIN_RUN % GAIN_SLOTS;
    self->tally |= INT64_C(1) << candidate;
    atomic_add64(&s->gains[slot * MOST_CANDIDATES + candidate],
                 fixed_potential(s, self->row, self->reach) - fixed_potential(s, self->row, gap));
}

PORTABLE void try_candidates_end(const seeding *s, const seeker *self)
{
    s->nearer[self->row] = (uint32_t)self->tally;
}

/* An item is a column of the new centre. */
PORTABLE void choose_candidate_row(const seeding *s, int64_t column)
{
    const real_matrix *candidates = &s->pairs.points.set.matrix;
    uint64_t best = 0;
    int32_t winner = 0;
    for (int32_t candidate = 0; candidate < candidates->rows; candidate++) {
        uint64_t gain = 0;
        for (int64_t slot = 0; slot < GAIN_SLOTS; slot++)
            gain += s->gains[slot * MOST_CANDIDATES + candidate];
        winner = gain > best ? candidate : winner;
        best = MAX(best, gain);
    }
    set_matrix_cell(&s->centres, (int64_t)s->centre * candidates->width + column,
                    matrix_at(candidates, winner, (int32_t)column));
    if (column == 0)
        *s->winner = winner;
}

PORTABLE void join_centre_row(const seeding *s, int64_t row, uint64_t *lanes)
{
    if (s->centre == 0 || s->nearer[row] >> *s->winner & 1) {
        s->gaps[row] = gap_between(&s->pairs.queries.set, row, &s->pairs.points.set, *s->winner);
        s->labels[row] = s->centre;
    }
    lanes[0] = fold_max(lanes[0], bits_of(relative_weight(&s->weights, row) * s->gaps[row]));
}

#endif
