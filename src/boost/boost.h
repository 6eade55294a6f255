/* Gradient boosting. */
#ifndef BOOST_BOOST_H
#define BOOST_BOOST_H

#include "bins/training_set.h"
#include "ensemble/ensemble.h"
#include "risq/trees.h"

/* The options and the examples have been checked, and the examples are on the current device. The
 * result is sealed, and in the scope. */
risq_status boost(risq_context *context, const risq_boost_options *options,
                  const training_set *examples, const ensemble **fitted);

#endif
