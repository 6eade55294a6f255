/* Features and a model as one thing that is fitted, saved and served: events in, scores out.
 *
 * The columns that a call needs go to its device once, and only scores come back. Features, saved
 * bytes and scores are the same on every device and thread count, if the kind of model fits the
 * same on all, as trees do. */
#ifndef RISQ_SCORER_H
#define RISQ_SCORER_H

#include "risq/calibration.h"
#include "risq/features.h"
#include "risq/search.h"

RISQ_BEGIN

typedef struct risq_scorer risq_scorer;

/* What an outcome column is taken to hold, when scoring, until a report arrives. */
typedef struct risq_outcome_default {
    const char *column;
    double number;
    const char *text; /* for a text column; NULL to use `number` */
} risq_outcome_default;

/* Everything but `label` is optional. */
typedef struct risq_scorer_options {
    size_t size;

    /* Names and expressions. */
    const risq_named_text *features;
    int64_t feature_count;
    /* Makes every column a feature too, but for the id, time, weight, outcomes, those in
     * `ignore` and those whose names start with "risq_". A feature replaces a column of its name.
     * Implied when there are no features. */
    bool keep_columns;
    const char *const *ignore;
    int64_t ignore_count;

    /* A column's name, or else an expression such as "rating < 0". Text with no operator but a
     * hyphen is a name, unless it is several words that parse. Rows where the label is null, or the
     * weight is 0, are history only. */
    const char *label;
    /* Names of columns. */
    const char *time;
    const char *weight;
    const char *id;

    /* The outcomes are the columns that the label reads and those listed here. Features may read
     * them only in windows delayed by at least `outcome_delay`, a duration such as "7d". With "0s",
     * the default, the windows need only leave out their own row. */
    const char *outcome_delay;
    const char *const *outcome_columns;
    int64_t outcome_column_count;
    const risq_outcome_default *outcome_defaults;
    int64_t outcome_default_count;

    /* Which labelled rows train and which test, as expressions: "time < '2025-03-01'". With only
     * one of them, the other set is the rest. With neither, every row trains, unless `hold_out`. */
    const char *train_where;
    const char *test_where;
    /* With neither expression: test on the latest 20% and train on what ends `outcome_delay`
     * before that; or, with no time, test on 20% of each class, drawn with `random_state`. */
    bool hold_out;
    int64_t random_state;

    /* As for risq_model_fit. The default is "boost" with its defaults. The model must have
     * one output, and need no evaluation set. */
    const char *model_kind;
    const void *model_options;

    /* Saved with the scorer and otherwise unused: how the caller reads its files, for example. */
    const risq_named_text *notes;
    int64_t note_count;

    /* Columns of whole numbers, of the events or of a source, to take as text, which as a feature
     * is categorical. */
    const char *const *categories;
    int64_t category_count;

    /* As in risq_features_options. Only features may read a source: a label or a split that has
     * from= is refused. */
    const risq_named_text *source_times;
    int64_t source_time_count;

    /* With axes, fitting cross-validates the model's options along them, as risq_grid_create varies
     * them, and then fits the best. Only the rows that the model trains on take part, with the
     * features that were computed once. With a time, the folds are those of risq_folds_in_time,
     * and their gap is `outcome_delay`. Otherwise they are shuffled, and stratified for a
     * classifier. Scores are weighted as the rows are. */
    const risq_search_axis *search_axes;
    int64_t search_axis_count;
    int64_t search_trials; /* candidates drawn at random; 0 for all */
    int64_t search_folds;  /* 0 for 5 */
    /* As for risq_metric_find. NULL for "roc_auc", or for a regressor "root_mean_squared_error". */
    const char *search_metric;
    int64_t search_seed;

    /* A risq_calibration, for a classifier. Its map is fitted to a share of the training rows, 0
     * for 0.2, which the search and the model do not see. They are chosen as `hold_out` chooses:
     * the latest, after a gap of `outcome_delay`, or else that share of each class. */
    int64_t calibration;
    double calibration_share;
} risq_scorer_options;

enum { RISQ_MOST_SCORER_TRIALS = 10000, RISQ_MOST_SCORER_FOLDS = 1000 };

/* What fitting found. Set `size` before the call. */
typedef struct risq_report {
    size_t size;
    int64_t train_rows;
    int64_t train_positives; /* rows whose label is 1; 0 for a regressor */
    int64_t test_rows;
    int64_t test_positives;
    /* On the test rows. NaN with no test rows, for the other sort of model, and for the first
     * three if the test rows are all of one class. */
    double auc;
    double average_precision;
    double ks;
    double log_loss;
    double rmse;
    double mae;
    /* Of the training rows: those that the model learned from, and those that calibrated it. The
     * rest were in the gap between them. */
    int64_t model_rows;
    int64_t calibration_rows;
} risq_report;

RISQ_API void risq_scorer_defaults(risq_scorer_options *options, size_t size);

