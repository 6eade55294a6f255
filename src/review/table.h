/* Results as frames on the host, which is the current device. */
#ifndef REVIEW_TABLE_H
#define REVIEW_TABLE_H

#include "column/frame.h"

/* Adds a float64 column for each name, all null, and points `columns` at their values. */
risq_status add_figures(risq_context *context, risq_frame *table, const char *const *names,
                        int count, double **columns);

risq_status add_texts(risq_context *context, risq_frame *table, const char *name,
                      const char *const *texts);

/* Null if the whole is 0. */
static inline double share_of(double part, double whole)
{
    return whole != 0 ? part / whole : the_nan();
}

#endif
