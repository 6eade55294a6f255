/* Keeping rows' margins up with the trees, and judging the watched sets by them. */
#ifndef BOOST_TRACKING_H
#define BOOST_TRACKING_H

#include "boost/boost.h"

/* Starts the margins of the `count` rows `chosen` (NULL: all). The memory is in the scope. */
risq_status start_margins(risq_context *context, const boosting *b, const boost_rows *rows,
                          const int32_t *chosen, int64_t count, tracked_rows *tracked);

/* Bins all the rows by the booster's cuts, and starts their margins, in the scope. */
risq_status track_rows(risq_context *context, const boosting *b, const boost_rows *rows,
                       tracked_rows **tracked);

/* Adds the latest trees to all margins but the training rows', and leaves the sets' metrics at the
 * front of the workshop's measures. A recorded_body, unless a judge sorts. */
risq_status judge_round(risq_context *context, void *state);

/* Adds a round's measures, on the host, to the history. It comes before the round is counted. */
risq_status note_measures(risq_context *context, boosting *b, const double *measures);

static inline int64_t measures_per_round(const boosting *b)
{
    return b->set_count * b->metrics.count;
}

risq_status refuse_if_broken(risq_context *context, const boosting *b);

#endif
