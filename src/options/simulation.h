/* Pricing by Monte Carlo: the drivers' shared parts.
 *
 * Workers all know the whole book, and divide its paths. Each takes whole folds of parts, so every
 * sum is added in the order that one process would add it in. */
#ifndef OPTIONS_SIMULATION_H
#define OPTIONS_SIMULATION_H

#include "core/sharing.h"
#include "options/ops.h"

typedef struct simulation {
    const risq_pricing_options *options;
    book_view book;
    figure_columns figures;
    sampling draws;
    double work, work_done;      /* in normals, roughly */
    int64_t most_training_bytes; /* of a batch */
} simulation;

/* Rows with one walker, which are simulated together. */
typedef struct batch {
    run_shape shape; /* the greatest of each size */
    const int32_t *rows;
    int32_t count;
    double work;
} batch;

/* Of a row: the normals that its runs draw. */
double work_of(const run_shape *shape, int64_t paths);

/* Fills in the figures of the rows that have a walker. `shapes` is on the host. */
risq_status simulate_book(risq_context *context, simulation *all, const run_shape *shapes,
                          int64_t rows);

/* The stages of a batch, from walking.c. `plan` gets its runs and their constants. */
risq_status plan_batch(risq_context *context, const simulation *all, const batch *some,
                       plan_runs_args *plan);
void cut_into_pieces(sampling *draws);

/* This worker's items. Rows differ in cost, and like ones tend to be neighbours, so the workers
 * take several turns. */
enum { MOST_TURNS = 8 };
typedef struct dealt_items {
    int turns;
    item_run runs[MOST_TURNS];
} dealt_items;

/* Among so many groups of parts. */
dealt_items deal_parts(const risq_context *context, int64_t groups, int32_t parts);

/* `walk` has its runs, draws, width and sums. Counts `work` as done. */
risq_status walk_batch(risq_context *context, simulation *all, const batch *some,
                       const dealt_items *own, double work, walk_paths_args *walk);

/* Adds up each group's parts, into the start of one of the two arrays, which `*sums` is set to.
 * `spare` needs room for a FOLDED_PARTS-th of the parts, rounded up in each group. The parts that
 * were dealt to other workers must be zeros. */
risq_status sum_parts(risq_context *context, int64_t groups, int32_t parts, int32_t width,
                      double *spare, double **sums);

/* The bytes that training takes for each row of this shape. */
int64_t training_bytes(const risq_pricing_options *options, const run_shape *shape);

/* A policy for each date of each row, with room for the batch's most dates. */
risq_status train_policies(risq_context *context, simulation *all, const batch *some,
                           float **policies);

/* Scrambled by the seed, on the current device. */
risq_status upload_sobol_tables(risq_context *context, uint64_t seed, const sobol_tables **tables);

#endif
