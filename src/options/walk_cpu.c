#include "core/cpu.h"
#include "options/walk.h"

#define DEFINE_WALK(name, loop, has_bumps, is_double)                                      \
    VECTORIZED static void name(const void *given, int64_t begin, int64_t end, int thread) \
    {                                                                                      \
        const walk_paths_args args = *(const walk_paths_args *)given;                      \
        for (int64_t item = args.first + begin; item < args.first + end; item++) {         \
            path_sums sums = {{{0}}};                                                      \
            walk_item(&args, item, thread, 0, &sums, loop, has_bumps, is_double);          \
            write_sums(&args, item, &sums);                                                \
        }                                                                                  \
    }

static void write_sums(const walk_paths_args *args, int64_t item, const path_sums *sums)
{
    for (int i = 0; i < args->width; i++)
        args->sums[item * args->width + i] = total_of_lanes(sums->sum[i]);
}

/* The bumps cost little here, so one loop serves with them and without, and gives one price. */
DEFINE_WALK(range_average_float, WALKER_AVERAGE, true, false)
DEFINE_WALK(range_average_double, WALKER_AVERAGE, true, true)
DEFINE_WALK(range_basket_float, WALKER_BASKET, false, false)
DEFINE_WALK(range_basket_double, WALKER_BASKET, false, true)
DEFINE_WALK(range_single_float, WALKER_SINGLE, false, false)
DEFINE_WALK(range_single_double, WALKER_SINGLE, false, true)
DEFINE_WALK(range_exercise_float, WALKER_EXERCISE, false, false)
DEFINE_WALK(range_exercise_double, WALKER_EXERCISE, false, true)

risq_status walk_paths_cpu(const executor *on, const walk_paths_args *args)
{
    static range_function *const walks[WALKER_COUNT][2] = {
        [WALKER_AVERAGE] = {range_average_float, range_average_double},
        [WALKER_BASKET] = {range_basket_float, range_basket_double},
        [WALKER_SINGLE] = {range_single_float, range_single_double},
        [WALKER_EXERCISE] = {range_exercise_float, range_exercise_double},
        [WALKER_EXERCISE_HESTON] = {range_exercise_float, range_exercise_double},
    };
    return cancellable_for(on, args->count, 1, walks[args->walker][args->draws.is_double], args);
}
