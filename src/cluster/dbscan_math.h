/* The three searches of DBSCAN, none of which lists neighbours: for cores, for the links between
 * them, and for the clusters of the other rows. */
#ifndef CLUSTER_DBSCAN_MATH_H
#define CLUSTER_DBSCAN_MATH_H

#include "cluster/weight_math.h"
#include "primitives/pairs.h"
#include "primitives/union_find.h"

/* For all the ops. The arrays have an item for each row. */
typedef struct dbscan_state {
    pair_job pairs;
    double reach;
    column_view weights; /* with no values, all 1 */
    int64_t min_samples;
    int64_t most_links;
    int32_t *is_core;
    int32_t *flags; /* 0 or 1: for a selection, or each op's own */
    int32_t *parents;
    int32_t *labels;
    int32_t *sizes;
    uint64_t *result;
    int64_t count;
} dbscan_state;

typedef dbscan_state find_cores_args, link_cores_args, size_sets_args, flag_unlinked_args;
typedef dbscan_state flag_roots_args, label_cores_args, label_edges_args;

PORTABLE bool is_in_reach(const dbscan_state *s, const seeker *self, int32_t row)
{
    return row == self->row || gap_to(&s->pairs, self, row) <= s->reach;
}

#define WEIGHT_UNITS 0x1p31

PORTABLE void find_cores_begin(const dbscan_state *s, seeker *self)
{
    self->reach = s->reach;
}

/* Weights are rounded up, so that ten of 0.1 make 1. */
PORTABLE void find_cores_visit(const dbscan_state *s, seeker *self, int32_t row)
{
    if (!is_in_reach(s, self, row))
        return;
    double weight = s->weights.values ? view_real(&s->weights, row) : 1;
    self->tally += (int64_t)ceil(MIN(weight, (double)s->min_samples) * WEIGHT_UNITS);
    if (self->tally >= s->min_samples * (int64_t)WEIGHT_UNITS)
        self->reach = SEARCH_OVER;
}

PORTABLE void find_cores_end(const dbscan_state *s, const seeker *self)
{
    s->is_core[self->row] = self->reach < 0;
    s->flags[self->row] = self->reach >= 0;
}

PORTABLE void link_cores_begin(const dbscan_state *s, seeker *self)
{
    self->reach = s->reach;
}

PORTABLE void link_cores_visit(const dbscan_state *s, seeker *self, int32_t row)
{
    if (find_set_root(s->parents, row) != find_set_root(s->parents, self->row)) {
        if (!is_in_reach(s, self, row))
            return;
        join_sets(s->parents, row, self->row);
    }
    if (++self->tally >= s->most_links)
        self->reach = SEARCH_OVER;
}

/* Flags a core that may have more links. */
PORTABLE void link_cores_end(const dbscan_state *s, const seeker *self)
{
    s->flags[self->row] = self->reach < 0;
}

/* Lane 0: the size of the largest set, and under it the root. */
PORTABLE void size_sets_row(const dbscan_state *s, int64_t row, uint64_t *lanes)
{
    if (!s->is_core[row])
        return;
    int32_t root = find_set_root(s->parents, (int32_t)row);
    atomic_add32(&s->sizes[root], 1);
    uint64_t size = (uint64_t)atomic_load32(&s->sizes[root]);
    lanes[0] = fold_max(lanes[0], size << 32 | (uint32_t)root);
}

/* A link out of the largest set is found from its other end. */
PORTABLE void flag_unlinked_row(const dbscan_state *s, int64_t row)
{
    s->flags[row] = s->is_core[row] && s->flags[row] &&
                    find_set_root(s->parents, (int32_t)row) != (int32_t)(uint32_t)*s->result;
}

PORTABLE void flag_roots_row(const dbscan_state *s, int64_t row)
{
    s->flags[row] = s->is_core[row] && s->parents[row] == row;
}

/* The roots' flags have become their prefix sums. */
PORTABLE void label_cores_row(const dbscan_state *s, int64_t row)
{
    s->labels[row] = s->is_core[row] ? s->flags[find_set_root(s->parents, (int32_t)row)] : -1;
}

PORTABLE void label_edges_begin(const dbscan_state *s, seeker *self)
{
    self->reach = s->reach;
    self->tally = INT64_MAX;
}

PORTABLE void label_edges_visit(const dbscan_state *s, seeker *self, int32_t core)
{
    if (s->labels[core] < self->tally && is_in_reach(s, self, core))
        self->tally = s->labels[core];
    if (self->tally == 0)
        self->reach = SEARCH_OVER;
}

PORTABLE void label_edges_end(const dbscan_state *s, const seeker *self)
{
    if (self->tally != INT64_MAX)
        s->labels[self->row] = (int32_t)self->tally;
}

#endif
