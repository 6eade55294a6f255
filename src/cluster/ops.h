#ifndef CLUSTER_OPS_H
#define CLUSTER_OPS_H

#include "cluster/dbscan_math.h"
#include "cluster/lloyd_math.h"
#include "cluster/silhouette_math.h"
#include "cluster/start_math.h"
#include "core/backend.h"

RISQ_BEGIN

typedef struct copy_rows_args {
    real_matrix source;
    const int32_t *rows; /* NULL for the first; -1 gives zeros */
    real_matrix target;
    int64_t count; /* cells */
} copy_rows_args;

PORTABLE void copy_rows_row(const copy_rows_args *args, int64_t cell)
{
    int64_t place = cell / args->source.width, row = args->rows ? args->rows[place] : place;
    int32_t column = (int32_t)(cell % args->source.width);
    set_matrix_cell(&args->target, cell, row < 0 ? 0 : matrix_at(&args->source, row, column));
}

typedef struct mark_used_args {
    const int32_t *labels;
    int32_t *is_used;
    int64_t count;
} mark_used_args;

PORTABLE void mark_used_row(const mark_used_args *args, int64_t row)
{
    atomic_max32((uint32_t *)&args->is_used[args->labels[row]], 1);
}

typedef struct blank_values_args {
    double *values;
    int64_t count;
} blank_values_args;

PORTABLE void blank_values_row(const blank_values_args *args, int64_t row)
{
    args->values[row] = the_nan();
}

// clang-format off
#define CLUSTER_OPS(OP) \
    OP(copy_rows) OP(mark_used) OP(blank_values) OP(largest_product) OP(sum_products) OP(key_rows) \
    OP(assign_rows) OP(move_rows) OP(add_copies) OP(settle_centres) OP(fill_empty) \
    OP(measure_centres) \
    OP(list_potentials) OP(draw_candidates) OP(try_candidates) OP(choose_candidate) OP(join_centre) \
    OP(find_cores) OP(link_cores) OP(size_sets) OP(flag_unlinked) OP(flag_roots) OP(label_cores) \
    OP(label_edges) OP(key_clusters) OP(lay_out_bands) OP(find_silhouettes)
// clang-format on
DECLARE_OPS(cluster, CLUSTER_OPS)

RISQ_END

#endif
