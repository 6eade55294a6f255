/* A snapshot is a scorer, the options as they were given, and the history. */
#include "core/container.h"
#include "features/live/saved.h"
#include "scorer/live.h"

enum { LIVE_VERSION = 1 };

static risq_status live_to_archive(risq_context *context, risq_live *live, archive **stored)
{
    REQUIRE(context, live);
    const risq_live_options *options = &live->settings->options;
    archive *scorer;
    TRY(scorer_to_archive(context, live->model->scorer, &scorer));
    TRY(archive_create(context, LIVE_ARCHIVE, LIVE_VERSION, stored));
    TRY(archive_put_child(context, *stored, "scorer", scorer));
    TRY(archive_put_optional(context, *stored, "lateness", options->lateness));
    TRY(archive_put_optional(context, *stored, "max_ahead", options->max_ahead));
    TRY(archive_put_optional(context, *stored, "max_gap", options->max_gap));
    TRY(archive_put(context, *stored, "memory_limit", ARCHIVE_INT64, &options->memory_limit, 1));
    return engine_put(context, live->engine, *stored);
}

static risq_status live_from_archive(risq_context *context, const archive *stored, void *live)
{
    const archive *child;
    const risq_scorer *scorer;
    risq_live_options options = {.size = sizeof options};
    risq_live *made;
    TRY(archive_expect(context, stored, LIVE_ARCHIVE, LIVE_VERSION));
    TRY(archive_get_child(context, stored, "scorer", &child));
    TRY(scorer_from_archive(context, child, &scorer));
    TRY(archive_get_optional(context, stored, "lateness", &options.lateness));
    TRY(archive_get_optional(context, stored, "max_ahead", &options.max_ahead));
    TRY(archive_get_optional(context, stored, "max_gap", &options.max_gap));
    TRY(archive_get_one(context, stored, "memory_limit", ARCHIVE_INT64, &options.memory_limit));
    TRY(live_assemble(context, scorer, &options, &made));
    *(const void **)live = made;
    return engine_get(context, stored, made->engine);
}

static risq_status save(risq_context *context, risq_live *live, const char *path)
{
    archive *stored;
    TRY(live_to_archive(context, live, &stored));
    return container_save(context, stored, path);
}

risq_status risq_live_save(risq_context *context, risq_live *live, const char *path)
{
    return PUBLIC_CALL(context, save(context, live, path));
}

risq_status risq_live_load(risq_context *context, const char *path, risq_live **live)
{
    return PUBLIC_CALL(context, container_load(context, path, live_from_archive, live));
}

static risq_status to_bytes(risq_context *context, risq_live *live, risq_bytes **bytes)
{
    archive *stored;
    TRY(live_to_archive(context, live, &stored));
    return container_to_bytes(context, stored, bytes);
}

risq_status risq_live_to_bytes(risq_context *context, risq_live *live, risq_bytes **bytes)
{
    return PUBLIC_CALL(context, to_bytes(context, live, bytes));
}

risq_status risq_live_from_bytes(risq_context *context, const void *data, int64_t size,
                                 risq_live **live)
{
    return PUBLIC_CALL(context, container_from_bytes(context, data, size, live_from_archive, live));
}
