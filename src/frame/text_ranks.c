/* A dictionary is sorted on the device by the first 16 bytes past those that all its texts share.
 * The host compares only the texts that are alike that far. */
#include <stdlib.h>

#include "core/cpu.h"
#include "frame/distinct.h"
#include "frame/group.h"

enum { LEADING_WORDS = 2 };

typedef struct leading_bytes {
    const dictionary *texts;
    int64_t shared;
    uint64_t *words[LEADING_WORDS]; /* by code; the first byte is the most significant */
} leading_bytes;

static int64_t count_shared_bytes(const dictionary *texts)
{
    int64_t shared = texts->count > 0 ? texts->offsets[1] : 0;
    for (int32_t code = 1; code < texts->count && shared > 0; code++) {
        const char *bytes = texts->bytes + texts->offsets[code];
        int64_t most = MIN(shared, texts->offsets[code + 1] - texts->offsets[code]);
        for (shared = 0; shared < most && bytes[shared] == texts->bytes[shared];)
            shared++;
    }
    return shared;
}

static void read_leading_bytes(const void *args, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const leading_bytes *leading = args;
    for (int64_t code = begin; code < end; code++) {
        int64_t size, at = leading->shared;
        const char *bytes = dictionary_entry(leading->texts, (int32_t)code, &size);
        for (int i = 0; i < LEADING_WORDS; i++) {
            uint64_t word = 0;
            for (int byte = 0; byte < 8; byte++, at++)
                word = word << 8 | (at < size ? (uint8_t)bytes[at] : 0);
            leading->words[i][code] = word;
        }
    }
}

/* Fills two host arrays as arrange_rows does. */
static risq_status sort_by_leading_bytes(risq_context *context, const dictionary *texts,
                                         int32_t *order, int32_t *starts)
{
    leading_bytes leading = {.texts = texts, .shared = count_shared_bytes(texts)};
    sort_key keys[LEADING_WORDS] = {0};
    for (int i = 0; i < LEADING_WORDS; i++)
        TRY(HOST_SCRATCH(context, leading.words[i], texts->count));
    parallel_for(&context->on, texts->count, ROW_GRAIN, read_leading_bytes, &leading);
    for (int i = 0; i < LEADING_WORDS; i++) {
        buffer *words;
        risq_column *column;
        TRY(buffer_upload(context, leading.words[i], texts->count * (int64_t)sizeof(uint64_t),
                          &words));
        TRY(column_wrap(context, RISQ_UINT64, texts->count, words, &column));
        keys[i].column = column;
    }
    int32_t *sorted;
    grouping groups;
    TRY(arrange_rows(context, keys, LEADING_WORDS, NULL, texts->count, &sorted, &groups));
    TRY(DOWNLOAD(context, order, sorted, texts->count));
    return DOWNLOAD(context, starts, groups.starts, texts->count);
}

typedef struct ranked_text {
    text_count text; /* first, for compare_bytes */
    int32_t code;
} ranked_text;

static void sort_whole_texts(const dictionary *texts, int32_t *codes, int32_t count,
                             ranked_text *room)
{
    for (int32_t i = 0; i < count; i++) {
        room[i].text.bytes = dictionary_entry(texts, codes[i], &room[i].text.size);
        room[i].code = codes[i];
    }
    qsort(room, (size_t)count, sizeof *room, compare_bytes);
    for (int32_t i = 0; i < count; i++)
        codes[i] = room[i].code;
}

/* Each code's rank, on the device. */
static risq_status rank_codes(risq_context *context, const dictionary *texts, int32_t **ranks)
{
    int32_t count = texts->count;
    int32_t *order, *starts, *table;
    ranked_text *room;
    TRY(HOST_SCRATCH(context, order, count));
    TRY(HOST_SCRATCH(context, starts, count));
    TRY(HOST_SCRATCH(context, table, count));
    TRY(HOST_SCRATCH(context, room, count));
    TRY(sort_by_leading_bytes(context, texts, order, starts));
    for (int32_t begin = 0, end = 0; begin < count; begin = end) {
        while (++end < count && !starts[end])
            continue;
        if (end - begin > 1)
            sort_whole_texts(texts, order + begin, end - begin, room);
    }
    for (int32_t rank = 0; rank < count; rank++)
        table[order[rank]] = rank;
    return UPLOAD(context, *ranks, table, count);
}

risq_status rank_texts(risq_context *context, const risq_column *column, const risq_column **ranks)
{
    *ranks = column;
    if (column->view.type != RISQ_TEXT)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    int32_t *table;
    risq_column *made;
    uint64_t lanes[REDUCTION_LANES];
    TRY(rank_codes(context, column->dictionary, &table));
    TRY(column_allocate(context, RISQ_INT32, column->rows, &made));
    REDUCE(context, lanes, column, translate_codes, .source = column->view, .table = table,
           .table_size = column->dictionary->count, .target = made->values->memory,
           .count = column->rows);
    TRY(column_share_validity(context, made, column));
    *ranks = made;
    return scope_close_around(context, mark, made);
}
