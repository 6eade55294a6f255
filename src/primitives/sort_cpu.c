/* A most-significant-digit radix sort. A run of pairs is split by the highest bits in which its
 * keys differ, into buckets on the other side, and each bucket is then a run. So only the first
 * pass goes through main memory, and a run of equal keys ends early.
 *
 * All threads split a long run together: each counts the digits of its own share, and then moves
 * that share to the places that the counts of all of them give it. Short runs get a thread each. */
#include "core/context.h"
#include "core/cpu.h"
#include "primitives/ops.h"

enum {
    MOST_DIGIT_BITS = 11,
    MOST_DIGITS = 1 << MOST_DIGIT_BITS,
    LEAST_SHARE = 1 << 15,
    MOST_INSERTED = 24,
    PLACES_AHEAD = 16
};

typedef struct run {
    int64_t begin;
    int64_t end;
    int side;
} run;

typedef struct digit {
    int shift;
    uint64_t mask;
} digit;

typedef struct share {
    uint64_t differences;
    int64_t places[MOST_DIGITS]; /* a count, then the next free place */
} share;

PORTABLE uint64_t key_at(const radix_sort_args *sort, int side, int64_t at)
{
    return sort->width == 4 ? ((const uint32_t *)sort->keys[side])[at]
                            : ((const uint64_t *)sort->keys[side])[at];
}

PORTABLE void put_pair(const radix_sort_args *sort, int side, int64_t at, uint64_t key,
                       int32_t value)
{
    if (sort->width == 4)
        ((uint32_t *)sort->keys[side])[at] = (uint32_t)key;
    else
        ((uint64_t *)sort->keys[side])[at] = key;
    sort->values[side][at] = value;
}

/* The bits in which some key differs from `first`. */
VECTORIZED static uint64_t find_differences(const radix_sort_args *sort, run pairs, uint64_t first)
{
    uint64_t differences = 0;
    for (int64_t at = pairs.begin; at < pairs.end; at++)
        differences |= key_at(sort, pairs.side, at) ^ first;
    return differences;
}

/* It leaves a few pairs in each bucket. */
static digit choose_digit(run pairs, uint64_t differences)
{
    int top = bit_length(differences);
    int bits = MIN(MIN(top, MOST_DIGIT_BITS), bit_length((uint64_t)(pairs.end - pairs.begin) / 2));
    return (digit){top - bits, (UINT64_C(1) << bits) - 1};
}

static void count_digits(const radix_sort_args *args, run pairs, digit by, int64_t *counts)
{
    const radix_sort_args sort = *args;
    memset(counts, 0, (by.mask + 1) * sizeof *counts);
    for (int64_t at = pairs.begin; at < pairs.end; at++)
        counts[key_at(&sort, pairs.side, at) >> by.shift & by.mask]++;
}

static void assign_places(share *shares, int64_t share_count, digit by, int64_t next)
{
    for (uint64_t bucket = 0; bucket <= by.mask; bucket++) {
        for (int64_t i = 0; i < share_count; i++) {
            int64_t count = shares[i].places[bucket];
            shares[i].places[bucket] = next;
            next += count;
        }
    }
}

static void move_pairs(const radix_sort_args *args, run pairs, digit by, int64_t *places)
{
    const radix_sort_args sort = *args;
    for (int64_t at = pairs.begin; at < pairs.end; at++) {
        uint64_t key = key_at(&sort, pairs.side, at);
        int64_t place = places[key >> by.shift & by.mask]++;
        /* The processor cannot follow so many buckets by itself. */
        int64_t later = MIN(place + PLACES_AHEAD, sort.count - 1);
        prefetch((const char *)sort.keys[!pairs.side] + later * sort.width);
        prefetch(sort.values[!pairs.side] + later);
        put_pair(&sort, !pairs.side, place, key, sort.values[pairs.side][at]);
    }
}

static void copy_to_final_side(const radix_sort_args *sort, run pairs)
{
    int side = *sort->final_side;
    size_t count = (size_t)(pairs.end - pairs.begin);
    if (pairs.side == side)
        return;
    memcpy((char *)sort->keys[side] + pairs.begin * sort->width,
           (char *)sort->keys[!side] + pairs.begin * sort->width, count * (size_t)sort->width);
    memcpy(sort->values[side] + pairs.begin, sort->values[!side] + pairs.begin,
           count * sizeof(int32_t));
}

static void insert_on_final_side(const radix_sort_args *args, run pairs)
{
    const radix_sort_args sort = *args;
    int side = *sort.final_side;
    for (int64_t next = pairs.begin; next < pairs.end; next++) {
        uint64_t key = key_at(&sort, pairs.side, next);
        int32_t value = sort.values[pairs.side][next];
        int64_t at = next;
        for (; at > pairs.begin && key_at(&sort, side, at - 1) > key; at--)
            put_pair(&sort, side, at, key_at(&sort, side, at - 1), sort.values[side][at - 1]);
        put_pair(&sort, side, at, key, value);
    }
}

