/* Listing the pairs within a radius: one search counts each query's, and a second writes them. */
#ifndef NEIGHBORS_WITHIN_MATH_H
#define NEIGHBORS_WITHIN_MATH_H

#include "primitives/bisect.h"
#include "primitives/pairs.h"

/* With one part, so a query's pairs are written by one seeker. */
typedef struct list_within_args {
    pair_job pairs;
    double reach;
    bool skips_self;
    uint64_t *starts; /* a query's count after the first search, and its place in the second */
    int32_t *rows;    /* NULL in the first */
} list_within_args;

PORTABLE void list_within_begin(const list_within_args *args, seeker *self)
{
    bool has_none = args->rows && args->starts[self->row] == args->starts[self->row + 1];
    self->reach = has_none ? SEARCH_OVER : args->reach;
}

PORTABLE void list_within_visit(const list_within_args *args, seeker *self, int32_t row)
{
    if ((args->skips_self && row == self->row) || gap_to(&args->pairs, self, row) > args->reach)
        return;
    if (args->rows)
        args->rows[args->starts[self->row] + self->tally] = row;
    self->tally++;
}

PORTABLE void list_within_end(const list_within_args *args, const seeker *self)
{
    if (!args->rows)
        args->starts[self->row] = (uint64_t)self->tally;
}

typedef enum pair_key { KEY_NEIGHBOR, KEY_GAP, KEY_QUERY, PAIR_KEYS } pair_key;

/* For both ops: the pair at a place is the one that was written at order[place]. */
typedef struct key_pairs_args {
    pair_job pairs;
    const uint64_t *starts;
    const int32_t *rows;
    const int32_t *order;
    pair_key key;
    uint64_t *keys;
    int64_t *queries;
    int64_t *neighbors;
    double *distances;
    int64_t count;
} key_pairs_args;

typedef key_pairs_args write_pairs_args;

PORTABLE int64_t query_of_pair(const key_pairs_args *args, int32_t pair)
{
    return last_at_most(args->starts, args->pairs.queries.count, (uint64_t)pair);
}

PORTABLE double gap_of_pair(const key_pairs_args *args, int64_t query, int32_t pair)
{
    return gap_between(&args->pairs.queries.set, query, &args->pairs.points.set, args->rows[pair]);
}

PORTABLE void key_pairs_row(const key_pairs_args *args, int64_t place)
{
    int32_t pair = args->order[place];
    int64_t whole = args->key == KEY_NEIGHBOR ? args->rows[pair] : query_of_pair(args, pair);
    args->keys[place] =
        args->key == KEY_GAP ? bits_of(gap_of_pair(args, whole, pair)) : (uint64_t)whole;
}

PORTABLE void write_pairs_row(const write_pairs_args *args, int64_t place)
{
    int32_t pair = args->order[place];
    int64_t query = query_of_pair(args, pair);
    args->queries[place] = query;
    args->neighbors[place] = args->rows[pair];
    args->distances[place] =
        distance_of_gap(args->pairs.points.set.distance, gap_of_pair(args, query, pair));
}

#endif
