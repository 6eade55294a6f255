/* What the encoders share: learning each feature's categories, and looking cells up among them. */
#ifndef PREP_CATEGORIES_H
#define PREP_CATEGORIES_H

#include "prep/cells.h"
#include "prep/kind.h"
#include "prep/values.h"

enum { NO_CATEGORY = -1 };

#define INFREQUENT_NAME "infrequent_sklearn" /* as scikit-learn names that group */

/* A feature's categories are its values, and then missing if it has that. Each frequent one is a
 * group, in order, and all the infrequent ones are a last group. */
typedef struct feature_categories {
    const value_list *values;
    int32_t size;
    uint8_t *is_infrequent;
    int32_t dropped; /* a category whose group has no one-hot column, or NO_CATEGORY */
    /* These follow from the rest. */
    int32_t *groups;
    int32_t group_count;
    int32_t infrequent_group; /* or NO_CATEGORY */
} feature_categories;

/* A counted object. It is the start of every encoder's `fitted`. */
typedef struct category_table {
    object base;
    int64_t width;
    value_list *lists;
    feature_categories *features;
} category_table;

typedef struct category_rules {
    double min_frequency;
    int64_t max_categories;
    bool sets_missing_apart; /* it is then in no group, and never infrequent */
    bool refuses_unknown;    /* in rows that listed categories do not cover */
} category_rules;

/* The types that an encoder can write, by the numbers of risq_type. */
extern const char *const number_type_choices[RISQ_FLOAT64 + 2];

/* These two fill a new, zeroed table. */
risq_status categories_learn(risq_context *context, const transformer_lesson *lesson,
                             category_rules rules, category_table *table);
risq_status categories_get(risq_context *context, const archive *fields, int64_t width,
                           category_rules rules, category_table *table);

/* These two serve a kind as they are. */
risq_status categories_put(risq_context *context, const risq_transformer *encoder, archive *fields);
risq_status categories_read(risq_context *context, const risq_transformer *encoder, int64_t feature,
                            risq_frame **table);

/* What each cell of one feature becomes. */
typedef struct category_coding {
    const value_list *values;
    bool knows_missing;
    double *results; /* for each value, and then for missing */
    double unknown;
} category_coding;

/* One for each feature, in the scope, with results of 0. */
risq_status begin_codings(risq_context *context, const category_table *table,
                          category_coding **codings);

typedef struct looked_up {
    cell_work work;
    uint32_t *faults; /* on the device, for each feature */
} looked_up;

/* One launch, which writes a matrix of `type`. */
risq_status look_up_categories(risq_context *context, const risq_frame *features,
                               const category_coding *codings, risq_type type, bool by_rows,
                               looked_up *found);

/* Waits for the device. `feature` gets the first that has a fault, or -1. */
risq_status find_fault(risq_context *context, const looked_up *found, int64_t *feature,
                       int64_t *row);

/* Fails, or only warns, if a cell was unknown. `advice` ends the message. */
risq_status report_unknown(risq_context *context, const risq_frame *features,
                           const looked_up *found, bool is_error, const char *advice);

/* For an inverse, a choice is a value's place, or else one of these past the last value. */
enum { CHOOSE_INFREQUENT, CHOOSE_MISSING };

/* The choice that stands for each group of a feature, in the scope. */
risq_status choose_for_groups(risq_context *context, const feature_categories *feature,
                              int32_t **choices);
int32_t special_choice(const feature_categories *feature, int which);

/* The features' values, from a dense int32 column of choices for each. */
risq_status take_choices(risq_context *context, const category_table *table,
                         const cell_work *choices, const risq_frame **result);

#endif
