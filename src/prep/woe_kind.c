/* Weights of evidence as a kind of transformer. */
#include "prep/kind.h"
#include "woe/woe.h"

static risq_status fit(risq_context *context, const risq_transformer *transformer,
                       const transformer_lesson *lesson, const void **fitted)
{
    binned_rows binned;
    const woe_bins *bins;
    TRY(fit_woe(context, transformer->options, &lesson->set, &binned, &bins));
    *fitted = bins;
    return RISQ_OK;
}

static risq_status transform(risq_context *context, const risq_transformer *transformer,
                             const risq_frame *given, const risq_frame **result)
{
    binned_rows binned;
    TRY(bin_for_woe(context, transformer->fitted, given, &binned));
    return encode_woe(context, transformer->fitted, &binned, result);
}

static risq_status read_bins(risq_context *context, const risq_transformer *transformer,
                             int64_t feature, risq_frame **table)
{
    (void)feature;
    return tabulate_woe(context, transformer->fitted, transformer->schema, NULL, table);
}

static risq_status read_information(risq_context *context, const risq_transformer *transformer,
                                    int64_t feature, risq_frame **table)
{
    const woe_bins *bins = transformer->fitted;
    double *values;
    TRY(HOST_SCRATCH(context, values, bins->width));
    for (feature = 0; feature < bins->width; feature++)
        values[feature] = feature_information(bins, feature);
    return attribute_add_values(context, table, "iv", RISQ_FLOAT64, values, bins->width);
}

static const transformer_attribute attributes[] = {
    {"bins", false, read_bins}, {"information_values", false, read_information}, {0}};

static risq_status put(risq_context *context, const risq_transformer *transformer, archive *fields)
{
    return woe_put(context, transformer->fitted, fields);
}

static risq_status get(risq_context *context, const risq_transformer *transformer,
                       const archive *fields, const void **fitted)
{
    const woe_bins *bins;
    TRY(woe_get(context, fields, transformer->schema->width, &bins));
    *fitted = bins;
    return RISQ_OK;
}

const transformer_kind woe_kind = {
    .name = "woe",
    .version = 1,
    .options = &woe_option_table,
    .features = FEATURES_NUMBERED,
    .labels = LABELS_BINARY,
    .takes_weights = true,
    .cell_seconds = 1e-8,
    .fit = fit,
    .transform = transform,
    .attributes = attributes,
    .put = put,
    .get = get,
};
