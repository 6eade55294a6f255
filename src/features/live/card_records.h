/* The ops behind card.h. Records lie row by row, so a field is a column with a stride. */
#ifndef FEATURES_LIVE_CARD_RECORDS_H
#define FEATURES_LIVE_CARD_RECORDS_H

#include "features/live/words.h"

/* The first words of each record. `count` is of the target's words. */
typedef struct copy_records_args {
    const int64_t *source;
    int64_t *target;
    int32_t source_width;
    int32_t target_width;
    int64_t count;
} copy_records_args;

PORTABLE void copy_records_row(const copy_records_args *args, int64_t at)
{
    args->target[at] =
        args->source[at / args->target_width * args->source_width + at % args->target_width];
}

typedef struct flag_present_args {
    column_view words;
    uint8_t *flags;
    int64_t count;
} flag_present_args;

PORTABLE void flag_present_row(const flag_present_args *args, int64_t row)
{
    args->flags[row] = view_integer(&args->words, row) != NULL_WORD;
}

#endif
