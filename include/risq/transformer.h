/* Fitted transformers of any kind: scalers, imputers, encoders and selections of columns. Each
 * turns a frame into another, with the same bits on any device and number of threads. A kind's
 * header gives its options, its attributes, its method and its cost:
 *
 *     "standard_scaler", "min_max_scaler", "imputer"    preprocessing.h
 *     "ordinal", "label", "one_hot", "target"           preprocessing.h
 *     "woe"                                             woe.h
 *     "select"                                          selection.h
 */
#ifndef RISQ_TRANSFORMER_H
#define RISQ_TRANSFORMER_H

#include "risq/model.h"

RISQ_BEGIN

typedef struct risq_transformer risq_transformer;

/* Which columns of the examples a transformer works on, which are its features, and what else a fit
 * is told. Zeros, but for the size, are the defaults. */
typedef struct risq_treatment {
    size_t size;
    int64_t count; /* of the features, if any of the next three is given */
    /* NULL for all. The other columns pass through unchanged, and each feature's outputs take its
     * place among them. */
    const char *const *columns;
    /* For encoders: NULL, or each feature's categories, in their order, in place of those seen. */
    const risq_column *const *categories;
    /* For "one_hot": NULL, or for each feature NULL or the one category that gets no column. */
    const risq_column *const *dropped;
    /* For cross-fitting: NULL, or the number from 0 of the fold that holds each row out. */
    const risq_column *folds;
} risq_treatment;

/* The options of a kind, such as "standard_scaler". NULL if there is no such kind. */
RISQ_API const risq_option_table *risq_transformer_options(const char *kind);

/* `options` is the kind's struct, or NULL for its defaults. `treatment` may be NULL. The features
 * are dense.
 *
 * With workers (risq_context_options), the two scalers' fits are collective, and each worker gets
 * the bytes that one process gets from all the rows. Other kinds are then refused. */
RISQ_API risq_status risq_transformer_fit(risq_context *context, const char *kind,
                                          const void *options, const risq_examples *examples,
                                          const risq_treatment *treatment,
                                          risq_transformer **transformer);

/* The same, and the examples transformed. The kind "target" cross-fits them, so its `result` is not
 * what risq_transformer_transform gives. "woe" does not: its few bins leak little. */
RISQ_API risq_status risq_transformer_fit_transform(
    risq_context *context, const char *kind, const void *options, const risq_examples *examples,
    const risq_treatment *treatment, risq_transformer **transformer, risq_frame **result);

/* The inputs are found in `table` by name, and any other column is left out. The result has the
 * outputs' names and is on the table's device. Computed columns of one type share a matrix, which
 * is row-major if the table is, and which DLPack exports with no copy. */
RISQ_API risq_status risq_transformer_transform(risq_context *context,
                                                const risq_transformer *transformer,
                                                const risq_frame *table, risq_frame **result);

/* The same as the indptr, indices and data of a CSR matrix, for a "one_hot" transformer that passes
 * no column through. */
RISQ_API risq_status risq_transformer_transform_sparse(risq_context *context,
                                                       const risq_transformer *transformer,
                                                       const risq_frame *table,
                                                       risq_column **row_starts,
                                                       risq_column **columns, risq_column **values);

/* From the outputs, by name, back to the inputs. Not every kind can. */
RISQ_API risq_status risq_transformer_invert(risq_context *context,
                                             const risq_transformer *transformer,
                                             const risq_frame *table, risq_frame **result);

/* Something that was learnt, as a table on the host. Each kind lists its own. `feature` is a place
 * among the features if each has a table of that name, and is otherwise not read. */
RISQ_API risq_status risq_transformer_attribute(risq_context *context,
                                                const risq_transformer *transformer,
                                                const char *name, int64_t feature,
                                                risq_frame **table);

/* These are borrowed. The settings are the options struct of its kind. The inputs are all the
 * columns that it was fitted with, and the features those that it works on. */
RISQ_API const char *risq_transformer_kind(const risq_transformer *transformer);
RISQ_API const void *risq_transformer_settings(const risq_transformer *transformer);
RISQ_API const char *const *risq_transformer_inputs(const risq_transformer *transformer,
                                                    int64_t *count);
RISQ_API const char *const *risq_transformer_features(const risq_transformer *transformer,
                                                      int64_t *count);
RISQ_API const char *const *risq_transformer_outputs(const risq_transformer *transformer,
                                                     int64_t *count);

/* A host column of the names that the outputs would have if the inputs had these, one for each. */
RISQ_API risq_status risq_transformer_name_outputs(risq_context *context,
                                                   const risq_transformer *transformer,
                                                   const char *const *inputs, risq_column **names);

RISQ_API void risq_transformer_free(risq_transformer *transformer);

RISQ_API risq_status risq_transformer_save(risq_context *context,
                                           const risq_transformer *transformer, const char *path);
RISQ_API risq_status risq_transformer_load(risq_context *context, const char *path,
                                           risq_transformer **transformer);

/* The same bytes as in a file. */
RISQ_API risq_status risq_transformer_to_bytes(risq_context *context,
                                               const risq_transformer *transformer,
                                               risq_bytes **bytes);
RISQ_API risq_status risq_transformer_from_bytes(risq_context *context, const void *data,
                                                 int64_t size, risq_transformer **transformer);

RISQ_END

#endif