/* Makes a scorer that is not fitted. It copies the options, parses the expressions and refuses
 * features that would leak an outcome. */
RISQ_API risq_status risq_scorer_create(risq_context *context, const risq_scorer_options *options,
                                        risq_scorer **scorer);

/* Another reference to the same scorer, to be freed in its turn. */
RISQ_API risq_scorer *risq_scorer_retain(const risq_scorer *scorer);

RISQ_API void risq_scorer_free(risq_scorer *scorer);

/* Makes a fitted scorer with the same options. `report` may be NULL. So may `scores`; otherwise it
 * gets what risq_scorer_predict would give, usually without computing the features again.
 *
 * If events on the host need more than the card has free, or than the context's memory_limit,
 * boosting and random forests get their features in pieces and keep only the bins, which stream
 * from the host if they must. The result is the same. The labels, the split, the calibration and
 * the metrics are then worked out on the host.
 *
 * Cost: that of risq_features_transform and of risq_model_fit, and with a search that of its fits.
 */
RISQ_API risq_status risq_scorer_fit(risq_context *context, const risq_scorer *scorer,
                                     const risq_frame *events, risq_scorer **fitted,
                                     risq_report *report, risq_column **scores);

/* One float64 for each of `events`, on the device that they are on. Windows also see `history`,
 * which may be NULL, as if its rows came first. An outcome that is null, or absent from the
 * events, takes its default if it has one. Warns if long windows start with no history, or if the
 * history overlaps the events. Tables on the host that are too large for the device, or for the
 * context's memory_limit, go in pieces, with the same result.
 *
 * Cost: that of the features of the history and the events, and of the model for the events. */
RISQ_API risq_status risq_scorer_predict(risq_context *context, const risq_scorer *scorer,
                                         const risq_frame *events, const risq_frame *history,
                                         risq_column **scores);

/* The same two for features that read other tables with from=. Each of risq_scorer_sources must be
 * given once, whole: a source has no history of its own. The columns that are read go to the device
 * once. Both warn if the events run past the end of a source, and scoring also if long windows
 * start with none of its rows before them. */
RISQ_API risq_status risq_scorer_fit_with(risq_context *context, const risq_scorer *scorer,
                                          const risq_frame *events, const risq_source *sources,
                                          int64_t source_count, risq_scorer **fitted,
                                          risq_report *report, risq_column **scores);
RISQ_API risq_status risq_scorer_predict_with(risq_context *context, const risq_scorer *scorer,
                                              const risq_frame *events, const risq_frame *history,
                                              const risq_source *sources, int64_t source_count,
                                              risq_column **scores);

/* As risq_scorer_predict_with, but with why each event scored as high as it did. The columns are
 * "score", and then "reason_1", "contribution_1" and so on, up to `most` or the number of features.
 * A reason is the name of a feature that raises the score, the one that raises it most first; the
 * earlier feature wins a tie. Its contribution is as in RISQ_OUTPUT_CONTRIBUTIONS. Both are null
 * where fewer features raise it. These are the reasons that risq_live_reasons gives. The
 * contributions of all features are held for only 128 MiB of them at a time. */
RISQ_API risq_status risq_scorer_reasons(risq_context *context, const risq_scorer *scorer,
                                         const risq_frame *events, const risq_frame *history,
                                         const risq_source *sources, int64_t source_count,
                                         int64_t most, risq_frame **result);

/* These three are for events in partitions, whose features the caller computes (passes.h).
 *
 * The first is borrowed, and NULL if there are none. The second gives a partition of a table, as
 * passes.h numbers them, with the columns that the features read, as they read them: categories
 * are text, and for a fitted scorer the events' outcomes have their defaults. The third gives what
 * risq_scorer_reasons does, on the host, from a partition of the events as they came and its
 * features, which may be NULL if there are none. */
RISQ_API const risq_features *risq_scorer_features(const risq_scorer *scorer);
RISQ_API risq_status risq_scorer_prepare(risq_context *context, const risq_scorer *scorer,
                                         int64_t table, const risq_frame *partition,
                                         risq_frame **prepared);
RISQ_API risq_status risq_scorer_reasons_from(risq_context *context, const risq_scorer *scorer,
                                              const risq_frame *events, const risq_frame *computed,
                                              int64_t most, risq_frame **result);

typedef enum risq_split_part {
    RISQ_PART_TRAIN, /* the events that the split would train on, with features as in a fit */
    RISQ_PART_TEST,
    RISQ_PART_ALL /* every event, with its features as scoring computes them */
} risq_split_part;

/* What a fitted scorer's model sees of a part of the events, for judging it. Both frames have a row
 * for each event of the part, in order, and are on the events' device. `features` are the model's,
 * with categories as text. `rows` has "row", the event's place from 0; "label"; "score"; and
 * "weight", if there is one. For RISQ_PART_ALL the events need neither: labels are null where they
 * are unknown. */
