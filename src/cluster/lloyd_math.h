/* A round of k-means. Clusters' sums are integers, so a row that changes cluster can be taken out
 * of one exactly, and the rows that stay cost nothing. */
#ifndef CLUSTER_LLOYD_MATH_H
#define CLUSTER_LLOYD_MATH_H

#include "cluster/weight_math.h"
#include "primitives/pairs.h"

/* The points are the queries. A row's last centre gives it a reach that few others are within. */
typedef struct assign_rows_args {
    pair_job pairs;
    int32_t *labels; /* -1 for none yet */
    double *gaps;
} assign_rows_args;

PORTABLE void assign_rows_begin(const assign_rows_args *args, seeker *self)
{
    int32_t label = args->labels[self->row];
    self->tally = label;
    self->reach = label < 0 ? INFINITY : gap_to(&args->pairs, self, label);
}

PORTABLE void assign_rows_visit(const assign_rows_args *args, seeker *self, int32_t centre)
{
    if (centre == self->tally)
        return;
    double gap = gap_to(&args->pairs, self, centre);
    if (gap < self->reach || (gap == self->reach && centre < self->tally)) {
        self->reach = gap;
        self->tally = centre;
    }
}

PORTABLE void assign_rows_end(const assign_rows_args *args, const seeker *self)
{
    args->labels[self->row] = (int32_t)self->tally;
    args->gaps[self->row] = self->reach;
}

/* A sum is a whole part and some fractions, each 2^LIMB_BITS times finer, with no carries. */
enum { LIMB_BITS = 31, MOST_SUM_LIMBS = 32 };
#define LIMB_SCALE 0x1p31

/* Threads add to different copies of the sums. After its columns a cluster has its weight. */
typedef struct cluster_sums {
    int64_t *cells; /* [copy][cluster][limb][width + 1] */
    int32_t limbs;
    int32_t copies;
    int32_t clusters;
    int32_t width;
    double cell_scale;
    double weight_scale;
} cluster_sums;

PORTABLE int64_t *sums_of(const cluster_sums *sums, int64_t copy, int64_t cluster)
{
    return sums->cells + (copy * sums->clusters + cluster) * sums->limbs * (sums->width + 1);
}

/* Brings the sums up to date: each row that is counted under another label than its own moves. */
typedef struct move_rows_args {
    real_matrix points;
    weighted_rows weights;
    cluster_sums sums;
    const int32_t *labels;
    int32_t *counted; /* -1 for nowhere */
} move_rows_args;

PORTABLE double term_of(const move_rows_args *args, int64_t row, double weight, int32_t column)
{
    return column < args->sums.width
               ? weight * matrix_at(&args->points, row, column) * args->sums.cell_scale
               : weight * args->sums.weight_scale;
}

/* Leaves the rest of the term, in the units of the next limb. */
PORTABLE int64_t take_limb(double *term)
{
    int64_t limb = (int64_t)*term;
    *term = (*term - (double)limb) * LIMB_SCALE;
    return limb;
}

PORTABLE double read_sum(const cluster_sums *sums, int64_t cluster, int32_t column)
{
    double total = 0;
    for (int64_t limb = sums->limbs - 1; limb >= 0; limb--) {
        int64_t part = 0;
        for (int32_t copy = 0; copy < sums->copies; copy++)
            part += sums_of(sums, copy, cluster)[limb * (sums->width + 1) + column];
        total = total / LIMB_SCALE + (double)part;
    }
    return total / (column < sums->width ? sums->cell_scale : sums->weight_scale);
}

/* Adds all the copies into one, for the other workers. */
typedef struct add_copies_args {
    cluster_sums sums;
    int64_t *totals;
    int64_t count; /* the cells of a copy */
} add_copies_args;

PORTABLE void add_copies_row(const add_copies_args *args, int64_t cell)
{
    int64_t total = 0;
    for (int32_t copy = 0; copy < args->sums.copies; copy++)
        total += sums_of(&args->sums, copy, 0)[cell];
    args->totals[cell] = total;
}

/* The centres' squared moves, in units of which the tolerance is SHIFT_ALLOWED; and how many have
 * no weight, and stay. */
enum { CENTRES_SHIFT, CENTRES_EMPTY };
enum { SHIFT_ALLOWED = 1 << 30 };

typedef struct settle_centres_args {
    cluster_sums sums;
    real_matrix centres;
    double tolerance;
    int32_t *is_empty;
    int64_t count; /* cells */
    uint64_t *result;
} settle_centres_args;

PORTABLE void settle_centres_row(const settle_centres_args *args, int64_t cell, uint64_t *lanes)
{
    const real_matrix *centres = &args->centres;
    int64_t cluster = cell / centres->width;
    int32_t column = (int32_t)(cell % centres->width);
    double weight = read_sum(&args->sums, cluster, centres->width);
    if (column == 0) {
        args->is_empty[cluster] = weight == 0;
        lanes[CENTRES_EMPTY] += weight == 0;
    }
    if (weight == 0)
        return;
    double old = matrix_cell(centres, centres->is_double, cell);
    set_matrix_cell(centres, cell, read_sum(&args->sums, cluster, column) / weight);
    double move = matrix_cell(centres, centres->is_double, cell) - old;
    if (move != 0) {
        double share = move * move < 2 * args->tolerance ? move * move / args->tolerance : 2;
        lanes[CENTRES_SHIFT] += (uint64_t)(share * SHIFT_ALLOWED) + 1;
    }
}

/* Gives the empty clusters the furthest rows. */
typedef struct fill_empty_args {
    const int32_t *clusters;
    const int32_t *rows; /* -1 for another worker's */
    int32_t *labels;
    int64_t count;
} fill_empty_args;

PORTABLE void fill_empty_row(const fill_empty_args *args, int64_t place)
{
    if (args->rows[place] >= 0)
        args->labels[args->rows[place]] = args->clusters[place];
}

typedef struct measure_centres_args {
    point_set points;
    point_set centres;
    real_matrix distances;
    int64_t count; /* cells */
} measure_centres_args;

PORTABLE void measure_centres_row(const measure_centres_args *args, int64_t cell)
{
    int64_t clusters = args->distances.width;
    set_matrix_cell(
        &args->distances, cell,
        sqrt(gap_between(&args->points, cell / clusters, &args->centres, cell % clusters)));
}

#endif
