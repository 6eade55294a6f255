#include "scorer/sources.h"

#include "features/sources.h"

static risq_status pick_source(risq_context *context, const risq_source_inputs *wanted,
                               const risq_frame *given, risq_source *picked)
{
    risq_frame *narrow;
    TRY(require_dense(context, given));
    TRY(frame_create(context, given->rows, given->device, &narrow));
    for (int64_t i = 0; i < wanted->input_count; i++) {
        const risq_column *column;
        TRY(frame_require(context, given, wanted->inputs[i].name, &column));
        TRY(frame_add(context, narrow, wanted->inputs[i].name, column));
    }
    *picked = (risq_source){wanted->name, narrow};
    return RISQ_OK;
}

risq_status pick_sources(risq_context *context, const risq_scorer *scorer, const risq_source *given,
                         int64_t count, risq_source **picked)
{
    const risq_frame **tables = NULL;
    if (scorer->plan->features)
        TRY(arrange_tables(context, scorer->plan->features, NULL, given, count, &tables));
    else if (count != 0)
        return FAIL(context, RISQ_INVALID, "the scorer has no features, so it reads no source");
    TRY(HOST_SCRATCH(context, *picked, scorer->source_count));
    for (int64_t i = 0; tables && i < scorer->source_count; i++) {
        const risq_source_inputs *wanted = &scorer->sources[i];
        TRY(locate_source(context, pick_source(context, wanted, tables[i + 1], &(*picked)[i]),
                          wanted->name));
    }
    return RISQ_OK;
}

void weigh_sources(const risq_scorer *scorer, const risq_source *picked, risq_device *data,
                   int64_t *rows)
{
    for (int64_t i = 0; i < scorer->source_count; i++) {
        *data = *data == RISQ_HOST ? picked[i].rows->device : *data;
        *rows += picked[i].rows->rows;
    }
}

static risq_status upload_source(risq_context *context, const risq_source_inputs *wanted,
                                 const risq_frame **rows)
{
    const risq_frame *moved;
    risq_frame *spelled;
    TRY(frame_move(context, *rows, context->device, &moved));
    TRY(frame_create(context, moved->rows, moved->device, &spelled));
    for (int64_t i = 0; i < wanted->input_count; i++) {
        const risq_column *column = moved->columns[i];
        TRY(spell_category(context, &wanted->inputs[i], &column));
        TRY(frame_add(context, spelled, moved->names[i], column));
    }
    *rows = spelled;
    return RISQ_OK;
}

risq_status upload_sources(risq_context *context, const risq_scorer *scorer, risq_source *picked)
{
    for (int64_t i = 0; i < scorer->source_count; i++)
        TRY(locate_source(context, upload_source(context, &scorer->sources[i], &picked[i].rows),
                          picked[i].name));
    return RISQ_OK;
}

risq_status prepare_source(risq_context *context, const risq_scorer *scorer, int64_t source,
                           const risq_frame **rows)
{
    const risq_source_inputs *wanted = &scorer->sources[source];
    risq_source picked = {0};
    TRY(locate_source(context, pick_source(context, wanted, *rows, &picked), wanted->name));
    *rows = picked.rows;
    return locate_source(context, upload_source(context, wanted, rows), wanted->name);
}
