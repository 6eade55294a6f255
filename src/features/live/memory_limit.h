/* Holding an engine to its memory_limit. */
#ifndef FEATURES_LIVE_MEMORY_LIMIT_H
#define FEATURES_LIVE_MEMORY_LIMIT_H

#include "features/live/engine.h"

/* Refuses a batch whose records do not fit, even once idle keys have gone. */
risq_status check_room(risq_context *context, live_engine *engine, const arrivals *batch);

risq_status fail_at_limit(risq_context *context, const live_engine *engine);

#endif
