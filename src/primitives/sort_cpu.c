/* A least-significant-digit radix sort. In each pass every thread counts the digits of its own
 * share, and then moves that share to the places that the counts of all of them give it. */
#include "core/cpu.h"
#include "primitives/ops.h"

enum { MOST_DIGIT_BITS = 11, MOST_DIGITS = 1 << MOST_DIGIT_BITS, LEAST_SHARE = 1 << 15 };

typedef struct sort_pass {
    const uint64_t *keys;
    const int32_t *values;
    uint64_t *next_keys;
    int32_t *next_values;
    int64_t share;
    int shift;
    uint64_t mask;
    int64_t (*places)[MOST_DIGITS]; /* by share and digit: a count, then the next free place */
} sort_pass;

static void count_digits(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sort_pass pass = *(const sort_pass *)args;
    int64_t *counts = pass.places[begin / pass.share];
    memset(counts, 0, (pass.mask + 1) * sizeof *counts);
    for (int64_t i = begin; i < end; i++)
        counts[pass.keys[i] >> pass.shift & pass.mask]++;
}

static void assign_places(const sort_pass *pass, int64_t shares)
{
    int64_t next = 0;
    for (uint64_t digit = 0; digit <= pass->mask; digit++) {
        for (int64_t share = 0; share < shares; share++) {
            int64_t count = pass->places[share][digit];
            pass->places[share][digit] = next;
            next += count;
        }
    }
}

static void move_pairs(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const sort_pass pass = *(const sort_pass *)args;
    int64_t *places = pass.places[begin / pass.share];
    for (int64_t i = begin; i < end; i++) {
        int64_t place = places[pass.keys[i] >> pass.shift & pass.mask]++;
        pass.next_keys[place] = pass.keys[i];
        pass.next_values[place] = pass.values[i];
    }
}

risq_status radix_sort_cpu(const executor *on, const radix_sort_args *args)
{
    int64_t share = MAX(ceiling_division(args->count, on->threads), LEAST_SHARE);
    int64_t shares = ceiling_division(args->count, share);
    if (!args->work.memory) {
        *args->work.size = (size_t)shares * MOST_DIGITS * sizeof(int64_t);
        return RISQ_OK;
    }
    /* An even number of passes ends in the caller's arrays. */
    int passes = 2 * (int)ceiling_division(args->bits, INT64_C(2) * MOST_DIGIT_BITS);
    int digit_bits = (int)ceiling_division(args->bits, passes);
    uint64_t *keys[2] = {args->keys, args->spare_keys};
    int32_t *values[2] = {args->values, args->spare_values};
    for (int i = 0; i < passes; i++) {
        sort_pass pass = {.keys = keys[i % 2],
                          .values = values[i % 2],
                          .next_keys = keys[1 - i % 2],
                          .next_values = values[1 - i % 2],
                          .share = share,
                          .shift = i * digit_bits,
                          .mask = (UINT64_C(1) << digit_bits) - 1,
                          .places = args->work.memory};
        parallel_for(on, args->count, share, count_digits, &pass);
        assign_places(&pass, shares);
        parallel_for(on, args->count, share, move_pairs, &pass);
    }
    return RISQ_OK;
}
