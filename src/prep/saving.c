/* A transformer's saved form: docs/formats.md lists its fields. */
#include "core/container.h"
#include "prep/transformer.h"

enum { TRANSFORMER_VERSION = 1 };

static risq_status to_archive(risq_context *context, const risq_transformer *transformer,
                              const archive **stored)
{
    REQUIRE(context, transformer);
    const transformer_kind *kind = transformer->kind;
    const feature_schema *inputs = transformer->inputs;
    archive *whole, *fields;
    TRY(archive_create(context, kind->name, kind->version, &fields));
    TRY(kind->put(context, transformer, fields));
    TRY(archive_create(context, TRANSFORMER_ARCHIVE, TRANSFORMER_VERSION, &whole));
    TRY(schema_put(context, transformer->schema, whole));
    if (inputs != transformer->schema)
        TRY(archive_put_texts(context, whole, "inputs", inputs->names, inputs->width));
    TRY(options_put(context, whole, "options", kind->options, transformer->options));
    *stored = whole;
    return archive_put_child(context, whole, "fitted", fields);
}

static risq_status get_inputs(risq_context *context, const archive *stored,
                              const feature_schema **inputs)
{
    const char *const *names;
    int64_t width = ANY_COUNT;
    feature_schema *made;
    TRY(archive_get_texts(context, stored, "inputs", &names, &width));
    TRY(schema_create(context, names, width, &made));
    *inputs = made;
    return RISQ_OK;
}

static risq_status from_archive(risq_context *context, const archive *stored, void *transformer)
{
    const archive *fields;
    TRY(archive_expect(context, stored, TRANSFORMER_ARCHIVE, TRANSFORMER_VERSION));
    TRY(archive_get_child(context, stored, "fitted", &fields));
    const transformer_kind *kind = transformer_kind_named(archive_kind(fields));
    if (!kind)
        return FAIL(context, RISQ_DAMAGED,
                    "it holds a \"%.40s\" transformer, which risq %s does not know. Upgrade risq.",
                    archive_kind(fields), RISQ_VERSION);
    const void *options, *fitted;
    const feature_schema *schema, *inputs;
    risq_transformer *made;
    TRY(archive_expect(context, fields, kind->name, kind->version));
    TRY(options_get(context, stored, "options", kind->options, &options));
    TRY(schema_get(context, stored, &schema));
    inputs = schema;
    if (archive_has(stored, "inputs"))
        TRY(get_inputs(context, stored, &inputs));
    TRY(transformer_create(context, kind, options, schema, inputs, &made));
    TRY(kind->get(context, made, fields, &fitted));
    *(const void **)transformer = made;
    return transformer_set_fitted(context, made, fitted);
}

static risq_status save(risq_context *context, const risq_transformer *transformer,
                        const char *path)
{
    const archive *stored;
    TRY(to_archive(context, transformer, &stored));
    return container_save(context, stored, path);
}

risq_status risq_transformer_save(risq_context *context, const risq_transformer *transformer,
                                  const char *path)
{
    return PUBLIC_CALL(context, save(context, transformer, path));
}

risq_status risq_transformer_load(risq_context *context, const char *path,
                                  risq_transformer **transformer)
{
    return PUBLIC_CALL(context, container_load(context, path, from_archive, transformer));
}

static risq_status to_bytes(risq_context *context, const risq_transformer *transformer,
                            risq_bytes **bytes)
{
    const archive *stored;
    TRY(to_archive(context, transformer, &stored));
    return container_to_bytes(context, stored, bytes);
}

risq_status risq_transformer_to_bytes(risq_context *context, const risq_transformer *transformer,
                                      risq_bytes **bytes)
{
    return PUBLIC_CALL(context, to_bytes(context, transformer, bytes));
}

risq_status risq_transformer_from_bytes(risq_context *context, const void *data, int64_t size,
                                        risq_transformer **transformer)
{
    return PUBLIC_CALL(context,
                       container_from_bytes(context, data, size, from_archive, transformer));
}
