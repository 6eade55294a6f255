#include "use.h"

/* Any names that the sample examples have for text get text, whatever the probe. */
static const risq_frame *probe_names(const fuzzing *f, const char *const *names, int64_t count,
                                     probe sort)
{
    risq_frame *frame = new_frame(f, PROBE_ROWS);
    for (int64_t i = 0; i < count; i++) {
        const risq_column *known = frame_find(f->samples->examples, names[i]);
        bool is_text = known && known->view.type == RISQ_TEXT;
        offer_column(f, frame, names[i], probe_column(f, is_text ? SOME_TEXTS : sort, i));
    }
    return frame;
}

static void transform(const fuzzing *f, const risq_transformer *transformer, const risq_frame *rows)
{
    risq_frame *result, *back;
    risq_column *starts, *columns, *values;
    if (MAKES(result, risq_transformer_transform(f->caller, transformer, rows, &result))) {
        read_frame(f, result);
        TRY_READING(back, risq_transformer_invert(f->caller, transformer, result, &back));
    }
    if (MAKES(starts, risq_transformer_transform_sparse(f->caller, transformer, rows, &starts,
                                                        &columns, &values))) {
        own(f, columns);
        own(f, values);
    }
}

void use_transformer(const fuzzing *f, const risq_transformer *transformer)
{
    static const char *const attributes[] = {
        "statistics", "categories",         "encodings", "target",    "classes",
        "bins",       "information_values", "features",  "threshold", "model"};
    int64_t count, output_count, feature_count;
    const char *const *inputs = risq_transformer_inputs(transformer, &count);
    const char *const *outputs = risq_transformer_outputs(transformer, &output_count);
    const char *const *features = risq_transformer_features(transformer, &feature_count);
    risq_frame *table;
    risq_column *names;
    read_texts(features, feature_count);
    for (probe sort = 0; sort < PROBES; sort++)
        transform(f, transformer, probe_names(f, inputs, count, sort));
    const risq_frame *coded = probe_names(f, outputs, output_count, NARROW_NUMBERS);
    TRY_READING(table, risq_transformer_invert(f->caller, transformer, coded, &table));
    for (int i = 0; i < COUNT_OF(attributes); i++)
        for (int64_t feature = 0; feature < feature_count; feature++)
            TRY_READING(table, risq_transformer_attribute(f->caller, transformer, attributes[i],
                                                          feature, &table));
    TRY_MAKING(names, risq_transformer_name_outputs(f->caller, transformer, inputs, &names));
    EXPECT_ROUND_TRIP(transformer, transformer);
}
