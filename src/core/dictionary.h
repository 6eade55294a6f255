/* A host set of byte strings, numbered in the order in which they were added. It holds the values
 * of text columns, and serves wherever names or records must be looked up by content. */
#ifndef CORE_DICTIONARY_H
#define CORE_DICTIONARY_H

#include "core/context.h"

RISQ_BEGIN

/* Entry i is bytes[offsets[i] .. offsets[i + 1]), which is Arrow's large string layout. */
typedef struct dictionary {
    object base;
    int32_t count;
    int64_t *offsets;
    char *bytes;
    int64_t byte_capacity;
    int32_t *slots; /* open addressing, at most half full: a code, or -1 */
    int64_t slot_count;
} dictionary;

static inline uint64_t mix_hash(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const char *bytes, int64_t size);

risq_status dictionary_create(risq_context *context, dictionary **created);

/* The entry's code, which is the old count if it is new. Only before the dictionary is shared. */
risq_status dictionary_add(risq_context *context, dictionary *entries, const void *bytes,
                           int64_t size, int32_t *code);

/* The entry's code, or -1. */
int32_t dictionary_find(const dictionary *entries, const void *bytes, int64_t size);

/* Adds every entry of `other`. `codes` gets a host table from its codes to the merged ones. */
risq_status dictionary_merge(risq_context *context, dictionary *entries, const dictionary *other,
                             int32_t **codes);

/* Not terminated by a zero byte. */
const char *dictionary_entry(const dictionary *entries, int32_t code, int64_t *size);

/* Every entry as a string, in the scope. Refuses one that holds a zero byte. */
risq_status dictionary_texts(risq_context *context, const dictionary *entries, const char ***texts);

/* The same for any bytes. */
risq_status text_of_bytes(risq_context *context, const char *bytes, int64_t size,
                          const char **text);

RISQ_END

#endif
