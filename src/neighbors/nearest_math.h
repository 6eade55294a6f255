/* Keeping each query's nearest points. A seeker has a heap of them, the furthest on top, whose gap
 * is its reach. Of equal gaps, the higher row is the further. */
#ifndef NEIGHBORS_NEAREST_MATH_H
#define NEIGHBORS_NEAREST_MATH_H

#include "primitives/pairs.h"

typedef struct heap_arrays {
    double *gaps;
    int32_t *rows;
} heap_arrays;

PORTABLE bool is_further(double gap, int32_t row, double other_gap, int32_t other_row)
{
    return gap > other_gap || (gap == other_gap && row > other_row);
}

PORTABLE void replace_top(heap_arrays heap, int32_t size, double gap, int32_t row)
{
    int64_t at = 0;
    for (int64_t child = 1; child < size; child = 2 * at + 1) {
        child += child + 1 < size && is_further(heap.gaps[child + 1], heap.rows[child + 1],
                                                heap.gaps[child], heap.rows[child]);
        if (!is_further(heap.gaps[child], heap.rows[child], gap, row))
            break;
        heap.gaps[at] = heap.gaps[child];
        heap.rows[at] = heap.rows[child];
        at = child;
    }
    heap.gaps[at] = gap;
    heap.rows[at] = row;
}

PORTABLE void offer_to_heap(heap_arrays heap, int32_t size, double gap, int32_t row)
{
    if (is_further(heap.gaps[0], heap.rows[0], gap, row))
        replace_top(heap, size, gap, row);
}

typedef struct keep_nearest_args {
    pair_job pairs;
    int32_t size;
    bool skips_self;
    heap_arrays first;  /* [query][size], of part 0 */
    heap_arrays others; /* [part - 1][query][size] */
    int64_t count;      /* queries */
} keep_nearest_args;

PORTABLE heap_arrays heap_of(const keep_nearest_args *args, int64_t query, int32_t part)
{
    heap_arrays heap = part ? args->others : args->first;
    int64_t first = ((part ? part - 1 : 0) * args->count + query) * args->size;
    heap.gaps += first;
    heap.rows += first;
    return heap;
}

PORTABLE void keep_nearest_begin(const keep_nearest_args *args, seeker *self)
{
    heap_arrays heap = heap_of(args, self->row, self->part);
    for (int32_t i = 0; i < args->size; i++) {
        heap.gaps[i] = INFINITY;
        heap.rows[i] = INT32_MAX;
    }
    self->reach = INFINITY;
}

PORTABLE void keep_nearest_visit(const keep_nearest_args *args, seeker *self, int32_t row)
{
    heap_arrays heap = heap_of(args, self->row, self->part);
    bool is_late_duplicate = self->reach == 0 && row > heap.rows[0];
    if (is_late_duplicate || (args->skips_self && row == self->row))
        return;
    offer_to_heap(heap, args->size, gap_to(&args->pairs, self, row), row);
    self->reach = heap.gaps[0];
}

PORTABLE void keep_nearest_end(const keep_nearest_args *args, const seeker *self)
{
    (void)args;
    (void)self;
}

/* Merges a query's heaps into the first, sorts that, and turns its gaps into distances. */
typedef keep_nearest_args order_nearest_args;

PORTABLE void order_nearest_row(const order_nearest_args *args, int64_t query)
{
    heap_arrays heap = heap_of(args, query, 0);
    for (int32_t part = 1; part < args->pairs.parts; part++) {
        heap_arrays other = heap_of(args, query, part);
        for (int32_t i = 0; i < args->size; i++)
            offer_to_heap(heap, args->size, other.gaps[i], other.rows[i]);
    }
    for (int32_t last = args->size - 1; last >= 0; last--) {
        double gap = heap.gaps[0];
        int32_t row = heap.rows[0];
        replace_top(heap, last, heap.gaps[last], heap.rows[last]);
        heap.gaps[last] = distance_of_gap(args->pairs.points.set.distance, gap);
        heap.rows[last] = row;
    }
}

#endif
