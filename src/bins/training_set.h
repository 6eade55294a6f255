/* Examples as a kind of model gets them, and their bins. */
#ifndef BINS_TRAINING_SET_H
#define BINS_TRAINING_SET_H

#include "bins/bins.h"
#include "bins/schema.h"
#include "primitives/primitives.h"
#include "risq/model.h"

typedef enum label_rule {
    LABELS_NONE, /* any that are given are passed over */
    LABELS_FINITE,
    LABELS_BINARY /* 0 or 1: what a scorer calls a classifier */
} label_rule;

/* All of one length, and on the current device. Weights are finite and not negative, and one is
 * positive. Where the weight is positive the label follows the kind's label_rule; elsewhere it may
 * be null. */
typedef struct training_set {
    /* Numbers: each text has become the number of its category, or NaN. They may be sparse. With
     * `bins`, they are left on their own device unless training goes on from an earlier model. */
    const risq_frame *features;
    const int32_t *category_counts; /* on the host, one a feature; 0 for a number */
    const risq_column *labels;      /* NULL for a kind that takes none */
    const risq_column *weights;     /* may be NULL, as may the rest */
    const risq_frame *base_margin;  /* finite numbers; the kind checks its width */
    const risq_bins *bins;
} training_set;

struct risq_bins {
    object base;
    const risq_frame *source; /* as it was given */
    const feature_schema *schema;
    risq_device device;
    int max_bin;
    bin_cuts cuts;
    bin_page page; /* of all the rows */
};

/* As risq_bins_create, on the current device and in the scope. `max_bin` is in range. */
risq_status bins_create(risq_context *context, const risq_frame *features,
                        const risq_column *weights, int max_bin, const risq_bins **bins);

typedef struct binned_rows {
    bin_cuts cuts;
    bin_page page; /* of the rows that have weight */
    /* On the device: the set's row for each of the page's; NULL for the same. */
    const int32_t *rows;
} binned_rows;

/* A full-sized copy of a caller's examples, which have features. */
risq_status read_examples(risq_context *context, const risq_examples *given,
                          risq_examples *examples);

/* Starts a set with the labels and weights of such a copy, checked and moved. */
risq_status read_labels_and_weights(risq_context *context, label_rule rule,
                                    const risq_examples *examples, training_set *set);

/* Replaces the features, labels, weights and base margin, of which any may be NULL, by some of
 * their rows. All is on the current device. */
risq_status take_example_rows(risq_context *context, const int32_t *rows, int64_t count,
                              bool are_ascending, risq_examples *examples);

/* The rows of positive weight, in the scope. Waits for the device. */
risq_status select_weighted(risq_context *context, const risq_column *weights, selection *chosen);

/* `rows` are the `count` rows of positive weight, ascending and on the device, or NULL for all.
 * Uses the set's bins if it has any, refusing another `max_bin`. The scope keeps all of it alive.
 */
risq_status bin_training_set(risq_context *context, const training_set *set, const int32_t *rows,
                             int64_t count, int max_bin, binned_rows *binned);

/* All the rows of a set's features, by given cuts. The page is in the scope. */
risq_status bin_other_rows(risq_context *context, const risq_frame *features, const bin_cuts *cuts,
                           bin_page *page);

#endif
