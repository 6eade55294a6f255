/* An archive as a whole file, or the bytes of one: a header with a signature, the format's version,
 * a checksum and a size, and then the archive's records. */
#ifndef CORE_CONTAINER_H
#define CORE_CONTAINER_H

#include "core/archive.h"
#include "risq/saved.h"

/* The kinds that a whole file can be. */
#define MODEL_ARCHIVE "model"
#define SCORER_ARCHIVE "scorer"
#define CHECKPOINT_ARCHIVE "checkpoint"
#define LIVE_ARCHIVE "live"
#define TRANSFORMER_ARCHIVE "transformer"

struct risq_bytes {
    object base;
    char *data;
    int64_t size;
};

/* Zeros, in the scope. */
risq_status bytes_create(risq_context *context, int64_t size, risq_bytes **bytes);

/* The bytes of an archive's file, in the scope. */
risq_status container_wrap(risq_context *context, const archive *stored, risq_bytes **bytes);

/* A file's archive, in the scope. */
risq_status container_read(risq_context *context, const char *path, const archive **stored);

/* Makes a counted object, in the scope, from an archive. `result` is the address of a pointer. */
typedef risq_status archive_reader(risq_context *context, const archive *stored, void *result);

/* The bodies of the public calls that save and load. Those with a result hand it over. */
risq_status container_to_bytes(risq_context *context, const archive *stored, risq_bytes **bytes);
risq_status container_save(risq_context *context, const archive *stored, const char *path);
risq_status container_from_bytes(risq_context *context, const void *data, int64_t size,
                                 archive_reader *reader, void *handle);
risq_status container_load(risq_context *context, const char *path, archive_reader *reader,
                           void *handle);

#endif
