/* The sample that cuts come from, put together from rows in pieces or with many workers. It has the
 * rows that choose_cuts would draw from them all, and so gives the same cuts. */
#ifndef BINS_SAMPLE_H
#define BINS_SAMPLE_H

#include "bins/bins.h"

/* All of it is on the current device and in the scope. */
typedef struct bin_sample {
    const risq_frame *frame; /* over `values` */
    double *values;          /* [row][feature]; zeros until their row is added */
    int64_t population;
} bin_sample;

risq_status sample_create(risq_context *context, const char *const *names, int64_t width,
                          int64_t population, bin_sample *sample);

/* Copies those of the rows that are drawn; text counts as missing. Row i of `source` is at
 * `first + i` in the population, or if there are `numbers`, at `numbers[i] - 1` unless that is -1.
 */
risq_status sample_add(risq_context *context, const bin_sample *sample, const feature_rows *source,
                       int64_t first, const int32_t *numbers);

/* As choose_cuts, once every worker has added all its rows. */
risq_status sample_cuts(risq_context *context, const bin_sample *sample,
                        const int32_t *category_counts, int max_bin, bin_cuts *cuts);

#endif
