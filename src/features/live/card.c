#include "features/live/card.h"

#include "features/ops.h"

static risq_status upload_arrivals(risq_context *context, arrivals *batch)
{
    if (batch->uploaded && batch->uploaded->device == context->device)
        return RISQ_OK;
    buffer *uploaded;
    TRY(buffer_upload(context, batch->records,
                      batch->count * batch->width * (int64_t)sizeof(int64_t), &uploaded));
    TRY(adopt(context, batch, uploaded));
    batch->uploaded = uploaded;
    return RISQ_OK;
}

static int64_t rows_bytes(const event_log *log, int64_t rows)
{
    return rows * log->fields->logged * (int64_t)sizeof(int64_t);
}

static int64_t *mirrored_record(const event_log *log, const log_mirror *mirror, int64_t row)
{
    return (int64_t *)mirror->records->memory + (row - mirror->first) * log->fields->logged;
}

/* Says that the mirror has each chunk's rows up to `end`. */
static void note_mirrored(const event_log *log, int64_t end)
{
    for (int64_t row = log->first; row < log->end; row = log_run_end(row, log->end)) {
        int64_t start = row - row % CHUNK_ROWS;
        (*log_chunk_of(log, row))->mirrored = MAX(0, MIN(end - start, CHUNK_ROWS));
    }
}

/* When the log reaches the mirror's end, what it still holds moves to the start of a new one. */
static risq_status make_room(risq_context *context, const event_log *log, log_mirror *mirror)
{
    const buffer *old = mirror->records;
    bool is_here = old && old->device == context->device;
    if (is_here && rows_bytes(log, log->end - mirror->first) <= old->size)
        return RISQ_OK;
    buffer *records;
    int64_t rows = log->end - log->first;
    TRY(buffer_create(context, rows_bytes(log, rows + rows / 2), &records));
    int64_t kept = is_here ? rows_bytes(log, mirror->end - log->first) : 0;
    if (kept > 0)
        TRY(copy_memory(context, records->memory, mirrored_record(log, mirror, log->first), kept));
    else
        note_mirrored(log, log->first);
    TRY(adopt(context, scope_owner(context), old)); /* until the copy has run */
    release(old);
    retain(records);
    *mirror = (log_mirror){records, log->first, kept > 0 ? mirror->end : log->first};
    return RISQ_OK;
}

static risq_status update_mirror(risq_context *context, const event_log *log, log_mirror *mirror,
                                 const arrivals *batch)
{
    int64_t end = log->end - batch->count;
    TRY(make_room(context, log, mirror));
    for (int64_t row = log->first; row < end; row = log_run_end(row, end)) {
        int64_t first = MAX(row, row - row % CHUNK_ROWS + (*log_chunk_of(log, row))->mirrored);
        int64_t size = rows_bytes(log, log_run_end(row, end) - first);
        if (size <= 0)
            continue;
        scope_mark mark = scope_open(context);
        buffer *piece;
        TRY(buffer_upload(context, log_record(log, first), size, &piece));
        TRY(copy_memory(context, mirrored_record(log, mirror, first), piece->memory, size));
        scope_close(context, mark);
    }
    TRY(RUN(context, features, copy_records, .source = batch->uploaded->memory,
            .target = mirrored_record(log, mirror, end), .source_width = batch->width,
            .target_width = log->fields->logged, .count = batch->count * log->fields->logged));
    mirror->end = log->end;
    note_mirrored(log, log->end);
    return RISQ_OK;
}

static risq_status mark_nulls(risq_context *context, risq_column *column)
{
    scope_mark mark = scope_open(context);
    uint8_t *valid;
    TRY(SCRATCH(context, valid, column->rows));
    TRY(RUN(context, features, flag_present, .words = column->view, .flags = valid,
            .count = column->rows));
    TRY(column_set_flags(context, column, valid));
    scope_close(context, mark);
    return RISQ_OK;
}

/* The features' inputs, over `rows` records of `width` words. A field beyond those is there only
 * to give binding its type, and is never read. */
static risq_status frame_of_records(risq_context *context, const live_design *design,
                                    buffer *records, int64_t first, int32_t width, int64_t rows,
                                    const risq_frame **frame)
{
    const field_list *list = &design->fields;
    risq_frame *made;
    TRY(frame_create(context, rows, context->device, &made));
    for (int64_t i = 0; i < design->features->input_count; i++) {
        int32_t field = find_field(list, design->features->inputs[i].name);
        risq_type type = list->types[field];
        bool is_held = field < width, is_time = field == TIME_FIELD && list->logged > 0;
        risq_column *column;
        TRY(column_in_matrix(context, records, first * width + (is_held ? field : 0), width, type,
                             rows, &column));
        if (is_held && !is_time && type != RISQ_FLOAT64)
            TRY(mark_nulls(context, column));
        TRY(frame_add(context, made, list->fields[field].name, column));
    }
    *frame = made;
    return RISQ_OK;
}

/* Computes the windows of the whole log, and gives those of its last rows to their own binding. */
static risq_status supply_windows(risq_context *context, const live_design *design,
                                  const event_log *log, const log_mirror *mirror, binding *latest)
{
    const graph *parsed = design->features->graph;
    int64_t rows = log->end - log->first;
    scope_mark mark = scope_open(context);
    const risq_frame *history;
    binding *whole;
    TRY(frame_of_records(context, design, mirror->records, log->first - mirror->first,
                         log->fields->logged, rows, &history));
    TRY(bind_graph(context, parsed, history, false, design->text_words, &whole));
    risq_status status = features_run_windows(context, design->features, whole);
    context->failure.notice.row = -1; /* it would be a row of the log, and not the caller's */
    TRY(locate(context, status, "in the %lld events held followed by these in order of time",
               (long long)(rows - latest->rows)));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation != DO_WINDOW)
            continue;
        const risq_column *values = whole->terms[whole->term_of_node[number]].column;
        TRY(column_slice(context, values, rows - latest->rows, latest->rows, &values));
        TRY(supply_window(context, latest, number, values));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status compute_on_card(risq_context *context, const live_design *design, const event_log *log,
                            log_mirror *mirror, card_job job, const risq_frame **features)
{
    arrivals *batch = job.batch;
    const risq_features *set = design->features;
    const risq_frame *events;
    const risq_column **columns;
    binding *bound;
    risq_frame *made;
    TRY(upload_arrivals(context, batch));
    TRY(frame_of_records(context, design, batch->uploaded, 0, batch->width, batch->count, &events));
    TRY(bind_graph(context, set->graph, events, false, design->text_words, &bound));
    if (set->has_windows) {
        TRY(update_mirror(context, log, mirror, batch));
        TRY(supply_windows(context, design, log, mirror, bound));
    }
    /* The longest run of kernels has just been queued, and an upload does not wait for those. */
    if (job.upcoming)
        TRY(upload_arrivals(context, job.upcoming));
    TRY(HOST_SCRATCH(context, columns, set->count));
    TRY(evaluate_expressions(context, bound, job.type, columns));
    TRY(frame_create(context, batch->count, context->device, &made));
    for (int32_t i = 0; i < set->count; i++) {
        if (design->are_categories[i])
            TRY(evaluate_term(context, bound, feature_term(design, bound, i), &columns[i]));
        TRY(frame_add(context, made, set->names[i], columns[i]));
    }
    *features = made;
    return RISQ_OK;
}
