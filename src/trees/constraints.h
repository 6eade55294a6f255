/* Reading the texts of monotone and interaction constraints.
 *
 *     monotone      (1, 0, -1)   or   income: 1, `odd name`: -1
 *     interaction   [[0, 1], [income, `odd name`]]
 *
 * A feature is its place, from 0, or its name. A name needs backticks if it is a number or has a
 * space or any of ,:()[]{}'" in it, and a backtick within them is doubled. Quotes of either kind
 * serve as backticks do, so Python's way of writing a list or a dict is read too. */
#ifndef TREES_CONSTRAINTS_H
#define TREES_CONSTRAINTS_H

#include "bins/training_set.h"
#include "trees/feature_rules.h"

/* Either text may be NULL. The arrays are in the scope, and NULL where nothing is constrained. */
risq_status parse_constraints(risq_context *context, const char *monotone, const char *interaction,
                              const training_set *set, constraints *parsed);

/* Only the directions, which it leaves alone if all are 0. Its messages name no option. */
risq_status parse_monotone(risq_context *context, const char *text, const training_set *set,
                           constraints *parsed);

#endif
