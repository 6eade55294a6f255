#include "features/live/log.h"

enum { ID_KEY, ID_ROW, ID_WIDTH };

static int64_t chunk_bytes(const event_log *log)
{
    return (int64_t)(sizeof(log_chunk) + sizeof(int64_t) * CHUNK_ROWS * log->fields->logged);
}

static int64_t ring_bytes(int64_t places)
{
    return places * (int64_t)sizeof(log_chunk *);
}

void log_start(event_log *log, const field_list *fields, int64_t first)
{
    *log = (event_log){fields, .first = first, .end = first, .ids_end = first,
                       .ids = {.key_width = 1, .width = ID_WIDTH}};
}

static void free_chunk(event_log *log, log_chunk **chunk)
{
    heap_free(&log->memory, *chunk, chunk_bytes(log));
    *chunk = NULL;
}

void log_free(event_log *log)
{
    for (int64_t place = 0; place < log->chunk_places; place++)
        free_chunk(log, &log->chunks[place]);
    heap_free(&log->memory, log->chunks, ring_bytes(log->chunk_places));
    table_free(&log->memory, &log->ids);
}

static risq_status widen_ring(risq_context *context, event_log *log, int64_t chunks)
{
    event_log wider = {.chunk_places = INT64_C(1) << bit_length((uint64_t)chunks)};
    TRY(heap_allocate(context, &log->memory, ring_bytes(wider.chunk_places), &wider.chunks));
    for (int64_t i = 0; i < log->chunk_places; i++) {
        int64_t row = log->first + i * CHUNK_ROWS;
        *log_chunk_of(&wider, row) = *log_chunk_of(log, row);
    }
    heap_free(&log->memory, log->chunks, ring_bytes(log->chunk_places));
    log->chunks = wider.chunks;
    log->chunk_places = wider.chunk_places;
    return RISQ_OK;
}

static int64_t count_source_rows(const event_log *log, const int64_t *records, int64_t count)
{
    const field_list *list = log->fields;
    int64_t found = 0;
    for (int64_t row = 0; row < count && list->table_field != NO_FIELD; row++)
        found += records[row * list->logged + list->table_field] != word_of_real(EVENTS_TABLE);
    return found;
}

static risq_status append_run(risq_context *context, event_log *log, const arrivals *batch,
                              int64_t first, int64_t count)
{
    int32_t width = log->fields->logged;
    log_chunk **chunk = log_chunk_of(log, log->end);
    if (!*chunk)
        TRY(heap_allocate(context, &log->memory, chunk_bytes(log), chunk));
    int64_t *records = log_record(log, log->end);
    int64_t step = batch->width == width ? count : 1;
    for (int64_t i = 0; i < count; i += step)
        memcpy(records + i * width, arrival(batch, first + i),
               (size_t)(step * width) * sizeof *records);
    hold_records(log->fields, records, count, width, width);
    log->source_rows += count_source_rows(log, records, count);
    log->end += count;
    return RISQ_OK;
}

risq_status log_append(risq_context *context, event_log *log, const arrivals *batch, int64_t first,
                       int64_t count)
{
    int64_t start = log->end, end = start + count;
    int64_t chunks = end / CHUNK_ROWS - log->first / CHUNK_ROWS + 1;
    if (chunks > log->chunk_places)
        TRY(widen_ring(context, log, chunks));
    risq_status status = RISQ_OK;
    while (log->end < end && status == RISQ_OK)
        status = append_run(context, log, batch, first + log->end - start,
                            log_run_end(log->end, end) - log->end);
    if (status != RISQ_OK)
        log_truncate(log, start);
    return status;
}

static void drop_rows(event_log *log, int64_t row, int64_t count)
{
    int32_t width = log->fields->logged;
    log->source_rows -= count_source_rows(log, log_record(log, row), count);
    drop_records(log->fields, log_record(log, row), count, width, width);
}

static void note_change(const event_log *log, int64_t row)
{
    log_chunk *chunk = *log_chunk_of(log, row);
    chunk->mirrored = MIN(chunk->mirrored, row % CHUNK_ROWS);
}

void log_truncate(event_log *log, int64_t end)
{
    while (log->end > end) {
        drop_rows(log, --log->end, 1);
        note_change(log, log->end);
        if (log->end % CHUNK_ROWS == 0)
            free_chunk(log, log_chunk_of(log, log->end));
    }
}

static int64_t id_of(const event_log *log, int64_t row)
{
    int32_t field = log->fields->id;
    return word_as_key(log_record(log, row)[field], log->fields->types[field]);
}

static int64_t *find_id(const event_log *log, int64_t id)
{
    return id == NULL_WORD ? NULL : table_find(&log->ids, &id);
}

static void forget_ids(event_log *log, int64_t end)
{
    for (int64_t row = log->first; row < MIN(end, log->ids_end) && log->ids.count > 0; row++) {
        int64_t *record = find_id(log, id_of(log, row));
        if (record && record[ID_ROW] == row)
            table_remove(&log->ids, record);
    }
}

void log_drop_before(event_log *log, int64_t time)
{
    while (log->first < log->end && log_record(log, log->first)[TIME_FIELD] < time) {
        const int64_t *record = log_record(log, log->first);
        int64_t end = log->first, most = log_run_end(log->first, log->end);
        for (; end < most && record[TIME_FIELD] < time; record += log->fields->logged)
            end++;
        forget_ids(log, end);
        drop_rows(log, log->first, end - log->first);
        if (end % CHUNK_ROWS == 0)
            free_chunk(log, log_chunk_of(log, log->first));
        log->first = end;
    }
}

risq_status log_index_ids(risq_context *context, event_log *log)
{
    if (log->fields->id == NO_FIELD)
        return RISQ_OK;
    for (log->ids_end = MAX(log->ids_end, log->first); log->ids_end < log->end; log->ids_end++) {
        int64_t id = id_of(log, log->ids_end);
        if (id == NULL_WORD)
            continue;
        TRY(table_make_room(context, &log->memory, &log->ids, 1));
        table_add(&log->ids, &id)[ID_ROW] = log->ids_end;
    }
    return table_trim(context, &log->memory, &log->ids);
}

int64_t log_find_id(const event_log *log, int64_t id)
{
    const int64_t *record = find_id(log, word_as_key(id, log->fields->types[log->fields->id]));
    return record ? record[ID_ROW] : -1;
}

void log_exchange(event_log *log, int64_t row, const arrivals *reports, int64_t report)
{
    int64_t *held = log_record(log, row), *given = arrival(reports, report);
    for (int32_t field = 0; field < reports->width; field++) {
        if (reports->is_given[report * reports->width + field] &&
            log->fields->fields[field].is_outcome) {
            int64_t word = held[field];
            held[field] = given[field];
            given[field] = word;
        }
    }
    note_change(log, row);
}
