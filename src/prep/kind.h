/* What a kind of transformer supplies. The machinery does for all of them what they share: it
 * checks the options and the examples, matches columns by name, passes through those that are not
 * features, names the outputs, moves data to the chosen device and back, and saves all that beside
 * the kind's fields.
 *
 * `fitted` is a counted object of the kind's own that holds only host memory and never changes.
 * Frames are dense, on the current device and in the order of the features or of the kind's
 * outputs. The names of the frames that a kind returns do not matter. */
#ifndef PREP_KIND_H
#define PREP_KIND_H

#include "bins/training_set.h"
#include "core/options.h"
#include "risq/transformer.h"

typedef enum feature_rule {
    FEATURES_NUMBERS,  /* text and times are refused */
    FEATURES_NUMBERED, /* as a model gets them: text is the number of its category in the schema */
    FEATURES_AS_GIVEN
} feature_rule;

/* What a fit is given. */
typedef struct transformer_lesson {
    training_set set;           /* with no base margin and no bins */
    const risq_column *classes; /* as the caller gave them: on any device, or NULL */
    risq_treatment treatment;   /* its lists have an item for each feature */
} transformer_lesson;

/* An output is named by its feature, between a prefix and a suffix that may each be NULL. */
typedef struct output_column {
    int32_t feature;
    const char *prefix;
    const char *suffix;
    bool goes_last; /* among columns that pass through, and not in its feature's place */
} output_column;

typedef struct output_list {
    output_column *columns;
    int64_t count;
} output_list;

/* The list is in the scope, and its texts must last as long. */
risq_status add_output(risq_context *context, output_list *outputs, output_column column);

/* One named FEATURE_ENDING, or FEATURE for NULL. */
risq_status add_named_output(risq_context *context, output_list *outputs, int32_t feature,
                             const char *ending);

typedef struct transformer_attribute {
    const char *name;
    bool is_by_feature; /* then `feature` is in range */
    /* Adds columns to a table: see attribute_add. The host is the current device. */
    risq_status (*read)(risq_context *context, const risq_transformer *transformer, int64_t feature,
                        risq_frame **table);
} transformer_attribute;

/* Adds a column to `*table`, which starts as NULL. The second copies host values of any type but
 * text. */
risq_status attribute_add(risq_context *context, risq_frame **table, const char *name,
                          const risq_column *column);
risq_status attribute_add_values(risq_context *context, risq_frame **table, const char *name,
                                 risq_type type, const void *values, int64_t rows);

typedef risq_status frame_function(risq_context *context, const risq_transformer *transformer,
                                   const risq_frame *given, const risq_frame **result);

/* The parts of a CSR matrix. */
enum { CSR_STARTS, CSR_COLUMNS, CSR_VALUES, CSR_PARTS };

typedef struct transformer_kind {
    const char *name;
    int32_t version; /* of its saved fields; later ones are refused before `get` */
    const risq_option_table *options;
    feature_rule features;
    label_rule labels;
    /* Whatever it does not take is refused. */
    bool takes_weights, takes_categories, takes_dropped;
    bool spreads;        /* its `fit` is collective where there are workers */
    double cell_seconds; /* roughly, to fit or transform one value on one core */

    /* `transformer` has its options and schema. NULL for a kind that a later folder fits. */
    risq_status (*fit)(risq_context *context, const risq_transformer *transformer,
                       const transformer_lesson *lesson, const void **fitted);

    /* NULL: each feature gives one output of its own name. */
    risq_status (*list_outputs)(risq_context *context, const risq_transformer *transformer,
                                output_list *outputs);

    frame_function *transform;

    /* These three may be NULL. The first transforms the lesson that was just fitted. */
    risq_status (*cross_fit)(risq_context *context, const risq_transformer *transformer,
                             const transformer_lesson *lesson, const risq_frame **result);
    risq_status (*transform_sparse)(risq_context *context, const risq_transformer *transformer,
                                    const risq_frame *features,
                                    const risq_column *parts[CSR_PARTS]);
    frame_function *invert;

    const transformer_attribute *attributes; /* ends with one that has no name */

    risq_status (*put)(risq_context *context, const risq_transformer *transformer, archive *fields);

    /* Refuses whatever the other functions could not safely run on. To keep arrays that it borrows
     * from `fields`, `fitted` adopts `fields`. */
    risq_status (*get)(risq_context *context, const risq_transformer *transformer,
                       const archive *fields, const void **fitted);
} transformer_kind;

struct risq_transformer {
    object base;
    const transformer_kind *kind;
    const void *options;          /* the kind's struct, full-sized and in range */
    const feature_schema *schema; /* the features; with categories only for FEATURES_NUMBERED */
    const feature_schema *inputs; /* the same object unless columns were chosen */
    const void *fitted;
    const struct output_plan *outputs;
};

extern const transformer_kind woe_kind, select_kind;
extern const transformer_kind imputer_kind, ordinal_kind, label_kind, one_hot_kind, target_kind;
extern const transformer_kind standard_scaler_kind, min_max_scaler_kind;

#endif
