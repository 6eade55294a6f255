/* A host hash table of records of 64-bit words, which, unlike a dictionary, can forget. A record
 * starts with its key. Adding cannot fail once there is room, and any change moves records. */
#ifndef CORE_WORD_TABLE_H
#define CORE_WORD_TABLE_H

#include "core/heap.h"

/* Marks a free place, so it never starts a key. */
#define NULL_WORD INT64_MIN

/* Empty when it is zeroed but for the widths. */
typedef struct word_table {
    int64_t *words; /* linear probing, at most three quarters full */
    int64_t capacity;
    int64_t count;
    int32_t key_width;
    int32_t width;
} word_table;

/* For `more` records. Make room at once for those that come in another table's order: a table that
 * grows as they come piles them up, at quadratic cost. */
risq_status table_make_room(risq_context *context, heap *memory, word_table *table, int64_t more);

/* Shrinks a table that has emptied. */
risq_status table_trim(risq_context *context, heap *memory, word_table *table);

/* Leaves it empty. */
void table_free(heap *memory, word_table *table);

/* NULL if there is none. */
int64_t *table_find(const word_table *table, const int64_t *key);

void table_prefetch(const word_table *table, const int64_t *key);

/* The key's record. A new one is 0 after its key. */
int64_t *table_add(word_table *table, const int64_t *key);

/* Another record may take its place. */
void table_remove(word_table *table, int64_t *record);

/* The record at a place below the capacity, or NULL. */
static inline int64_t *table_at(const word_table *table, int64_t place)
{
    int64_t *record = table->words + place * table->width;
    return record[0] == NULL_WORD ? NULL : record;
}

#endif
