/* Using a fitted transformer on rows. Columns that pass through are neither copied nor moved. */
#include "prep/apply.h"

#include "prep/outputs.h"

risq_status place_transformer(risq_context *context, const transformer_kind *kind,
                              const risq_frame *table, int64_t width)
{
    /* A step this light is bound by memory, and gains nothing from a trip to a card and back. */
    static const double TRIP_SECONDS = 4e-9;
    double gain = MAX(kind->cell_seconds - TRIP_SECONDS, 0);
    return choose_device(context, table->device, gain * (double)table->rows * (double)width);
}

risq_status pick_columns(risq_context *context, const risq_frame *table, const char *const *names,
                         int64_t count, const risq_frame **picked)
{
    risq_frame *made;
    TRY(frame_create(context, table->rows, table->device, &made));
    for (int64_t i = 0; i < count; i++) {
        const risq_column *column;
        REQUIRE(context, names[i]);
        TRY(frame_require(context, table, names[i], &column));
        TRY(frame_add(context, made, names[i], column));
    }
    *picked = made;
    return RISQ_OK;
}

risq_status admit_columns(risq_context *context, const transformer_kind *kind,
                          const risq_frame **columns)
{
    const risq_frame *given = *columns;
    for (int64_t i = 0; kind->features == FEATURES_NUMBERS && i < given->width; i++)
        if (!type_is_number(given->columns[i]->view.type))
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" is %s, and a %s reads only numbers. Encode it, or leave "
                        "it out of `columns`.",
                        given->names[i], type_name(given->columns[i]->view.type), kind->name);
    return frame_move(context, given, context->device, columns);
}

static risq_status read_features(risq_context *context, const risq_transformer *transformer,
                                 const risq_frame *table, const risq_frame **features)
{
    const feature_schema *schema = transformer->schema;
    TRY(pick_columns(context, table, schema->names, schema->width, features));
    return transformer->kind->features == FEATURES_NUMBERED
               ? schema_read(context, schema, *features, features)
               : admit_columns(context, transformer->kind, features);
}

/* Adds a computed column, or with `place` PASSED_THROUGH the table's own of that name. */
static risq_status add_column(risq_context *context, risq_frame *whole, const char *name,
                              const risq_frame *table, const risq_frame *computed, int32_t place)
{
    const risq_column *column = place == PASSED_THROUGH ? NULL : computed->columns[place];
    if (!column)
        TRY(frame_require(context, table, name, &column));
    return frame_add(context, whole, name, column);
}

risq_status assemble_outputs(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *table, const risq_frame *own,
                             const risq_frame **result)
{
    const output_plan *plan = transformer->outputs;
    risq_frame *whole;
    TRY(frame_move(context, own, table->device, &own));
    TRY(frame_create(context, table->rows, table->device, &whole));
    for (int64_t i = 0; i < plan->count; i++)
        TRY(add_column(context, whole, plan->names[i], table, own, plan->columns[i].own));
    *result = whole;
    return RISQ_OK;
}

static risq_status begin_use(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *table)
{
    REQUIRE(context, transformer);
    REQUIRE(context, table);
    return place_transformer(context, transformer->kind, table, transformer->schema->width);
}

static risq_status transform(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *table, risq_frame **result)
{
    const risq_frame *features, *own, *made;
    TRY(begin_use(context, transformer, table));
    TRY(read_features(context, transformer, table, &features));
    TRY(transformer->kind->transform(context, transformer, features, &own));
    TRY(assemble_outputs(context, transformer, table, own, &made));
    return hand_over(context, made, result);
}

risq_status risq_transformer_transform(risq_context *context, const risq_transformer *transformer,
                                       const risq_frame *table, risq_frame **result)
{
    return PUBLIC_CALL(context, transform(context, transformer, table, result));
}

static risq_status transform_sparse(risq_context *context, const risq_transformer *transformer,
                                    const risq_frame *table, risq_column **const handles[CSR_PARTS])
{
    TRY(begin_use(context, transformer, table));
    if (!transformer->kind->transform_sparse ||
        transformer->inputs->width != transformer->schema->width)
        return FAIL(context, RISQ_INVALID,
                    "only a one_hot transformer that passes no column through has a sparse result");
    const risq_frame *features;
    const risq_column *parts[CSR_PARTS];
    TRY(read_features(context, transformer, table, &features));
    TRY(transformer->kind->transform_sparse(context, transformer, features, parts));
    for (int i = 0; i < CSR_PARTS; i++) {
        if (!handles[i])
            return FAIL(context, RISQ_INVALID, "no part of the result may be NULL");
        TRY(column_move(context, parts[i], table->device, &parts[i]));
    }
    for (int i = 0; i < CSR_PARTS; i++)
        TRY(hand_over(context, parts[i], handles[i]));
    return RISQ_OK;
}

risq_status risq_transformer_transform_sparse(risq_context *context,
                                              const risq_transformer *transformer,
                                              const risq_frame *table, risq_column **row_starts,
                                              risq_column **columns, risq_column **values)
{
    risq_column **const handles[CSR_PARTS] = {row_starts, columns, values};
    return PUBLIC_CALL(context, transform_sparse(context, transformer, table, handles));
}

static risq_status read_own_outputs(risq_context *context, const risq_transformer *transformer,
                                    const risq_frame *table, const risq_frame **own)
{
    const output_plan *plan = transformer->outputs;
    const char **names;
    TRY(HOST_SCRATCH(context, names, plan->own_count));
    for (int64_t i = 0; i < plan->count; i++)
        if (plan->columns[i].own != PASSED_THROUGH)
            names[plan->columns[i].own] = plan->names[i];
    TRY(pick_columns(context, table, names, plan->own_count, own));
    return admit_columns(context, transformer->kind, own);
}

static risq_status invert(risq_context *context, const risq_transformer *transformer,
                          const risq_frame *table, risq_frame **result)
{
    TRY(begin_use(context, transformer, table));
    if (!transformer->kind->invert)
        return FAIL(context, RISQ_INVALID, "a %s transformer has no inverse",
                    transformer->kind->name);
    const feature_schema *inputs = transformer->inputs;
    const risq_frame *own, *features;
    risq_frame *whole;
    TRY(read_own_outputs(context, transformer, table, &own));
    TRY(transformer->kind->invert(context, transformer, own, &features));
    TRY(frame_move(context, features, table->device, &features));
    TRY(frame_create(context, table->rows, table->device, &whole));
    for (int64_t i = 0; i < inputs->width; i++)
        TRY(add_column(context, whole, inputs->names[i], table, features,
                       transformer->outputs->features[i]));
    return hand_over(context, whole, result);
}

risq_status risq_transformer_invert(risq_context *context, const risq_transformer *transformer,
                                    const risq_frame *table, risq_frame **result)
{
    return PUBLIC_CALL(context, invert(context, transformer, table, result));
}
