/* Saving a fit's trees now and then, and going on from them: see risq_checkpoints. */
#ifndef BOOST_CHECKPOINT_H
#define BOOST_CHECKPOINT_H

#include "boost/boost.h"

/* For a booster that has had no round, if the context asks for checkpoints. It may take the rounds
 * of the saved one. */
risq_status start_checkpoints(risq_context *context, boosting *b);

/* After some rounds. The first checkpoint is due at once, so that a bad path shows early. */
risq_status checkpoint_if_due(risq_context *context, const boosting *b);

#endif
