/* Walking paths through time, in either type. The second half of a round may mirror the first. */
#ifndef OPTIONS_WALK_H
#define OPTIONS_WALK_H

#include "options/lanes.h"
#include "options/ops.h"

/* Where a thread is in the work. */
typedef struct path_round {
    const struct run *run;
    const sampling *draws;
    int32_t replicate;
    int64_t first;      /* sample */
    int32_t first_lane; /* the thread's place in the round */
    void *space;        /* slots of ROUND_PATHS reals, from that place on */
} path_round;

typedef struct path_sums {
    double sum[MOST_SUMS][HALF];
} path_sums;

PORTABLE int32_t place_of(const path_round *round, int lane)
{
    return round->first_lane + lane * LANE_STRIDE;
}

/* With a weight of 1 or 0. A loop with a choice that is the same in every lane may not vectorize.
 */
PORTABLE double pick(double weight, double chosen, double other)
{
    return weight * chosen + (1 - weight) * other;
}

/* Leaves the round's samples in the lanes, and 0 in those that have none. */
PORTABLE void form_samples(const path_round *round, double values[LANES])
{
    int32_t left = (int32_t)MIN(round->draws->samples - round->first, (int64_t)ROUND_PATHS);
    if (round->draws->is_antithetic) {
        EACH (lane, HALF) {
            values[lane] = (values[lane] + values[HALF + lane]) / 2;
            values[HALF + lane] = 0;
        }
    }
    if (left < ROUND_PATHS) {
        EACH_LANE (lane)
            values[lane] = place_of(round, lane) < left ? values[lane] : 0;
    }
}

STAGE void add_outcomes(const path_round *round, double *__restrict payoff,
                        double *__restrict control, path_sums *__restrict sums)
{
    form_samples(round, payoff);
    form_samples(round, control);
    add_lanes(sums->sum[SUM_PAYOFF], payoff);
    add_lanes(sums->sum[SUM_CONTROL], control);
    add_products(sums->sum[SUM_PAYOFF_SQUARED], payoff, payoff);
    add_products(sums->sum[SUM_PRODUCT], payoff, control);
    add_products(sums->sum[SUM_CONTROL_SQUARED], control, control);
}

#define REAL_NAME_OF(name, type) name##_##type
#define REAL_NAME(name, type) REAL_NAME_OF(name, type)
#define REAL(name) REAL_NAME(name, real)

#define real float
#include "options/walk_real.h"
#undef real
#define real double
#include "options/walk_real.h"
#undef real

/* Adds up a thread's part of an item. The last three arguments are constants of each caller. */
PORTABLE void walk_item(const walk_paths_args *args, int64_t item, int64_t worker,
                        int32_t first_lane, path_sums *sums, const walker loop,
                        const bool has_bumps, const bool is_double)
{
    const sampling *draws = &args->draws;
    int64_t stream = item / draws->pieces, begin = item % draws->pieces * draws->piece_samples;
    int64_t end = MIN(begin + draws->piece_samples, draws->samples);
    path_round round = {&args->runs[stream / draws->replicates],
                        draws,
                        (int32_t)(stream % draws->replicates),
                        begin,
                        first_lane,
                        NULL};
    if (args->workspace || loop == WALKER_BASKET) /* which always has one */
        round.space = (char *)args->workspace +
                      (worker * args->space_size + first_lane) * (is_double ? 8 : 4);
    if (!round.run->is_used)
        return;
    for (; round.first < end; round.first += ROUND_PATHS >> draws->is_antithetic) {
        if (is_double)
            walk_round_double(&round, loop, has_bumps, sums);
        else
            walk_round_float(&round, loop, has_bumps, sums);
    }
}

#endif
