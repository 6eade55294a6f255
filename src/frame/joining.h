/* How every join starts, and how its pairs of rows become the joined frame. Only the keys go to the
 * device that finds the pairs; the other columns are gathered where the left frame is. */
#ifndef FRAME_JOINING_H
#define FRAME_JOINING_H

#include "frame/matching.h"

#define DEFAULT_SUFFIX "_right"

typedef struct join {
    const risq_frame *frames[2];
    const risq_join_key *keys;
    int64_t key_count;
    const char *dropped; /* one more right column that the result lacks, or NULL */
    const char *suffix;
    /* int32: each result row's row in either frame. The left ones ascend, and are NULL for
     * every row once. */
    risq_column *rows[2];
} join;

/* Checks the frames, puts them in `job`, and chooses the device. */
risq_status start_join(risq_context *context, const risq_frame *left, const risq_frame *right,
                       join *job);

/* Gives the caller the rows that `job` now lists. */
risq_status finish_join(risq_context *context, const join *job, risq_frame **joined);

#endif
