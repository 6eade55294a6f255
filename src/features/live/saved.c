#include "features/live/saved.h"

#include "features/live/settled.h"

enum { MARK_KEPT, MARK_LATEST, MARK_FLOOR, MARK_SETTLED_FLOOR, MARK_COUNT };

/* Slot by slot, so that words are saved as they are. A free one has the size -1. */
static risq_status put_texts(risq_context *context, const text_pool *pool, archive *stored)
{
    int64_t *sizes, total = 0;
    char *bytes;
    TRY(archive_reserve(context, stored, "text_sizes", ARCHIVE_INT64, &sizes, pool->slot_count));
    for (int32_t slot = 0; slot < pool->slot_count; slot++) {
        sizes[slot] = pool->slots[slot].bytes ? pool->slots[slot].size : -1;
        total += pool->slots[slot].size;
    }
    TRY(archive_reserve(context, stored, "text_bytes", ARCHIVE_BYTES, &bytes, total));
    for (int32_t slot = 0; slot < pool->slot_count; slot++) {
        if (pool->slots[slot].bytes)
            memcpy(bytes, pool->slots[slot].bytes, (size_t)pool->slots[slot].size);
        bytes += pool->slots[slot].size;
    }
    return RISQ_OK;
}

static risq_status get_texts(risq_context *context, const archive *stored, text_pool *pool,
                             saved_texts *texts)
{
    const int64_t *sizes;
    const char *bytes;
    int64_t left = ANY_COUNT;
    texts->count = ANY_COUNT;
    TRY(archive_get(context, stored, "text_sizes", ARCHIVE_INT64, &sizes, &texts->count));
    TRY(archive_get(context, stored, "text_bytes", ARCHIVE_BYTES, &bytes, &left));
    TRY(HOST_SCRATCH(context, texts->words, texts->count));
    for (int64_t slot = 0; slot < texts->count; slot++) {
        texts->words[slot] = NULL_WORD;
        if (sizes[slot] > left)
            return FAIL(context, RISQ_INVALID, "its texts are cut short");
        if (sizes[slot] >= 0) {
            TRY(word_of_text(context, pool, bytes, sizes[slot], &texts->words[slot]));
            bytes += sizes[slot];
            left -= sizes[slot];
        }
    }
    return RISQ_OK;
}

static risq_status put_log(risq_context *context, const event_log *log, archive *stored)
{
    const field_list *list = log->fields;
    const char **names;
    int64_t *words;
    TRY(HOST_SCRATCH(context, names, list->logged));
    for (int32_t field = 0; field < list->logged; field++)
        names[field] = list->fields[field].name;
    TRY(archive_put_texts(context, stored, "fields", names, list->logged));
    TRY(archive_reserve(context, stored, "records", ARCHIVE_INT64, &words,
                        (log->end - log->first) * list->logged));
    for (int64_t row = log->first; row < log->end; row = log_run_end(row, log->end))
        memcpy(words + (row - log->first) * list->logged, log_record(log, row),
               (size_t)((log_run_end(row, log->end) - row) * list->logged) * sizeof *words);
    return RISQ_OK;
}

static risq_status check_fields(risq_context *context, const archive *stored,
                                const field_list *list)
{
    const char *const *names;
    TRY(archive_get_texts(context, stored, "fields", &names, &(int64_t){list->logged}));
    for (int32_t field = 0; field < list->logged; field++)
        if (strcmp(names[field], list->fields[field].name) != 0)
            return FAIL(context, RISQ_INVALID,
                        "its events have other fields than its scorer reads");
    return RISQ_OK;
}

static risq_status get_log(risq_context *context, const archive *stored, const saved_texts *texts,
                           live_engine *engine)
{
    const field_list *list = &engine->design.fields;
    const int64_t *words;
    int64_t count = ANY_COUNT;
    TRY(check_fields(context, stored, list));
    TRY(archive_get(context, stored, "records", ARCHIVE_INT64, &words, &count));
    if (list->logged == 0)
        return RISQ_OK;
    int64_t rows = count / list->logged;
    if (count % list->logged != 0 || rows > engine->kept)
        return FAIL(context, RISQ_INVALID, "its events do not match their count");
    log_start(&engine->log, list, engine->kept - rows);
    while (engine->log.end < engine->kept) {
        scope_mark mark = scope_open(context);
        arrivals *piece;
        TRY(arrivals_create(context, list, MIN(CHUNK_ROWS, engine->kept - engine->log.end),
                            list->logged, &piece));
        for (int64_t i = 0; i < piece->count * piece->width; i++) {
            risq_type type = list->types[i % piece->width];
            TRY(restore_word(context, texts, *words++, type, &piece->records[i]));
            hold_word(list->texts, piece->records[i], type);
        }
        TRY(log_append(context, &engine->log, piece, 0, piece->count));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status get_source_rows(risq_context *context, const archive *stored,
                                   live_engine *engine)
{
    if (engine->design.table_count > 1)
        TRY(archive_get_one(context, stored, "source_rows", ARCHIVE_INT64, &engine->source_rows));
    int64_t least = engine->log.source_rows;
    if (engine->source_rows < least || engine->source_rows > least + engine->log.first)
        return FAIL(context, RISQ_INVALID, "its rows of sources do not match their count");
    return RISQ_OK;
}

risq_status engine_put(risq_context *context, live_engine *engine, archive *stored)
{
    index_mend(&engine->index);
    int64_t marks[MARK_COUNT] = {engine->kept, engine->times.latest, engine->times.floor,
                                 engine->index.floor};
    TRY(archive_put(context, stored, "marks", ARCHIVE_INT64, marks, MARK_COUNT));
    if (engine->design.table_count > 1)
        TRY(archive_put(context, stored, "source_rows", ARCHIVE_INT64, &engine->source_rows, 1));
    TRY(put_settled(context, &engine->index, stored));
    TRY(put_texts(context, engine->design.fields.texts, stored));
    return put_log(context, &engine->log, stored);
}

risq_status engine_get(risq_context *context, const archive *stored, live_engine *engine)
{
    text_pool *pool = engine->design.fields.texts;
    const int64_t *marks;
    saved_texts texts;
    TRY(archive_get(context, stored, "marks", ARCHIVE_INT64, &marks, &(int64_t){MARK_COUNT}));
    if (marks[MARK_KEPT] < 0 || marks[MARK_KEPT] > INT64_MAX / 2 ||
        marks[MARK_FLOOR] > marks[MARK_LATEST] || marks[MARK_SETTLED_FLOOR] > marks[MARK_FLOOR])
        return FAIL(context, RISQ_INVALID, "its count of events or its times are impossible");
    engine->kept = marks[MARK_KEPT];
    engine->times.latest = marks[MARK_LATEST];
    engine->times.floor = marks[MARK_FLOOR];
    index_advance(&engine->index, marks[MARK_SETTLED_FLOOR]);
    TRY(get_texts(context, stored, pool, &texts));
    TRY(get_log(context, stored, &texts, engine));
    TRY(get_source_rows(context, stored, engine));
    TRY(get_settled(context, stored, &texts, &engine->index));
    for (int64_t slot = 0; slot < texts.count; slot++)
        drop_word(pool, texts.words[slot], RISQ_INT64);
    return engine_prepare(context, engine);
}
