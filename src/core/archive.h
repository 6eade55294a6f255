/* The one form of all that risq saves: a kind, a version, named typed arrays and named child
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
    ARCHIVE_FLOAT64 = 5,
    ARCHIVE_TEXTS = 6, /* only through the functions for text */
    ARCHIVE_CHILD = 7  /* only through the functions for children */
} archive_type;

/* A counted object. What is put in is copied; what is got out is borrowed, and aligned. */
typedef struct archive archive;

enum { ANY_COUNT = -1 };

risq_status archive_create(risq_context *context, const char *kind, int32_t version,
                           archive **created);
const char *archive_kind(const archive *stored);

/* Refuses another kind, and a version later than `newest`. */
risq_status archive_expect(risq_context *context, const archive *stored, const char *kind,
                           int32_t newest);

bool archive_has(const archive *stored, const char *name);

risq_status archive_put(risq_context *context, archive *stored, const char *name, archive_type type,
                        const void *values, int64_t count);

/* For about `size` more bytes, so that large arrays are not moved as others follow them. */
risq_status archive_make_room(risq_context *context, archive *stored, int64_t size);

/* Adds an array of zeros and points `*values` at it, to be filled before anything else is put. */
risq_status archive_reserve(risq_context *context, archive *stored, const char *name,
                            archive_type type, void *values, int64_t count);

/* Points `*values` at an array. `*count` is the length that it must have, or ANY_COUNT to learn
 * it. A missing name, another type or another length is RISQ_DAMAGED. */
risq_status archive_get(risq_context *context, const archive *stored, const char *name,
                        archive_type type, void *values, int64_t *count);

/* Copies out an array of one item. */
risq_status archive_get_one(risq_context *context, const archive *stored, const char *name,
                            archive_type type, void *value);

risq_status archive_put_texts(risq_context *context, archive *stored, const char *name,
                              const char *const *texts, int64_t count);

/* As archive_get. The list is in the scope, and the texts are borrowed. */
risq_status archive_get_texts(risq_context *context, const archive *stored, const char *name,
                              const char *const **texts, int64_t *count);

/* One text, which is left out if it is NULL. */
risq_status archive_put_optional(risq_context *context, archive *stored, const char *name,
                                 const char *text);
risq_status archive_get_optional(risq_context *context, const archive *stored, const char *name,
                                 const char **text);

/* Takes the child as it is now. */
risq_status archive_put_child(risq_context *context, archive *stored, const char *name,
                              const archive *child);

/* The child is in the scope. */
risq_status archive_get_child(risq_context *context, const archive *stored, const char *name,
                              const archive **child);

/* The archive's records, which container.h wraps. */
const void *archive_records(const archive *stored, int64_t *size);

/* Checks the outline of records that `owner`, a counted object, keeps alive and aligned to 8. */
risq_status archive_parse(risq_context *context, const void *owner, const void *records,
                          int64_t size, const archive **stored);

#endif
