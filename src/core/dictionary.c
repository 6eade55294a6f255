#include "core/dictionary.h"

#include <stdlib.h>

enum { FIRST_SLOT_COUNT = 16, FIRST_BYTE_CAPACITY = 64 };

uint64_t hash_bytes(const char *bytes, int64_t size)
{
    uint64_t hash = (uint64_t)size;
    for (int64_t at = 0; at < size; at += 8) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, (size_t)MIN(8, size - at));
        hash = mix_hash(hash, word);
    }
    return mix_hash(hash, 0);
}

const char *dictionary_entry(const dictionary *entries, int32_t code, int64_t *size)
{
    *size = entries->offsets[code + 1] - entries->offsets[code];
    return entries->bytes + entries->offsets[code];
}

/* The slot that holds the entry, or the empty one where it belongs. */
static int32_t *find_slot(const dictionary *entries, const void *bytes, int64_t size)
{
    uint64_t mask = (uint64_t)entries->slot_count - 1;
    for (uint64_t at = hash_bytes(bytes, size);; at++) {
        int32_t *slot = &entries->slots[at & mask];
        if (*slot < 0)
            return slot;
        int64_t held_size;
        const char *held = dictionary_entry(entries, *slot, &held_size);
        if (held_size == size && (size == 0 || memcmp(held, bytes, (size_t)size) == 0))
            return slot;
    }
}

static risq_status resize(risq_context *context, void *pointer, int64_t size)
{
    void *memory;
    memcpy(&memory, pointer, sizeof memory);
    memory = realloc(memory, (size_t)size);
    if (!memory)
        return out_of_host_memory(context, (double)size);
    memcpy(pointer, &memory, sizeof memory);
    return RISQ_OK;
}

static risq_status rehash(risq_context *context, dictionary *entries, int64_t slot_count)
{
    TRY(resize(context, &entries->offsets, (slot_count / 2 + 1) * (int64_t)sizeof(int64_t)));
    TRY(resize(context, &entries->slots, slot_count * (int64_t)sizeof(int32_t)));
    entries->slot_count = slot_count;
    memset(entries->slots, -1, (size_t)slot_count * sizeof(int32_t));
    for (int32_t code = 0; code < entries->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(entries, code, &size);
        *find_slot(entries, bytes, size) = code;
    }
    return RISQ_OK;
}

static void free_arrays(void *self)
{
    dictionary *entries = self;
    free(entries->offsets);
    free(entries->bytes);
    free(entries->slots);
}

risq_status dictionary_create(risq_context *context, dictionary **created)
{
    dictionary *entries;
    TRY(NEW_OBJECT(context, entries));
    entries->base.finalize = free_arrays;
    TRY(resize(context, &entries->bytes, FIRST_BYTE_CAPACITY));
    entries->byte_capacity = FIRST_BYTE_CAPACITY;
    TRY(rehash(context, entries, FIRST_SLOT_COUNT));
    entries->offsets[0] = 0;
    *created = entries;
    return RISQ_OK;
}

int32_t dictionary_find(const dictionary *entries, const void *bytes, int64_t size)
{
    return *find_slot(entries, bytes, size);
}

risq_status dictionary_add(risq_context *context, dictionary *entries, const void *bytes,
                           int64_t size, int32_t *code)
{
    if (entries->count == entries->slot_count / 2)
        TRY(rehash(context, entries, 2 * entries->slot_count));
    int32_t *slot = find_slot(entries, bytes, size);
    if (*slot < 0) {
        if (entries->count == INT32_MAX)
            return FAIL(context, RISQ_INVALID, "more than 2^31 - 1 distinct texts");
        int64_t used = entries->offsets[entries->count];
        if (used + size > entries->byte_capacity) {
            TRY(resize(context, &entries->bytes, 2 * (used + size)));
            entries->byte_capacity = 2 * (used + size);
        }
        if (size)
            memcpy(entries->bytes + used, bytes, (size_t)size);
        *slot = entries->count++;
        entries->offsets[entries->count] = used + size;
    }
    *code = *slot;
    return RISQ_OK;
}

risq_status dictionary_merge(risq_context *context, dictionary *entries, const dictionary *other,
                             int32_t **codes)
{
    TRY(HOST_SCRATCH(context, *codes, other->count));
    for (int32_t code = 0; code < other->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(other, code, &size);
        TRY(dictionary_add(context, entries, bytes, size, &(*codes)[code]));
        TRY(report_at_row(context, code));
    }
    return RISQ_OK;
}

risq_status text_of_bytes(risq_context *context, const char *bytes, int64_t size, const char **text)
{
    TRY(owned_bytes(context, scope_owner(context), bytes, size, text));
    if ((int64_t)strlen(*text) != size)
        return FAIL(context, RISQ_INVALID, "there is a zero byte after \"%.100s\". Remove it.",
                    *text);
    return RISQ_OK;
}

risq_status dictionary_texts(risq_context *context, const dictionary *entries, const char ***texts)
{
    TRY(HOST_SCRATCH(context, *texts, entries->count));
    for (int32_t code = 0; code < entries->count; code++) {
        int64_t size;
        const char *bytes = dictionary_entry(entries, code, &size);
        TRY(text_of_bytes(context, bytes, size, &(*texts)[code]));
    }
    return RISQ_OK;
}
