#include "features/live/texts.h"

#include "core/dictionary.h"
#include "core/numbers.h"

enum { CHAIN_HASH, CHAIN_FIRST, CHAIN_WIDTH };

static int64_t slots_bytes(int64_t count)
{
    return count * (int64_t)sizeof(pooled_text);
}

static void free_pool(void *self)
{
    text_pool *pool = self;
    for (int32_t slot = 0; slot < pool->slot_count; slot++)
        heap_free(&pool->memory, pool->slots[slot].bytes, pool->slots[slot].size + 1);
    heap_free(&pool->tables, pool->slots, slots_bytes(pool->slot_capacity));
    table_free(&pool->tables, &pool->chains);
}

risq_status text_pool_create(risq_context *context, text_pool **created)
{
    TRY(NEW_OBJECT(context, *created));
    (*created)->base.finalize = free_pool;
    (*created)->chains = (word_table){.key_width = 1, .width = CHAIN_WIDTH};
    return RISQ_OK;
}

int64_t text_pool_bytes(const text_pool *pool)
{
    int64_t most_a_text = slots_bytes(2) + 3 * (int64_t)sizeof(int64_t[CHAIN_WIDTH]);
    return pool->memory.bytes + MIN(pool->tables.bytes, pool->chains.count * most_a_text);
}

static int64_t chain_key(const char *bytes, int64_t size)
{
    return (int64_t)(hash_bytes(bytes, size) >> 1);
}

static risq_status free_a_slot(risq_context *context, text_pool *pool)
{
    if (pool->first_free)
        return RISQ_OK;
    if (pool->slot_count == INT32_MAX)
        return FAIL(context, RISQ_OUT_OF_MEMORY, "more than 2^31 - 1 distinct texts are held");
    if (pool->slot_count == pool->slot_capacity) {
        int64_t capacity = MIN(2 * (int64_t)pool->slot_count + 16, INT32_MAX);
        pooled_text *slots;
        TRY(heap_allocate(context, &pool->tables, slots_bytes(capacity), &slots));
        if (pool->slots)
            memcpy(slots, pool->slots, (size_t)slots_bytes(pool->slot_count));
        heap_free(&pool->tables, pool->slots, slots_bytes(pool->slot_capacity));
        pool->slots = slots;
        pool->slot_capacity = (int32_t)capacity;
    }
    pool->first_free = ++pool->slot_count;
    return RISQ_OK;
}

static risq_status add_text(risq_context *context, text_pool *pool, const char *bytes, int64_t size,
                            int64_t key, int32_t *link)
{
    char *copy;
    TRY(free_a_slot(context, pool));
    TRY(table_trim(context, &pool->tables, &pool->chains));
    TRY(table_make_room(context, &pool->tables, &pool->chains, 1));
    TRY(heap_allocate(context, &pool->memory, size + 1, &copy));
    memcpy(copy, bytes, (size_t)size);
    int64_t *chain = table_add(&pool->chains, &key);
    *link = pool->first_free;
    pooled_text *text = &pool->slots[*link - 1];
    pool->first_free = text->next;
    *text = (pooled_text){copy, size, .next = (int32_t)chain[CHAIN_FIRST]};
    chain[CHAIN_FIRST] = *link;
    return RISQ_OK;
}

risq_status word_of_text(risq_context *context, text_pool *pool, const char *bytes, int64_t size,
                         int64_t *word)
{
    uint64_t integer;
    if (read_plain_integer(bytes, size, false, &integer) &&
        (int64_t)integer >= FIRST_INTEGER_WORD) {
        *word = (int64_t)integer;
        return RISQ_OK;
    }
    int64_t key = chain_key(bytes, size);
    const int64_t *chain = table_find(&pool->chains, &key);
    int32_t link = chain ? (int32_t)chain[CHAIN_FIRST] : 0;
    while (link && (pool->slots[link - 1].size != size ||
                    memcmp(pool->slots[link - 1].bytes, bytes, (size_t)size) != 0))
        link = pool->slots[link - 1].next;
    if (!link)
        TRY(add_text(context, pool, bytes, size, key, &link));
    pool->slots[link - 1].holders++;
    *word = FIRST_TEXT_WORD + link - 1;
    return RISQ_OK;
}

void forget_text(text_pool *pool, int32_t slot)
{
    pooled_text *text = &pool->slots[slot];
    int64_t key = chain_key(text->bytes, text->size);
    int64_t *chain = table_find(&pool->chains, &key);
    int32_t first = (int32_t)chain[CHAIN_FIRST];
    int32_t *link = &first;
    while (*link != slot + 1)
        link = &pool->slots[*link - 1].next;
    *link = text->next;
    chain[CHAIN_FIRST] = first;
    if (!first)
        table_remove(&pool->chains, chain);
    heap_free(&pool->memory, text->bytes, text->size + 1);
    *text = (pooled_text){.next = pool->first_free};
    pool->first_free = slot + 1;
}
