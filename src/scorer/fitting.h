/* A scorer's fit under way. There are three routes to the same model: with every feature on the
 * device; with the events on the host and their features in pieces; and as one of several workers,
 * who is given its features. */
#ifndef SCORER_FITTING_H
#define SCORER_FITTING_H

#include "scorer/examples.h"
#include "scorer/model_sweep.h"

/* Columns are on the current device, which in pieces is the host. */
typedef struct fitting {
    risq_context *context;
    const recipe *plan;
    const risq_frame *events; /* only the columns that are read, the kept ones first */
    risq_source *sources;     /* likewise, one for each of the features' */
    int64_t source_count;
    int64_t kept_count;
    risq_examples all; /* a row for each event; in pieces, without features */
    row_split sets;
    row_split training; /* the rows that the model learns from, and those that calibrate it */
    const leaderboard *board;
    const risq_model *model;
    const risq_column *scores; /* the model's, of every event; NULL until they are needed */

    bool is_in_pieces;
    risq_device card; /* that works on the pieces; it may be the host */
    model_sweep pieces;
} fitting;

static inline int64_t feature_width(const fitting *f)
{
    return f->plan->options.feature_count + f->kept_count;
}

/* share.c. Joins the workers, and refuses those that cannot fit one scorer together. */
risq_status join_as_share(const fitting *f);

/* fit_pieces.c. Each but the first goes to the card and back. */

/* On the device that has been chosen. Refuses a fit that passes memory_limit and cannot be cut. */
risq_status decide_on_pieces(fitting *f);
risq_status plan_fit_pieces(fitting *f, const risq_frame *kept);
risq_status train_in_pieces(fitting *f);
risq_status score_fit_pieces(fitting *f);

/* The features of one or more events, in that order. The same sweep sets `scores`, unless they are
 * set. */
risq_status collect_features(fitting *f, selection wanted, const risq_frame **features);

/* judging.c */

/* Refuses, before the long steps, more rows to test or calibrate on than a worker can gather. */
risq_status check_judged_rows(const fitting *f);

risq_status calibrate_fit(fitting *f);
risq_status test_fit(fitting *f, risq_report *report);

/* Sets `scores`, unless they are set. */
risq_status score_fitted_events(fitting *f);

/* The two frames of a risq_parts. */
risq_status describe_fitted_part(fitting *f, selection chosen, int64_t sample,
                                 const risq_frame **features, const risq_frame **rows);

#endif
