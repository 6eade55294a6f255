#include "primitives/primitives.h"

#include "primitives/ops.h"

/* Runs an op that takes a workspace: once to size it, once to work. */
#define RUN_WITH_WORKSPACE(context, name, ...)                                     \
    do {                                                                           \
        size_t size = 0;                                                           \
        char *memory;                                                              \
        TRY(RUN(context, primitives, name, .work = {NULL, &size}, __VA_ARGS__));   \
        TRY(SCRATCH(context, memory, (int64_t)size));                              \
        TRY(RUN(context, primitives, name, .work = {memory, &size}, __VA_ARGS__)); \
    } while (0)

risq_status enumerate_rows(risq_context *context, int32_t *rows, int64_t count)
{
    return RUN(context, primitives, enumerate, .rows = rows, .count = count);
}

risq_status sort_between(risq_context *context, pair_arrays *pairs, pair_arrays *spare, int width,
                         int64_t count, int bits)
{
    if (count < 2 || bits == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    const pair_arrays sides[2] = {*pairs, *spare};
    int side = 0;
    RUN_WITH_WORKSPACE(context, radix_sort, .keys = {pairs->keys, spare->keys},
                       .values = {pairs->values, spare->values}, .width = width, .bits = bits,
                       .count = count, .final_side = &side);
    *pairs = sides[side];
    *spare = sides[!side];
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status sort_pairs(risq_context *context, uint64_t *keys, int32_t *values, int64_t count,
                       int bits)
{
    if (count < 2 || bits == 0)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    pair_arrays pairs = {keys, values}, spare;
    TRY(scratch_allocate(context, count, sizeof *keys, &spare.keys));
    TRY(SCRATCH(context, spare.values, count));
    TRY(sort_between(context, &pairs, &spare, sizeof *keys, count, bits));
    if (pairs.values != values) {
        TRY(copy_memory(context, keys, pairs.keys, count * (int64_t)sizeof *keys));
        TRY(copy_memory(context, values, pairs.values, count * (int64_t)sizeof *values));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status find_key_starts(risq_context *context, const void *keys, int width, int64_t count,
                            int ignored_bits, int64_t end, int32_t *starts)
{
    return RUN(context, primitives, find_key_starts, .keys = keys, .width = width,
               .ignored_bits = ignored_bits, .key_count = count, .starts = starts,
               .count = end + 1);
}

risq_status find_set_roots(risq_context *context, int32_t *parents, int64_t count, int32_t *roots)
{
    return RUN(context, primitives, find_set_roots, .parents = parents, .roots = roots,
               .count = count);
}

static risq_status scan_items(risq_context *context, void *values, int64_t count, int limbs)
{
    scope_mark mark = scope_open(context);
    int64_t width = limbs ? limbs * (int64_t)sizeof(uint64_t) : (int64_t)sizeof(int32_t);
    TRY(fill_memory(context, (char *)values + count * width, 0, width));
    RUN_WITH_WORKSPACE(context, scan, .values = values, .count = count + 1, .limbs = limbs);
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status prefix_sums(risq_context *context, int32_t *values, int64_t count)
{
    return scan_items(context, values, count, 0);
}

risq_status wide_prefix_sums(risq_context *context, uint64_t *values, int64_t count, int limbs)
{
    return scan_items(context, values, count, limbs);
}

static risq_status make_room_for_chosen(risq_context *context, int32_t *tallies, int64_t count,
                                        selection *chosen)
{
    int32_t total;
    TRY(prefix_sums(context, tallies, count));
    TRY(DOWNLOAD(context, &total, tallies + count, 1));
    chosen->count = total;
    return SCRATCH(context, chosen->rows, total);
}

risq_status select_rows(risq_context *context, int32_t *flags, int64_t count, selection *chosen)
{
    TRY(make_room_for_chosen(context, flags, count, chosen));
    return RUN(context, primitives, list_selected, .ranks = flags, .rows = chosen->rows,
               .count = count);
}

risq_status list_flagged(risq_context *context, int32_t *flags, int64_t count, int32_t *rows)
{
    TRY(prefix_sums(context, flags, count));
    return RUN(context, primitives, list_selected, .ranks = flags, .rows = rows, .count = count);
}

risq_status select_marked(risq_context *context, const uint32_t *marks, int32_t *tallies,
                          int64_t words, selection *chosen)
{
    TRY(make_room_for_chosen(context, tallies, words, chosen));
    return RUN(context, primitives, list_marked, .marks = marks, .marks_before = tallies,
               .rows = chosen->rows, .count = words);
}

risq_status list_marked(risq_context *context, const uint32_t *marks, int32_t *tallies,
                        int64_t words, int32_t *rows)
{
    TRY(prefix_sums(context, tallies, words));
    return RUN(context, primitives, list_marked, .marks = marks, .marks_before = tallies,
               .rows = rows, .count = words);
}

risq_status gather_items(risq_context *context, void *target, const void *source, int width,
                         const int32_t *rows, int64_t count)
{
    return RUN(context, primitives, gather, .target = target, .source = source, .rows = rows,
               .count = count, .width = width);
}

int compare_words(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

int compare_indices(const void *a, const void *b)
{
    int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    return (left > right) - (left < right);
}
