/* The batch window engine. */
#ifndef FEATURES_WINDOWS_H
#define FEATURES_WINDOWS_H

#include "expr/binding.h"
#include "features/partition.h"

/* Computes every window of a bound graph and supplies it to the binding. One that no other node
 * reads is written as `type`, and the rest as float64. */
risq_status compute_windows(risq_context *context, binding *bound, const timeline *line,
                            risq_type type);

#endif
