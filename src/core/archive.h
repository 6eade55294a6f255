/* The one container for all that risq saves: a kind, a version, named typed arrays and named child
 * archives. docs/formats.md gives its bytes. */
#ifndef CORE_ARCHIVE_H
#define CORE_ARCHIVE_H

#include "core/context.h"

/* These numbers are stored in files. */
typedef enum archive_type {
    ARCHIVE_BYTES = 1,
    ARCHIVE_INT32 = 2,
    ARCHIVE_INT64 = 3,
    ARCHIVE_FLOAT32 = 4,
    ARCHIVE_FLOAT64 = 5
} archive_type;

/* A counted object. What is put in is copied; what is got out is borrowed, and aligned. */
typedef struct archive archive;

enum { ANY_COUNT = -1 };

risq_status archive_create(risq_context *context, const char *kind, int32_t version,
                           archive **created);
const char *archive_kind(const archive *stored);
int32_t archive_version(const archive *stored);

risq_status archive_put(risq_context *context, archive *stored, const char *name, archive_type type,
                        const void *values, int64_t count);

/* Points `*values` at an array. `*count` is the length that it must have, or ANY_COUNT to learn
 * it. A missing name, another type or another length is RISQ_DAMAGED. */
risq_status archive_get(risq_context *context, const archive *stored, const char *name,
                        archive_type type, void *values, int64_t *count);

#endif
