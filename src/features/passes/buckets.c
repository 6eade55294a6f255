#include "features/passes/buckets.h"

#include "core/cpu.h"
#include "core/numbers.h"

typedef struct hashed_key {
    column_view view;
    const uint64_t *entries; /* of text: the word for each code */
    uint64_t tick;           /* of a time, in nanoseconds; else 0 */
} hashed_key;

typedef struct hashing {
    const hashed_key *keys;
    int32_t key_count;
    int64_t first_row;
    int shift;
    uint16_t *buckets;
} hashing;

/* Integers are matched with floats as floats, so all numbers are hashed as those. */
static uint64_t word_of_number(double value)
{
    return value == 0 ? 0 : bits_of(value);
}

typedef struct entry_words {
    const dictionary *texts;
    uint64_t *words;
} entry_words;

static void hash_entries(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const dictionary *texts = ((const entry_words *)args)->texts;
    uint64_t *words = ((const entry_words *)args)->words;
    for (int64_t code = begin; code < end; code++) {
        int64_t size;
        uint64_t bits;
        const char *bytes = dictionary_entry(texts, (int32_t)code, &size);
        if (read_plain_integer(bytes, size, false, &bits))
            words[code] = word_of_number((double)(int64_t)bits);
        else if (read_plain_integer(bytes, size, true, &bits))
            words[code] = word_of_number((double)bits);
        else
            words[code] = hash_bytes(bytes, size);
    }
}

PORTABLE uint64_t word_of_key(const hashed_key *key, int64_t row)
{
    if (key->entries)
        return key->entries[view_integer(&key->view, row)];
    if (key->tick)
        return (uint64_t)view_integer(&key->view, row) * key->tick;
    return word_of_number(view_real(&key->view, row));
}

/* A float's low bits are often zero, so its high half is folded down first. */
static uint64_t stir(uint64_t hash, uint64_t word)
{
    return mix_hash(mix_hash(hash, word ^ word >> 32), 0);
}

static void hash_rows(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const hashing h = *(const hashing *)args;
    for (int64_t row = begin; row < end; row++) {
        uint64_t hash = 0;
        for (int32_t i = 0; i < h.key_count; i++) {
            bool is_missing = view_is_missing(&h.keys[i].view, row);
            hash = stir(hash,
                        is_missing ? (uint64_t)(h.first_row + row) : word_of_key(&h.keys[i], row));
        }
        h.buckets[row] = (uint16_t)(hash >> h.shift & (BUCKET_COUNT - 1));
    }
}

static risq_status read_key(risq_context *context, binding *bound, int32_t root, hashed_key *key)
{
    const risq_column *column;
    TRY(evaluate_node(context, bound, root, &column));
    *key = (hashed_key){.view = column->view};
    if (type_is_time(column->view.type))
        key->tick = (uint64_t)nanoseconds_in_a_tick(column->view.type);
    if (column->view.type != RISQ_TEXT)
        return RISQ_OK;
    uint64_t *words;
    TRY(SCRATCH(context, words, column->dictionary->count));
    parallel_for(&context->on, column->dictionary->count, ROW_GRAIN, hash_entries,
                 &(entry_words){column->dictionary, words});
    key->entries = words;
    return RISQ_OK;
}

static risq_status hash_route(risq_context *context, const graph *keys, const risq_frame *rows,
                              hashing h)
{
    scope_mark mark = scope_open(context);
    binding *bound;
    hashed_key *read;
    TRY(bind_graph(context, keys, rows, true, NULL, &bound));
    TRY(HOST_SCRATCH(context, read, keys->expression_count));
    for (int32_t i = 0; i < keys->expression_count; i++)
        TRY(read_key(context, bound, keys->expressions[i].root, &read[i]));
    h.keys = read;
    h.key_count = keys->expression_count;
    parallel_for(&context->on, rows->rows, ROW_GRAIN, hash_rows, &h);
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status find_buckets(risq_context *context, const pass *step, int32_t table,
                         const risq_frame *rows, int64_t first_row, bucket_use use,
                         bucketed_table *found)
{
    hashing h = {.first_row = first_row, .shift = 64 - BUCKET_BITS * (1 + (int)use)};
    *found = (bucketed_table){.rows = rows->rows};
    TRY(HOST_SCRATCH(context, found->buckets, step->route_count + 1));
    if (step->route_count == 0) {
        found->route_count = 1;
        return ZEROED_SCRATCH(context, found->buckets[0], rows->rows);
    }
    for (int32_t i = 0; i < step->route_count; i++) {
        if (step->routes[i].table != table)
            continue;
        TRY(SCRATCH(context, h.buckets, rows->rows));
        TRY(hash_route(context, step->routes[i].keys, rows, h));
        found->buckets[found->route_count++] = h.buckets;
    }
    return RISQ_OK;
}

typedef struct tallying {
    const bucketed_table *table;
    int64_t *tallies; /* by thread and bucket */
} tallying;

static void tally_rows(const void *args, int64_t begin, int64_t end, int thread)
{
    const tallying *t = args;
    int64_t *tallies = t->tallies + (int64_t)thread * BUCKET_COUNT;
    for (int32_t i = 0; i < t->table->route_count; i++) {
        const uint16_t *buckets = t->table->buckets[i];
        for (int64_t row = begin; row < end; row++)
            tallies[buckets[row]]++;
    }
}

risq_status tally_buckets(risq_context *context, const bucketed_table *table, int64_t **tallies)
{
    int64_t count = (int64_t)context->on.threads * BUCKET_COUNT;
    TRY(HOST_SCRATCH(context, *tallies, count));
    parallel_for(&context->on, table->rows, ROW_GRAIN, tally_rows, &(tallying){table, *tallies});
    for (int64_t i = BUCKET_COUNT; i < count; i++)
        (*tallies)[i % BUCKET_COUNT] += (*tallies)[i];
    return RISQ_OK;
}

typedef struct grouped_table {
    bucketed_table table;
    const int32_t *groups;
} grouped_table;

static int32_t groups_of_row(const void *state, int64_t row, int32_t *groups)
{
    const grouped_table *g = state;
    int32_t count = 0;
    for (int32_t i = 0; i < g->table.route_count; i++) {
        int32_t at = 0;
        groups[count] = g->groups[g->table.buckets[i][row]];
        while (groups[at] != groups[count])
            at++;
        count += at == count;
    }
    return count;
}

risq_status deal_buckets(risq_context *context, const bucketed_table *table, const int32_t *groups,
                         int32_t group_count, void *owner, row_list *lists)
{
    deal job = {{NULL, table->rows}, group_count, groups_of_row, &(grouped_table){*table, groups}};
    return deal_rows(context, &job, owner, lists);
}
