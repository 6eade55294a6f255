/* The texts behind words. Each is counted by those that hold its word, and goes with the last. */
#ifndef FEATURES_LIVE_TEXTS_H
#define FEATURES_LIVE_TEXTS_H

#include "features/live/words.h"

typedef struct pooled_text {
    char *bytes; /* NULL in a free slot */
    int64_t size;
    int64_t holders;
    int32_t next; /* 1 more than the next slot of the same hash, or the next free one; 0 for none */
} pooled_text;

typedef struct text_pool {
    object base;
    heap memory; /* of the texts themselves */
    heap tables;
    pooled_text *slots; /* by word, from FIRST_TEXT_WORD */
    int32_t slot_count;
    int32_t slot_capacity;
    int32_t first_free;
    word_table chains; /* from a hash to its first slot, as in `next` */
} text_pool;

risq_status text_pool_create(risq_context *context, text_pool **created);

/* Leaves out spare slots beyond what growing gives. They cannot be given back, since a word is its
 * slot, and the texts of one refused call must not fill the limit for good. */
int64_t text_pool_bytes(const text_pool *pool);

/* The word of any text, which the caller then holds. */
risq_status word_of_text(risq_context *context, text_pool *pool, const char *bytes, int64_t size,
                         int64_t *word);

void forget_text(text_pool *pool, int32_t slot);

/* These two take any word. */
static inline void hold_word(text_pool *pool, int64_t word, risq_type type)
{
    if (word_is_text(word, type))
        pool->slots[word - FIRST_TEXT_WORD].holders++;
}

static inline void drop_word(text_pool *pool, int64_t word, risq_type type)
{
    if (word_is_text(word, type) && --pool->slots[word - FIRST_TEXT_WORD].holders == 0)
        forget_text(pool, (int32_t)(word - FIRST_TEXT_WORD));
}

#endif
