/* Out-of-bag predictions and their score: the steps that are independent for each row. */
#ifndef FOREST_OUT_OF_BAG_MATH_H
#define FOREST_OUT_OF_BAG_MATH_H

#include "forest/population_math.h"

/* What the trees that did not draw each row have said of it. */
typedef struct ballots {
    double *sums;    /* [row][width]; with two classes, only class 1's until they are finished */
    int32_t *voters; /* for each row */
    int32_t width;   /* the classes, or 1 */
    int32_t leaf_size;
} ballots;

typedef struct number_members_args {
    const int32_t *rows;
    int32_t *members; /* for each row; the others keep their -1 */
    int64_t count;
} number_members_args;

PORTABLE void number_members_row(const number_members_args *args, int64_t member)
{
    args->members[args->rows[member]] = (int32_t)member;
}

typedef struct cast_votes_args {
    ballots box;
    const int32_t *members; /* each row's, or -1; NULL for the same */
    int64_t member_count;
    const int32_t *counts;      /* [tree][member] */
    const int32_t *leaves;      /* [row][tree] */
    const int64_t *first_nodes; /* of each tree among `values` */
    const float *values;
    int32_t trees;
    int64_t count;
} cast_votes_args;

PORTABLE void cast_votes_row(const cast_votes_args *args, int64_t row)
{
    const ballots *box = &args->box;
    int64_t member = args->members ? args->members[row] : row;
    double *sums = box->sums + (row + 1) * box->width - box->leaf_size;
    for (int64_t tree = 0; tree < args->trees; tree++) {
        if (member >= 0 && args->counts[tree * args->member_count + member])
            continue;
        int64_t leaf = args->first_nodes[tree] + args->leaves[row * args->trees + tree];
        for (int32_t i = 0; i < box->leaf_size; i++)
            sums[i] += args->values[leaf * box->leaf_size + i];
        box->voters[row]++;
    }
}

typedef struct count_votes_args {
    ballots box;
    double intercept;
    int64_t *choices; /* NULL for a regressor */
    int64_t count;
    uint64_t *result; /* the rows with no vote */
} count_votes_args;

/* Turns the sums into predictions. */
PORTABLE void count_votes_row(const count_votes_args *args, int64_t row, uint64_t *lanes)
{
    const ballots *box = &args->box;
    double *sums = box->sums + row * box->width;
    double whole = box->voters[row];
    lanes[0] += whole == 0;
    if (!args->choices) {
        *sums = whole > 0 ? args->intercept + *sums / whole : 0;
        return;
    }
    if (box->leaf_size == 1)
        sums[0] = whole - sums[1];
    whole = 0;
    for (int32_t i = 0; i < box->width; i++)
        whole += sums[i];
    int32_t choice = 0;
    for (int32_t i = 0; i < box->width && whole > 0; i++) {
        sums[i] /= whole;
        choice = sums[i] > sums[choice] ? i : choice;
    }
    args->choices[row] = choice;
}

/* A regressor's sums are of terms that these scales take to integers. */
enum { MISS_LANE, SPREAD_LANE, SQUARED_SPREAD_LANE };

typedef struct score_votes_args {
    column_view labels;
    population members;
    const int64_t *choices; /* or NULL for `predictions` */
    const double *predictions;
    double lowest; /* of the labels */
    double miss_scale;
    double spread_scale;
    double unit; /* what a term of 1 counts */
    int64_t count;
    uint64_t *result;
} score_votes_args;

typedef score_votes_args find_worst_vote_args;

PORTABLE void find_worst_vote_row(const score_votes_args *args, int64_t member, uint64_t *lanes)
{
    int64_t row = member_row(&args->members, member);
    double miss = fabs(view_real(&args->labels, row) - args->predictions[row]);
    lanes[MISS_LANE] = fold_max(lanes[MISS_LANE], bits_of(miss));
}

PORTABLE void score_votes_row(const score_votes_args *args, int64_t member, uint64_t *lanes)
{
    int64_t row = member_row(&args->members, member);
    double label = view_real(&args->labels, row);
    if (args->choices) {
        lanes[MISS_LANE] += (double)args->choices[row] != label;
        return;
    }
    double miss = (label - args->predictions[row]) * args->miss_scale;
    double spread = (label - args->lowest) * args->spread_scale;
    lanes[MISS_LANE] += (uint64_t)(miss * miss * args->unit + 0.5);
    lanes[SPREAD_LANE] += (uint64_t)(spread * args->unit + 0.5);
    lanes[SQUARED_SPREAD_LANE] += (uint64_t)(spread * spread * args->unit + 0.5);
}

#endif
