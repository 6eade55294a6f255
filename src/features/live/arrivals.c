#include "features/live/arrivals.h"

#include <stdlib.h>

#include "features/live/reading.h"
#include "features/live/track.h"

static void drop_arrivals(void *self)
{
    const arrivals *batch = self;
    drop_records(batch->fields, batch->records, batch->count, batch->width, batch->width);
}

risq_status arrivals_create(risq_context *context, const field_list *fields, int64_t count,
                            int32_t width, arrivals **created)
{
    arrivals *batch;
    TRY(check_rows(context, count));
    TRY(NEW_OBJECT(context, batch));
    TRY(OWNED_ARRAY(context, batch, batch->records, count * width));
    batch->base.finalize = drop_arrivals;
    batch->fields = fields;
    batch->count = count;
    batch->width = width;
    *created = batch;
    return RISQ_OK;
}

risq_status locate_arrival(risq_context *context, risq_status status, const arrivals *batch,
                           int64_t record)
{
    if (status == RISQ_OK || !batch->noun)
        return status;
    int64_t event = batch->places ? 0 : record;
    while (batch->places && batch->places[event] != record)
        event++;
    return locate_row(context, status, event, "%s {row}", batch->noun);
}

static bool is_in_order(const arrivals *batch)
{
    for (int64_t i = 1; i < batch->count; i++)
        if (arrival(batch, i)[TIME_FIELD] < arrival(batch, i - 1)[TIME_FIELD])
            return false;
    return true;
}

static risq_status sort_by_time(risq_context *context, arrivals *batch)
{
    if (batch->fields->logged == 0 || is_in_order(batch))
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    stamp *order;
    int64_t *given;
    size_t size = (size_t)batch->width * sizeof *given;
    TRY(HOST_SCRATCH(context, order, batch->count));
    TRY(HOST_SCRATCH(context, given, batch->count * batch->width));
    TRY(OWNED_ARRAY(context, batch, batch->places, batch->count));
    memcpy(given, batch->records, (size_t)batch->count * size);
    for (int64_t i = 0; i < batch->count; i++)
        order[i] = (stamp){arrival(batch, i)[TIME_FIELD], i};
    qsort(order, (size_t)batch->count, sizeof *order, compare_stamps);
    for (int32_t i = 0; i < batch->count; i++) {
        memcpy(arrival(batch, i), given + order[i].row * batch->width, size);
        batch->places[order[i].row] = i;
    }
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status read_named(risq_context *context, const field_list *list, int32_t field,
                              const risq_value *value, int64_t *word)
{
    int64_t size = value->type == RISQ_TEXT && value->text ? (int64_t)strlen(value->text) : 0;
    risq_status status = risq_type_name(value->type)
                             ? read_value(context, list, field, value, size, word)
                             : FAIL(context, RISQ_INVALID, "its type must be a risq_type");
    if (status == RISQ_OK)
        return RISQ_OK;
    return locate(context, status, "field \"%.200s\"", list->fields[field].name);
}

static risq_status read_given(risq_context *context, const arrivals *batch, const risq_event *event,
                              int64_t *record, bool *is_given)
{
    const field_list *list = batch->fields;
    for (int64_t i = 0; i < event->count; i++) {
        REQUIRE(context, event->values);
        const char *name = event->values[i].name;
        REQUIRE(context, name);
        int32_t field = find_field(list, name);
        if (field == NO_FIELD || field >= batch->width)
            continue;
        if (is_given[field])
            return FAIL(context, RISQ_INVALID, "field \"%.200s\" is given twice", name);
        is_given[field] = true;
        TRY(read_named(context, list, field, &event->values[i], &record[field]));
    }
    return RISQ_OK;
}

static risq_status read_event(risq_context *context, const arrivals *batch, const risq_event *event,
                              int64_t *record, bool *is_given)
{
    const field_list *list = batch->fields;
    const risq_value null = null_value();
    memset(is_given, 0, (size_t)batch->width);
    TRY(read_given(context, batch, event, record, is_given));
    for (int32_t field = 0; field < batch->width; field++) {
        if (is_given[field])
            continue;
        if (!list->fields[field].is_optional)
            return FAIL(context, RISQ_INVALID, "field \"%.200s\" is missing%s",
                        list->fields[field].name,
                        field == TIME_FIELD && list->logged ? "" : ". Give null if it is unknown.");
        TRY(read_named(context, list, field, &null, &record[field]));
    }
    return RISQ_OK;
}

risq_status arrivals_for_events(risq_context *context, const field_list *fields, int64_t count,
                                int32_t width, arrivals **created)
{
    TRY(arrivals_create(context, fields, count, width, created));
    if (count > 1)
        (*created)->noun = fields->table == EVENTS_TABLE ? "event" : "row";
    return OWNED_ARRAY(context, *created, (*created)->is_given, width);
}

risq_status read_events(risq_context *context, const risq_event *events, arrivals *batch)
{
    for (int64_t i = 0; i < batch->count; i++) {
        REQUIRE(context, events);
        risq_status status =
            read_event(context, batch, &events[i], arrival(batch, i), batch->is_given);
        TRY(locate_arrival(context, status, batch, i));
    }
    return sort_by_time(context, batch);
}

void arrivals_clear(arrivals *batch)
{
    drop_arrivals(batch);
    memset(batch->records, 0, (size_t)(batch->count * batch->width) * sizeof *batch->records);
}

risq_status read_reports(risq_context *context, const field_list *fields, const risq_event *reports,
                         int64_t count, arrivals **read)
{
    arrivals *batch;
    TRY(arrivals_create(context, fields, count, fields->logged, &batch));
    TRY(OWNED_ARRAY(context, batch, batch->is_given, count * batch->width));
    batch->noun = count > 1 ? "report" : NULL;
    for (int64_t i = 0; i < count; i++) {
        risq_status status = read_given(context, batch, &reports[i], arrival(batch, i),
                                        batch->is_given + i * batch->width);
        TRY(locate_arrival(context, status, batch, i));
    }
    *read = batch;
    return RISQ_OK;
}

static risq_status read_field(risq_context *context, const arrivals *batch, int32_t field,
                              const risq_frame *table, bool is_history)
{
    const field_list *list = batch->fields;
    const live_field *wanted = &list->fields[field];
    const risq_value null = null_value();
    const risq_column *column;
    bool may_lack = wanted->is_optional && !(is_history && wanted->is_outcome);
    if (!wanted->name || (may_lack && !frame_find(table, wanted->name))) {
        for (int64_t row = 0; row < batch->count; row++)
            TRY(read_named(context, list, field, &null, &arrival(batch, row)[field]));
        return RISQ_OK;
    }
    TRY(frame_require(context, table, wanted->name, &column));
    TRY(column_move(context, column, RISQ_HOST, &column));
    return read_column(context, list, field, column, batch->records + field, batch->width);
}

risq_status read_table(risq_context *context, const field_list *fields, const risq_frame *table,
                       int32_t width, bool is_history, arrivals **read)
{
    arrivals *batch;
    TRY(require_dense(context, table));
    TRY(arrivals_create(context, fields, table->rows, width, &batch));
    batch->noun = "row";
    for (int32_t field = 0; field < width; field++) {
        scope_mark mark = scope_open(context);
        TRY(read_field(context, batch, field, table, is_history));
        scope_close(context, mark);
    }
    *read = batch;
    return sort_by_time(context, batch);
}
