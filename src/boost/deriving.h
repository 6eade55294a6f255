/* Rounds on a lean page that keep no gradients. Those of a run of rows are derived again from its
 * margins each time that it is visited, which leaves the card to the margins and the bins. */
#ifndef BOOST_DERIVING_H
#define BOOST_DERIVING_H

#include "boost/boost.h"

/* For a booster with its page. The other rounds need every row's gradient at once. */
bool derives_pairs(const boosting *b);

/* Labels of 0 and 1 get a copy of a byte each, in the scope. */
risq_status keep_byte_labels(risq_context *context, boosting *b);

/* Starts a round: adds the previous tree to the margins, and finds the largest gradients. */
risq_status start_derived_round(risq_context *context, const boosting *b);

/* A pair_source, whose state is the booster. */
risq_status derive_run(risq_context *context, const void *state, int64_t first, int64_t rows,
                       gradient_pair *pairs, coarse_pair *coarse);

#endif