/* It recurses at most 16 deep, since a digit that is not a key's last has 4 bits or more. */
static void sort_alone(const radix_sort_args *sort, run pairs)
{
    if (pairs.end - pairs.begin <= MOST_INSERTED) {
        insert_on_final_side(sort, pairs);
        return;
    }
    uint64_t differences = find_differences(sort, pairs, key_at(sort, pairs.side, pairs.begin));
    if (differences) {
        digit by = choose_digit(pairs, differences);
        share all;
        count_digits(sort, pairs, by, all.places);
        assign_places(&all, 1, by, pairs.begin);
        move_pairs(sort, pairs, by, all.places);
        pairs.side = !pairs.side;
        /* Short buckets in a row are inserted together: no pair moves past its own bucket. */
        int64_t begin = pairs.begin;
        for (uint64_t bucket = 0; by.shift > 0 && bucket <= by.mask; begin = all.places[bucket++]) {
            bool is_long = all.places[bucket] - begin > MOST_INSERTED;
            if (!is_long && bucket < by.mask)
                continue;
            insert_on_final_side(sort, (run){pairs.begin, begin, pairs.side});
            sort_alone(sort, (run){begin, all.places[bucket], pairs.side});
            pairs.begin = all.places[bucket];
        }
    }
    copy_to_final_side(sort, pairs);
}

/* The splitting of a long run. */
typedef struct split {
    const radix_sort_args *sort;
    run pairs;
    int64_t share_size;
    share *shares;
    enum { FIND_DIFFERENCES, COUNT_DIGITS, MOVE_PAIRS, COPY_PAIRS } step;
    digit by;
    int64_t longest_alone;
    int64_t bounds[MOST_DIGITS + 1]; /* of the buckets */
} split;

static void step_on_share(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const split *s = args;
    share *own = &s->shares[begin / s->share_size];
    run pairs = {s->pairs.begin + begin, s->pairs.begin + end, s->pairs.side};
    if (s->step == FIND_DIFFERENCES)
        own->differences =
            find_differences(s->sort, pairs, key_at(s->sort, pairs.side, s->pairs.begin));
    else if (s->step == COUNT_DIGITS)
        count_digits(s->sort, pairs, s->by, own->places);
    else if (s->step == MOVE_PAIRS)
        move_pairs(s->sort, pairs, s->by, own->places);
    else
        copy_to_final_side(s->sort, pairs);
}

static risq_status take_step(const executor *on, split *s, int step)
{
    s->step = step;
    parallel_for(on, s->pairs.end - s->pairs.begin, s->share_size, step_on_share, s);
    return on->watcher ? report_if_due(on->watcher) : RISQ_OK;
}

static run bucket_of(const split *s, int64_t bucket)
{
    return (run){s->bounds[bucket], s->bounds[bucket + 1], s->pairs.side};
}

/* Takes the buckets that begin in a range of the run's places, which spreads the work evenly. */
static void sort_short_buckets(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const split *s = args;
    for (int64_t bucket = 0; bucket <= (int64_t)s->by.mask; bucket++) {
        run pairs = bucket_of(s, bucket);
        int64_t place = pairs.begin - s->pairs.begin;
        if (place >= begin && place < end && pairs.end - pairs.begin <= s->longest_alone)
            sort_alone(s->sort, pairs);
    }
}

static int64_t share_size(const executor *on, int64_t count)
{
    return MAX(ceiling_division(count, on->threads), LEAST_SHARE);
}

static risq_status sort_together(const executor *on, const radix_sort_args *sort, run pairs)
{
    enum { RUNS_PER_THREAD = 4 };
    int64_t count = pairs.end - pairs.begin;
    split s = {sort, pairs, share_size(on, count), sort->work.memory,
               .longest_alone = share_size(on, sort->count / RUNS_PER_THREAD)};
    int64_t share_count = ceiling_division(count, s.share_size);
    uint64_t differences = 0;
    TRY(take_step(on, &s, FIND_DIFFERENCES));
    for (int64_t i = 0; i < share_count; i++)
        differences |= s.shares[i].differences;
    if (differences) {
        s.by = choose_digit(pairs, differences);
        TRY(take_step(on, &s, COUNT_DIGITS));
        assign_places(s.shares, share_count, s.by, pairs.begin);
        memcpy(s.bounds, s.shares[0].places, (s.by.mask + 1) * sizeof *s.bounds);
        s.bounds[s.by.mask + 1] = pairs.end;
        TRY(take_step(on, &s, MOVE_PAIRS));
        s.pairs.side = !pairs.side;
    }
    if (s.by.shift == 0)
        return take_step(on, &s, COPY_PAIRS);
    TRY(cancellable_for(on, count, even_grain(on, count, LEAST_SHARE), sort_short_buckets, &s));
    for (int64_t bucket = 0; bucket <= (int64_t)s.by.mask; bucket++)
        if (s.bounds[bucket + 1] - s.bounds[bucket] > s.longest_alone)
            TRY(sort_together(on, sort, bucket_of(&s, bucket)));
    return RISQ_OK;
}

risq_status radix_sort_cpu(const executor *on, const radix_sort_args *args)
{
    if (!args->work.memory) {
        int64_t shares = MIN(on->threads, ceiling_division(args->count, LEAST_SHARE));
        *args->work.size = (size_t)shares * sizeof(share);
        return RISQ_OK;
    }
    *args->final_side = args->bits <= MOST_DIGIT_BITS;
    run all = {0, args->count, 0};
    if (args->count > LEAST_SHARE)
        return sort_together(on, args, all);
    sort_alone(args, all);
    return RISQ_OK;
}