RISQ_API risq_status risq_scorer_examples(risq_context *context, const risq_scorer *scorer,
                                          const risq_frame *events, const risq_frame *history,
                                          const risq_source *sources, int64_t source_count,
                                          risq_split_part part, risq_frame **features,
                                          risq_frame **rows);

enum { RISQ_ALL_ROWS = -1 };

/* What risq_scorer_examples would give, at the places RISQ_PART_TRAIN and RISQ_PART_TEST of each
 * array. The caller sets the first two fields, and frees the frames. They stay on the device where
 * the fit ran, or are on the host if it ran in pieces. */
typedef struct risq_parts {
    size_t size;
    /* The most rows of each part whose features are wanted, or RISQ_ALL_ROWS. Of a larger part they
     * are those of risq_frame_sample with the seed 0, in the events' order. For no rows the frame
     * has no columns. */
    int64_t samples[2];
    risq_frame *features[2];
    risq_frame *rows[2];
} risq_parts;

/* As risq_scorer_fit_with, and gives the parts, in memory without computing the features again. */
RISQ_API risq_status risq_scorer_fit_parts(risq_context *context, const risq_scorer *scorer,
                                           const risq_frame *events, const risq_source *sources,
                                           int64_t source_count, risq_scorer **fitted,
                                           risq_report *report, risq_parts *parts);

/* The same as one of the context's workers, each of which has a run of the events, in columns of
 * the same types. `computed` has the scorer's features for those events, in the type that its kind
 * of model reads, or is NULL if it has none; risq/passes.h computes them. Between them the workers
 * give all rows of each source, dealt in any way. Every worker gets the scorer and the report that
 * one would get from all the events. `parts` are of this worker's events, and its samples are its
 * rows of one process's. All workers give NULL for them, or all the same `samples`.
 *
 * Each worker holds the score, label and weight of every row that tests or calibrates. */
RISQ_API risq_status risq_scorer_fit_share(risq_context *context, const risq_scorer *scorer,
                                           const risq_frame *events, const risq_frame *computed,
                                           const risq_source *sources, int64_t source_count,
                                           risq_scorer **fitted, risq_report *report,
                                           risq_parts *parts);

/* Refuses now what that would refuse once the features are computed: a search, a window in the
 * label or the split, and a kind of model that workers cannot fit. */
RISQ_API risq_status risq_scorer_check_share(risq_context *context, const risq_scorer *scorer);

/* A scorer never changes. This gives one that shares its model and has these notes instead. */
RISQ_API risq_status risq_scorer_with_notes(risq_context *context, const risq_scorer *scorer,
                                            const risq_named_text *notes, int64_t count,
                                            risq_scorer **noted);

/* These five are borrowed from the scorer. Its model is NULL until it is fitted. After a search,
 * the settings have the winner's model_options. */
RISQ_API const risq_scorer_options *risq_scorer_settings(const risq_scorer *scorer);
RISQ_API const risq_model *risq_scorer_model(const risq_scorer *scorer);

/* NULL unless it was fitted with a search. On the host, with a row a candidate, the best first: a
 * column an axis, and then the metric's "mean", its "std" and its values "fold_1" and so on. A loss
 * is not negated. */
RISQ_API const risq_frame *risq_scorer_search_results(const risq_scorer *scorer);

/* For a scorer that is not fitted, the columns that fitting needs, apart from kept ones; `uses` is
 * 0 where any type will do. For a fitted one, the id and the columns that scoring reads,
 * kept ones included. */
RISQ_API const risq_input *risq_scorer_inputs(const risq_scorer *scorer, int64_t *count);

/* The sources that the features read, and the columns of each. */
RISQ_API const risq_source_inputs *risq_scorer_sources(const risq_scorer *scorer, int64_t *count);

/* Whether its labels are 0 and 1. */
RISQ_API bool risq_scorer_is_classifier(const risq_scorer *scorer);

/* Whether fitting would make a column of this name a feature as it is. */
RISQ_API bool risq_scorer_keeps(const risq_scorer *scorer, const char *column);

/* Whether a column is an outcome, which scoring can do without. */
RISQ_API bool risq_scorer_is_outcome(const risq_scorer *scorer, const char *column);

/* Only a fitted scorer can be saved. */
RISQ_API risq_status risq_scorer_save(risq_context *context, const risq_scorer *scorer,
                                      const char *path);
RISQ_API risq_status risq_scorer_load(risq_context *context, const char *path,
                                      risq_scorer **scorer);

/* The same bytes as in a file. */
RISQ_API risq_status risq_scorer_to_bytes(risq_context *context, const risq_scorer *scorer,
                                          risq_bytes **bytes);
RISQ_API risq_status risq_scorer_from_bytes(risq_context *context, const void *data, int64_t size,
                                            risq_scorer **scorer);

RISQ_END

#endif
