/* Averaging a few values on the host. */
#ifndef SEARCH_SUMMARY_H
#define SEARCH_SUMMARY_H

#include "core/context.h"

typedef struct score_summary {
    double mean;
    double deviation; /* of the population */
} score_summary;

score_summary summarize_values(const double *values, int64_t count, int64_t stride);

#endif
