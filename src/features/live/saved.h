/* The history of live features in an archive: the log, and what has been settled and cannot be
 * computed from it. docs/formats.md gives the fields. */
#ifndef FEATURES_LIVE_SAVED_H
#define FEATURES_LIVE_SAVED_H

#include "core/archive.h"
#include "features/live/engine.h"

risq_status engine_put(risq_context *context, live_engine *engine, archive *stored);

/* Into one that is new, and has the same features. After a failure it is of no use. */
risq_status engine_get(risq_context *context, const archive *stored, live_engine *engine);

#endif
