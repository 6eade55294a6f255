/* How much of the device's memory a schedule takes. It goes by the text alone, so it allows for the
 * widest types and sums, and most data needs less. */
#ifndef FEATURES_FOOTPRINT_H
#define FEATURES_FOOTPRINT_H

#include "features/schedule.h"

enum { COLUMN_BYTES = 9 }; /* a row's value, and whether it is null */

typedef struct table_size {
    int64_t rows;
    bool is_elsewhere; /* than the device that computes */
} table_size;

/* In bytes. */
typedef struct footprint {
    int64_t copies; /* of the columns that are read, where their table is elsewhere */
    int64_t output;
    int64_t inner_windows; /* whose values other nodes read */
    int64_t work;          /* at its peak */
} footprint;

static inline int64_t footprint_total(footprint need)
{
    return need.copies + need.output + need.inner_windows + need.work;
}

/* For `features` outputs of `type`. `tables` is by table. */
footprint measure_schedule(const schedule *order, const table_size *tables, int64_t features,
                           risq_type type);

#endif
