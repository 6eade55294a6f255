/* Models from inside. Functions work on the current device, move their inputs there, and leave
 * their results in the scope. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/kind.h"

typedef struct calibration calibration;

struct risq_model {
    object base;
    const model_kind *kind;
    const void *options;
    const feature_schema *schema;
    const char *const *names; /* the schema's, as is the width */
    int64_t width;
    const risq_column *classes; /* on the host; may be NULL */
    risq_named_text *notes;
    int64_t note_count;
    const void *fitted;
    const calibration *calibration; /* usually NULL; see calibration.h */
};

/* An unknown name gets the nearest one suggested. */
risq_status find_model_kind(risq_context *context, const char *name, const model_kind **kind);

/* NULL if there is no such kind. */
const model_kind *model_kind_named(const char *name);

/* Refuses NULL too. */
risq_status require_kind(risq_context *context, const risq_model *model, const model_kind *kind);

/* A model with nothing fitted, and no classes or notes. `options` may be NULL. */
risq_status model_create(risq_context *context, const model_kind *kind, const void *options,
                         const feature_schema *schema, risq_model **model);

/* These three are for a model that is not shared yet. The first two copy what they are given.
 * The last comes after the classes, and refuses too many or too few of them. */
risq_status model_set_notes(risq_context *context, risq_model *model, const risq_named_text *notes,
                            int64_t count);
risq_status model_set_classes(risq_context *context, risq_model *model, const risq_column *classes);
risq_status model_set_fitted(risq_context *context, risq_model *model, const void *fitted);

/* A new model like `like` around `fitted`, with no calibration. */
risq_status model_with_fitted(risq_context *context, const risq_model *like, const void *fitted,
                              risq_model **model);

/* Refuses a kind whose fit does not work with workers. */
risq_status require_spreading(risq_context *context, const model_kind *kind);

/* Joins the workers, if there are any, and refuses those that cannot fit one model together. */
risq_status join_fit(risq_context *context, const model_kind *kind, const void *options,
                     bool has_weights);

/* Refuses the context's checkpoints for a kind that would not write them. */
risq_status check_checkpoints(risq_context *context, const model_kind *kind);

/* Starts a public call that fits: replaces the caller's options by a checked copy, chooses the
 * device and joins the workers. The examples count as on their bins' card, if they have one. */
risq_status place_fit(risq_context *context, const model_kind *kind, const risq_examples *examples,
                      const void **options);

/* A model with names, categories, classes and options but nothing fitted, and the examples as a
 * training set. With `earlier`, a model to go on from, the names and categories are that one's,
 * with the unseen categories appended. */
risq_status model_begin(risq_context *context, const model_kind *kind, const void *options,
                        const risq_examples *examples, const risq_model *earlier,
                        risq_model **model, training_set *set);

/* Other examples, such as an evaluation set, as that model reads them. Their bins are not used. */
risq_status model_read_examples(risq_context *context, const risq_model *model,
                                const risq_examples *examples, training_set *set);

/* Checks a base margin, which may be NULL, and moves it. */
risq_status read_base_margin(risq_context *context, const model_kind *kind, int64_t rows,
                             const risq_frame **base_margin);

risq_status model_fit(risq_context *context, const model_kind *kind, const void *options,
                      const risq_examples *examples, const risq_model **model);

/* A kind's `fit`, with something more to read or write. */
typedef risq_status special_fit(risq_context *context, const void *options, const training_set *set,
                                void *state, const void **fitted);

/* The body of a public call like risq_model_fit that uses one. */
risq_status fit_and_hand_over(risq_context *context, const model_kind *kind, const void *options,
                              const risq_examples *examples, special_fit *special, void *state,
                              risq_model **model);

/* As risq_model_evaluate. */
risq_status model_evaluate(risq_context *context, const risq_model *model,
                           const risq_frame *features, const risq_request *given,
                           const risq_frame **result);

/* Refuses a model of several outputs. */
risq_status model_predict(risq_context *context, const risq_model *model,
                          const risq_frame *features, const risq_column **predictions);

/* A batch as schema_read gives it, unless the kind refuses its values. */
risq_status model_read_features(risq_context *context, const risq_model *model,
                                const risq_frame *features, const risq_frame **read);

/* An output of all the rounds, into `result`, for features that schema_read has nothing to do to:
 * in the model's order, on the current device, and with categories as their numbers. */
risq_status model_evaluate_numbers(risq_context *context, const risq_model *model,
                                   const risq_frame *features, risq_output output, void *result);

/* Explaining a row costs about this many predictions. */
enum { CONTRIBUTIONS_COST = 200 };

/* A rough cost of predicting on one core. */
double model_predict_seconds(const risq_model *model, int64_t rows);

/* Whether a fitted model's classes, if it has any, name just the numbers that it can predict. */
risq_status check_class_count(risq_context *context, const risq_model *model);

risq_status classes_put(risq_context *context, const risq_column *classes, archive *fields);
risq_status classes_get(risq_context *context, const archive *fields, const risq_column **classes);

risq_status model_to_archive(risq_context *context, const risq_model *model,
                             const archive **stored);

/* An archive_reader. */
risq_status model_from_archive(risq_context *context, const archive *stored, void *model);

#endif
