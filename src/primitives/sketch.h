/* Searching among points, for drivers: make sketches, plan a job, and run a pair op (pairs.h). All
 * of it is on the current device and in the scope. */
#ifndef PRIMITIVES_SKETCH_H
#define PRIMITIVES_SKETCH_H

#include "core/buffer.h"
#include "primitives/pairs.h"

/* The choices of an option that is a risq_distance. */
extern const char *const distance_names[4];

risq_status make_point_set(risq_context *context, real_matrix matrix, risq_distance distance,
                           point_set *set);

/* The largest gap whose distance is no more than `radius`, which is not negative. */
double gap_of_radius(risq_distance distance, double radius);

/* One that suits a set with rows. */
risq_status choose_origin(risq_context *context, const point_set *set, sketch_origin *origin);

/* Points are best met in no order: in a sorted one, each would be nearer than those before. */
typedef enum sketch_order { ROWS_IN_ORDER, ROWS_SHUFFLED } sketch_order;

/* Of the `count` listed rows, or for NULL of the first. */
risq_status make_sketch(risq_context *context, const point_set *set, sketch_origin origin,
                        const int32_t *rows, int64_t count, sketch_order order, sketch *made);

/* The same in two steps, for the first rows when they keep changing. Not for the cosine. */
risq_status allocate_sketch(risq_context *context, const point_set *set, sketch_origin origin,
                            int64_t count, sketch *made);
risq_status draw_in_order(risq_context *context, const sketch *s);

/* An op that keeps a query's result in its seeker alone needs `most_parts` of 1. */
risq_status plan_pair_job(risq_context *context, const sketch *queries, const sketch *points,
                          int64_t most_parts, pair_job *job);

/* As RUN with a struct of arguments, in batches, between which the caller may cancel. */
#define RUN_PAIRS(context, domain, name, args)            \
    do {                                                  \
        name##_args args_ = args;                         \
        while (tiles_in_run(&args_.pairs) > 0) {          \
            TRY(RUN_WITH(context, domain, name, &args_)); \
            TRY(finish_batch(context, &args_.pairs));     \
        }                                                 \
    } while (0)

risq_status finish_batch(risq_context *context, pair_job *job);

#endif
