/* The ops behind primitives.h. */
#ifndef PRIMITIVES_OPS_H
#define PRIMITIVES_OPS_H

#include "core/backend.h"

RISQ_BEGIN

/* An op that needs working memory is run twice. With `memory` NULL it only writes the bytes that
 * it needs to `*size`, on the host. */
typedef struct workspace {
    void *memory;
    size_t *size;
} workspace;

typedef struct radix_sort_args {
    uint64_t *keys;
    int32_t *values;
    uint64_t *spare_keys;
    int32_t *spare_values;
    int64_t count;
    int bits;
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

#define PRIMITIVES_OPS(OP) OP(radix_sort) OP(scan) OP(enumerate) OP(gather) OP(list_selected)
DECLARE_OPS(primitives, PRIMITIVES_OPS)

RISQ_END

#endif
