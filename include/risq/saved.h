/* What saved models and scorers have in common. docs/formats.md gives their bytes.
 *
 * Saving writes beside the target and renames, so a failure leaves the old file as it was. Loading
 * checks every size and index, and refuses anything but a whole, valid file with RISQ_DAMAGED. */
#ifndef RISQ_SAVED_H
#define RISQ_SAVED_H

#include "risq/context.h"

RISQ_BEGIN

/* The contents of a saved file, in memory. */
typedef struct risq_bytes risq_bytes;

RISQ_API const void *risq_bytes_data(const risq_bytes *bytes);
RISQ_API int64_t risq_bytes_size(const risq_bytes *bytes);
RISQ_API void risq_bytes_free(risq_bytes *bytes);

typedef enum risq_saved {
    RISQ_SAVED_MODEL,
    RISQ_SAVED_SCORER,
    RISQ_SAVED_LIVE,
    RISQ_SAVED_TRANSFORMER
} risq_saved;

/* Which `_load` function a file is for. */
RISQ_API risq_status risq_saved_identify(risq_context *context, const char *path,
                                         risq_saved *saved);

RISQ_END

#endif
