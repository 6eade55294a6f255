/* Gradient boosting. Every function works on the current device, which stays the same for the life
 * of a booster. Options are full-sized and in range. */
#ifndef BOOST_BOOST_H
#define BOOST_BOOST_H

#include "boost/quantiles.h"
#include "boost/sample_math.h"
#include "core/options.h"
#include "core/recording.h"
#include "metrics/judge.h"
#include "trees/shelves.h"

/* Rows whose margins are kept up with the trees. */
typedef struct tracked_rows {
    bin_page page;
    row_margins margins;
    int32_t *leaves; /* [output][row], in the latest trees */
    const risq_column *labels;
    const risq_column *weights;
} tracked_rows;

typedef struct watched_set {
    tracked_rows *own; /* NULL for the training rows */
    metric_judge judged;
    double *scores; /* [row][output] */
} watched_set;

/* What rounds work in. It is made for the first, when it is known who gives the gradients. */
typedef struct workshop {
    grower grower;
    shelves shelves;
    int32_t shelf_count;
    leaf_refit refit;
    size_grades *grades; /* NULL unless sampling is by gradient */
    /* For each output and row; NULL where they are derived for each run. */
    gradient_pair *pairs;
    coarse_pair *coarse;
    /* For each node of the latest trees. */
    pair_sum *sums;
    float *values;
    double *covers;
    /* [set][metric], for the latest round and then for each shelf. */
    double *measures;
    const recording *round;   /* NULL until it is needed, and if it cannot be recorded */
    const recording *judging; /* likewise */
} workshop;

typedef struct checkpoints checkpoints;

typedef struct boosting {
    object base;
    const risq_boost_options *options;
    objective goal;
    metric_list metrics;
    boost_targets given;
    uint8_t *byte_labels; /* see deriving.h; usually NULL */
    int64_t given_rows;   /* with those of weight 0 */
    bin_cuts cuts;
    constraints limits;
    int32_t parts;
    round_state *state;
    workshop *shop;
    checkpoints *guard; /* NULL if it writes none */

    tracked_rows training; /* those that have weight */
    tracked_rows *whole;   /* all the training rows, if that is more and they are wanted */
    watched_set *sets;
    int64_t set_count;

    ensemble *model; /* unsealed; it may hold part of a round that failed */
    int64_t rounds;
    int64_t best_round; /* -1 if there is none */
    double best_value;
    double *history;
    int64_t history_count;
    bool is_broken;
    bool has_warned_of_hessians;
} boosting;

/* Examples, and where a fit goes on from a model, the sums of its trees: a column an output. */
typedef struct boost_rows {
    training_set set;
    const risq_frame *earlier_sums;
} boost_rows;

/* It is in the scope, and borrows the options. `earlier` may be NULL. Only with `tracks_all_rows`
 * can training rows of weight 0 be watched or scored. */
risq_status booster_create(risq_context *context, const risq_boost_options *options,
                           const boost_rows *training, const ensemble *earlier,
                           bool tracks_all_rows, boosting **created);

/* Puts the state on the device, in the scope, for the round after those that the model has. */
risq_status start_rounds(risq_context *context, boosting *b);

/* The earlier_sums of some features, in the scope. */
risq_status sum_trees(risq_context *context, const ensemble *trees, const risq_frame *features,
                      const risq_frame **sums);

/* `rows` is NULL for the training rows. */
risq_status booster_watch(risq_context *context, boosting *b, const boost_rows *rows);

risq_status booster_run(risq_context *context, boosting *b, int64_t rounds);

/* The frames may be on any device. */
risq_status booster_step(risq_context *context, boosting *b, const risq_frame *gradients,
                         const risq_frame *hessians);

risq_status booster_set_rate(risq_context *context, const boosting *b, double learning_rate);

/* A set's margins after `link`, as a matrix in the scope. -1 is the training rows. */
risq_status booster_score(risq_context *context, const boosting *b, int64_t set, link_function link,
                          const risq_frame **scores);

/* The rounds before `end_round`: sealed, and in the scope. */
risq_status booster_ensemble(risq_context *context, const boosting *b, int64_t end_round,
                             const ensemble **fitted);

/* Rounds that may yet pass without a better one; INT64_MAX without early stopping. */
int64_t booster_patience(const boosting *b);

/* A whole fit of n_estimators rounds. */
risq_status boost(risq_context *context, const risq_boost_options *options, const training_set *set,
                  const ensemble **fitted);

#endif
