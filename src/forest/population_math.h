/* The rows that trees draw from, and drawing them: the steps that are independent for each item. */
#ifndef FOREST_POPULATION_MATH_H
#define FOREST_POPULATION_MATH_H

#include "column/view.h"
#include "core/random.h"
#include "core/reduction.h"
#include "primitives/wide.h"

/* The rows of positive weight, which are its *members*, numbered from 0. The arrays are on the
 * device. */
typedef struct population {
    const int32_t *rows;    /* each member's row; NULL for the same */
    const double *weights;  /* NULL if all are `heaviest` */
    const uint64_t *starts; /* the count + 1 sums of the weights as integers, or likewise NULL */
    int64_t count;
    /* The rest are of all workers' members, whose spans lie end to end, this worker's from `first`.
     * A span is its weight as an integer, or 1 if there are no `starts`. */
    int64_t all_count;
    uint64_t first;
    uint64_t all_spans;
    double heaviest;
    double total;
} population;

PORTABLE int64_t member_row(const population *members, int64_t member)
{
    return members->rows ? members->rows[member] : member;
}

PORTABLE double member_weight(const population *members, int64_t member)
{
    return members->weights ? members->weights[member] : members->heaviest;
}

/* A row's weight is the product of those that are there. */
typedef struct weight_source {
    column_view weights;
    const double *class_weights;
    column_view labels; /* read for class_weights, where the row's own weight is positive */
} weight_source;

PORTABLE double source_weight(const weight_source *source, int64_t row)
{
    double weight = source->weights.values ? view_real(&source->weights, row) : 1;
    if (weight > 0 && source->class_weights)
        weight *= source->class_weights[(int64_t)view_real(&source->labels, row)];
    return weight;
}

typedef struct flag_members_args {
    weight_source source;
    int32_t *flags;
    int64_t count;
} flag_members_args;

PORTABLE void flag_members_row(const flag_members_args *args, int64_t row)
{
    args->flags[row] = source_weight(&args->source, row) > 0;
}

enum { HEAVIEST_LANE, LIGHTEST_LANE /* complemented */ };

typedef struct weigh_members_args {
    weight_source source;
    const int32_t *rows;
    double *weights;
    int64_t count;
    uint64_t *result;
} weigh_members_args;

PORTABLE void weigh_members_row(const weigh_members_args *args, int64_t member, uint64_t *lanes)
{
    double weight = source_weight(&args->source, args->rows[member]);
    args->weights[member] = weight;
    lanes[HEAVIEST_LANE] = fold_max(lanes[HEAVIEST_LANE], bits_of(weight));
    lanes[LIGHTEST_LANE] = fold_max(lanes[LIGHTEST_LANE], ~bits_of(weight));
}

typedef struct grid_weights_args {
    const double *weights;
    double scale;
    uint64_t *integers;
    int64_t count;
} grid_weights_args;

PORTABLE void grid_weights_row(const grid_weights_args *args, int64_t member)
{
    args->integers[member] = (uint64_t)ceil(args->weights[member] * args->scale);
}

/* One Philox draw makes this many 64-bit numbers. */
enum { NUMBERS_PER_DRAW = 2 };

PORTABLE uint64_t random_number(const random_words *words, int which)
{
    return which ? (uint64_t)words->word[3] << 32 | words->word[2]
                 : (uint64_t)words->word[1] << 32 | words->word[0];
}

/* Maps a uniform number to a uniform one below `limit`. */
PORTABLE uint64_t number_below(uint64_t number, uint64_t limit)
{
    return (uint64_t)((uint128)number * limit >> 64);
}

/* Maps a uniform number to a member, with a chance in proportion to its weight. -1 if it is
 * another worker's. */
PORTABLE int64_t member_at(const population *members, uint64_t number)
{
    uint64_t place = number_below(number, members->all_spans) - members->first;
    if (!members->starts)
        return place < (uint64_t)members->count ? (int64_t)place : -1;
    if (place >= members->starts[members->count])
        return -1;
    int64_t member = 0;
    for (int64_t length = members->count; length > 1; length -= length / 2)
        member += members->starts[member + length / 2] <= place ? length / 2 : 0;
    return member;
}

/* Each tree's bag is `draws` members, drawn with replacement. */
typedef struct bagging {
    population members;
    int64_t draws;
    uint64_t seed;
} bagging;

/* The trees' draws are numbered one tree after another, NUMBERS_PER_DRAW to an item. */
typedef struct fill_bags_args {
    bagging bags;
    int64_t first_tree;
    int32_t *counts; /* [tree][member], zeroed */
    int64_t first_item;
    int64_t count;
} fill_bags_args;

PORTABLE void fill_bags_row(const fill_bags_args *args, int64_t row)
{
    const bagging *bags = &args->bags;
    int64_t items = ceiling_division(bags->draws, NUMBERS_PER_DRAW);
    int64_t item = args->first_item + row;
    int64_t tree = item / items;
    int64_t index = item - tree * items;
    random_words words = random_draw(bags->seed, RANDOM_BOOTSTRAP, (uint64_t)index,
                                     (uint32_t)(args->first_tree + tree));
    int32_t *counts = args->counts + tree * bags->members.count;
    UNROLL
    for (int i = 0; i < NUMBERS_PER_DRAW; i++) {
        int64_t member = member_at(&bags->members, random_number(&words, i));
        if (member >= 0 && index * NUMBERS_PER_DRAW + i < bags->draws)
            atomic_add32(&counts[member], 1);
    }
}

#endif
