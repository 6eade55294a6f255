/* Named texts as one field of an archive, in which names and texts alternate. */
#ifndef MODEL_NAMED_TEXTS_H
#define MODEL_NAMED_TEXTS_H

#include "core/archive.h"
#include "risq/features.h"

risq_status put_named_texts(risq_context *context, archive *stored, const char *name,
                            const risq_named_text *pairs, int64_t count);

/* The list is in the scope, and the texts are borrowed. */
risq_status get_named_texts(risq_context *context, const archive *stored, const char *name,
                            const risq_named_text **pairs, int64_t *count);

#endif
