#include "core/word_table.h"

#include "core/dictionary.h"

static int64_t home_of(const word_table *table, const int64_t *key)
{
    uint64_t hash = 0;
    for (int32_t i = 0; i < table->key_width; i++)
        hash = mix_hash(hash, (uint64_t)key[i]);
    return (int64_t)(mix_hash(hash, 0) & (uint64_t)(table->capacity - 1));
}

/* The key's record, or the free place where it belongs. */
static int64_t *probe(const word_table *table, const int64_t *key)
{
    for (int64_t place = home_of(table, key);; place = (place + 1) & (table->capacity - 1)) {
        int64_t *record = table->words + place * table->width;
        int32_t same = 0;
        while (same < table->key_width && record[same] == key[same])
            same++;
        if (same == table->key_width || record[0] == NULL_WORD)
            return record;
    }
}

static int64_t record_bytes(const word_table *table)
{
    return table->width * (int64_t)sizeof(int64_t);
}

static risq_status resize(risq_context *context, heap *memory, word_table *table, int64_t wanted)
{
    word_table resized = *table;
    resized.capacity = INT64_C(1) << bit_length((uint64_t)(wanted + wanted / 2));
    TRY(heap_allocate(context, memory, resized.capacity * record_bytes(table), &resized.words));
    for (int64_t place = 0; place < resized.capacity; place++)
        resized.words[place * table->width] = NULL_WORD;
    for (int64_t place = 0; place < table->capacity; place++) {
        const int64_t *record = table_at(table, place);
        if (record)
            memcpy(probe(&resized, record), record, (size_t)record_bytes(table));
    }
    table_free(memory, table);
    *table = resized;
    return RISQ_OK;
}

risq_status table_make_room(risq_context *context, heap *memory, word_table *table, int64_t more)
{
    int64_t wanted = table->count + more;
    return 4 * wanted > 3 * table->capacity ? resize(context, memory, table, wanted) : RISQ_OK;
}

risq_status table_trim(risq_context *context, heap *memory, word_table *table)
{
    int64_t wanted = table->count + 1;
    return table->capacity > 16 * wanted ? resize(context, memory, table, wanted) : RISQ_OK;
}

void table_free(heap *memory, word_table *table)
{
    heap_free(memory, table->words, table->capacity * record_bytes(table));
    *table = (word_table){.key_width = table->key_width, .width = table->width};
}

int64_t *table_find(const word_table *table, const int64_t *key)
{
    int64_t *record = table->count ? probe(table, key) : NULL;
    return record && record[0] != NULL_WORD ? record : NULL;
}

void table_prefetch(const word_table *table, const int64_t *key)
{
    if (table->words)
        prefetch(table->words + home_of(table, key) * table->width);
}

int64_t *table_add(word_table *table, const int64_t *key)
{
    int64_t *record = probe(table, key);
    if (record[0] == NULL_WORD) {
        for (int32_t i = 0; i < table->width; i++)
            record[i] = i < table->key_width ? key[i] : 0;
        table->count++;
    }
    return record;
}

/* Each later record of the run moves back into the gap, unless that is before its home. */
void table_remove(word_table *table, int64_t *record)
{
    int64_t mask = table->capacity - 1;
    int64_t gap = (record - table->words) / table->width;
    const int64_t *next;
    for (int64_t place = (gap + 1) & mask; (next = table_at(table, place));
         place = (place + 1) & mask) {
        if (((place - home_of(table, next)) & mask) >= ((place - gap) & mask)) {
            memcpy(table->words + gap * table->width, next, (size_t)record_bytes(table));
            gap = place;
        }
    }
    table->words[gap * table->width] = NULL_WORD;
    table->count--;
}
