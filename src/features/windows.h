/* The batch window engine. */
#ifndef FEATURES_WINDOWS_H
#define FEATURES_WINDOWS_H

#include "features/schedule.h"
#include "features/timeline.h"

/* Computes a schedule's windows and supplies them to the binding. `lines` is by table. A number
 * that no other node reads is written as `type`, and the rest as float64. */
risq_status compute_windows(risq_context *context, binding *bound, const schedule *order,
                            const timeline *lines, risq_type type);

#endif
