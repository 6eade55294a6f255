/* The ops behind primitives.h. */
#ifndef PRIMITIVES_OPS_H
#define PRIMITIVES_OPS_H

#include "core/backend.h"
#include "primitives/bisect.h"
#include "primitives/pairs.h"
#include "primitives/union_find.h"

RISQ_BEGIN

/* An op that needs working memory is run twice. With `memory` NULL it only writes the bytes that
 * it needs to `*size`, on the host. */
typedef struct workspace {
    void *memory;
    size_t *size;
} workspace;

/* The pairs start on side 0. The op writes the side that they end on to `*final_side`, on the
 * host. */
typedef struct radix_sort_args {
    void *keys[2];
    int32_t *values[2];
    int width; /* of a key: 4 or 8 bytes */
    int bits;
    int64_t count;
    int *final_side;
    workspace work;
} radix_sort_args;

typedef struct scan_args {
    void *values;
    int64_t count;
    int limbs; /* 0 for int32 */
    workspace work;
} scan_args;

typedef struct enumerate_args {
    int32_t *rows;
    int64_t count;
} enumerate_args;

PORTABLE void enumerate_row(const enumerate_args *args, int64_t row)
{
    args->rows[row] = (int32_t)row;
}

typedef struct gather_args {
    void *target;
    const void *source;
    const int32_t *rows;
    int64_t count;
    int width;
} gather_args;

PORTABLE void gather_row(const gather_args *args, int64_t row)
{
    int32_t from = args->rows[row];
    if (args->width == 8)
        ((uint64_t *)args->target)[row] = ((const uint64_t *)args->source)[from];
    else
        ((uint32_t *)args->target)[row] = ((const uint32_t *)args->source)[from];
}

typedef struct list_selected_args {
    const int32_t *ranks;
    int32_t *rows;
    int64_t count;
} list_selected_args;

PORTABLE void list_selected_row(const list_selected_args *args, int64_t row)
{
    if (args->ranks[row + 1] != args->ranks[row])
        args->rows[args->ranks[row]] = (int32_t)row;
}

typedef struct find_key_starts_args {
    const void *keys;
    int width;
    int ignored_bits;
    int64_t key_count;
    int32_t *starts;
    int64_t count;
} find_key_starts_args;

PORTABLE void find_key_starts_row(const find_key_starts_args *args, int64_t key)
{
    args->starts[key] = (int32_t)first_at_least(args->keys, args->width, 0, args->key_count,
                                                (uint64_t)key << args->ignored_bits);
}

typedef struct find_set_roots_args {
    int32_t *parents;
    int32_t *roots;
    int64_t count;
} find_set_roots_args;

PORTABLE void find_set_roots_row(const find_set_roots_args *args, int64_t item)
{
    args->roots[item] = find_set_root(args->parents, (int32_t)item);
}

enum { MARKS_IN_WORD = 32 };

typedef struct list_marked_args {
    const uint32_t *marks;
    const int32_t *marks_before; /* each word */
    int32_t *rows;
    int64_t count; /* words */
} list_marked_args;

/* Adds to each part's sums the products of each two columns of its rows. Only the lower triangle
 * is sure to be written. */
typedef struct cross_products_args {
    const struct openblas *host_blas;
    const double *rows; /* [part][part_rows][width] */
    int32_t parts;
    int32_t part_rows;
    int32_t width;
    double *sums; /* [part][width][width] */
} cross_products_args;

// clang-format off
#define PRIMITIVES_OPS(OP) \
    OP(radix_sort) OP(scan) OP(enumerate) OP(gather) OP(list_selected) OP(list_marked) \
    OP(find_key_starts) OP(find_set_roots) OP(cross_products) OP(invert_lengths) \
    OP(sample_origin) OP(choose_centre) OP(size_samples) OP(choose_scale) \
    OP(draw_sketch) OP(plan_pairs)
// clang-format on
DECLARE_OPS(primitives, PRIMITIVES_OPS)

RISQ_END

#endif
