/* A run of ops with the same arguments every time, which a card replays as one CUDA graph. The
 * body may only RUN ops, copy and fill: it cannot allocate, upload or download. */
#ifndef CORE_RECORDING_H
#define CORE_RECORDING_H

#include "core/context.h"

typedef struct recording recording;
typedef risq_status recorded_body(risq_context *context, void *state);

risq_status record_ops(risq_context *context, recorded_body *body, void *state,
                       const recording **recorded);
risq_status replay_ops(risq_context *context, const recording *recorded);

#endif
