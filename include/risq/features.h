/* Point-in-time features: named expressions over a log of events. docs/expressions.md defines
 * the language. */
#ifndef RISQ_FEATURES_H
#define RISQ_FEATURES_H

#include "risq/frame.h"
#include "risq/saved.h"

RISQ_BEGIN

/* A parsed set of at most RISQ_MOST_FEATURES named expressions. It holds no data. */
typedef struct risq_features risq_features;

typedef struct risq_features_options {
    size_t size;
    const char *time; /* the column that orders the events; may be NULL without windows */
    risq_type type;   /* of the output: RISQ_FLOAT64, or RISQ_FLOAT32 */
    /* The time column of a source, by the source's name. One that is not listed has `time` too. */
    const risq_named_text *source_times;
    int64_t source_time_count;
} risq_features_options;

/* Another table, which windows read with from=name. */
typedef struct risq_source {
    const char *name;
    const risq_frame *rows;
} risq_source;

/* How expressions use an input column, as flags. Readers of text files convert by them. */
enum {
    RISQ_USE_KEY = 1,      /* only its identity matters: `by`, `distinct` */
    RISQ_USE_NUMBER = 2,   /* it must be a number, or a time where that makes sense */
    RISQ_USE_TIME = 4,     /* it must be a date or a time */
    RISQ_USE_TEXT = 8,     /* it is compared with quoted text, so must be text or a time */
    RISQ_USE_MATCHED = 16, /* it is tested for equality with another column, of any type */
    RISQ_USE_FEATURE = 32, /* it is a feature's value as it is: a number, a time or text */
    RISQ_USE_CATEGORY = 64 /* the same, but known to be text, for which whole numbers can stand */
};

typedef struct risq_input {
    const char *name;
    int32_t uses;
} risq_input;

/* What is read of one source. */
typedef struct risq_source_inputs {
    const char *name;
    const char *time;
    const risq_input *inputs; /* the time first */
    int64_t input_count;
} risq_source_inputs;

RISQ_API void risq_features_defaults(risq_features_options *options, size_t size);

/* Parses the expressions. An error names the feature and points at the place in its text. */
RISQ_API risq_status risq_features_create(risq_context *context, const risq_named_text *expressions,
                                          int64_t count, const risq_features_options *options,
                                          risq_features **features);

RISQ_API void risq_features_free(risq_features *features);

/* The columns that the features read, borrowed from them. */
RISQ_API const risq_input *risq_features_inputs(const risq_features *features, int64_t *count);

/* The sources that they name, in the order in which they first do; also borrowed. */
RISQ_API const risq_source_inputs *risq_features_sources(const risq_features *features,
                                                         int64_t *count);

/* Computes one column a feature, in the order of the events and on the device that they are on.
 * A feature whose value is text gives a text column.
 * The events need not be sorted. The result is the same on every device and thread count.
 *
 * Work that would not fit in the device's memory, or under the context's memory_limit, is cut into
 * pieces: of a few features each, or, for tables on the host, of keys and runs of time (passes.h).
 * That fails only if the rows that one window reaches do not fit together. If the result would not
 * fit on the events' card, it is on the host, with a warning.
 *
 * Method: one stable sort a key, window bounds by search, sums by differences of exact integer
 * prefix sums, extremes from a range table, distinct counts from +1/-1 marks, quantiles and ranks
 * from a wavelet matrix.
 * Cost: O(rows) a feature, apart from the searches, which take O(log rows in the window) a row, and
 * quantiles and ranks, which take O(log distinct values). */
RISQ_API risq_status risq_features_transform(risq_context *context, const risq_features *features,
                                             const risq_frame *events, risq_frame **result);

/* The same for features that read sources, each of which must be given, on any device. Warns if
 * the events run past the end of one. */
RISQ_API risq_status risq_features_transform_with(risq_context *context,
                                                  const risq_features *features,
                                                  const risq_frame *events,
                                                  const risq_source *sources, int64_t source_count,
                                                  risq_frame **result);

/* Describes, as text for people to read, what that call would share between the features and how
 * much memory it would need. It computes nothing. With `events` NULL, and no sources, it is for a
 * million rows in each table, and for no device. The caller frees the text with risq_bytes_free. */
RISQ_API risq_status risq_features_explain(risq_context *context, const risq_features *features,
                                           const risq_frame *events, const risq_source *sources,
                                           int64_t source_count, risq_bytes **text);

RISQ_END

#endif
