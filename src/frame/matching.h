/* Which rows of two frames have the same keys: the first half of every join. Arrays are on the
 * current device and in the scope. See join_ops.h for what a leader is. */
#ifndef FRAME_MATCHING_H
#define FRAME_MATCHING_H

#include "column/frame.h"
#include "frame/join_ops.h"
#include "risq/join.h"

typedef struct matching {
    /* int32: each row's leader, or NO_MATCH */
    risq_column *left;
    risq_column *right;
    int64_t matched; /* left rows that have one */
    bool repeats;    /* some right rows have the same keys */
} matching;

static inline const char *right_name(const risq_join_key *key)
{
    return key->right ? key->right : key->left;
}

/* A key's two columns, moved to the current device. The frames may be anywhere. */
risq_status find_key_columns(risq_context *context, const risq_frame *const frames[2],
                             const risq_join_key *key, const risq_column *columns[2]);

/* With no keys, every row matches every other. */
risq_status match_keys(risq_context *context, const risq_frame *const frames[2],
                       const risq_join_key *keys, int64_t key_count, matching *found);

/* The right rows in a stable order by leader and then by `within`, which may be NULL, and each
 * leader's run of places in that order. */
risq_status sort_matches(risq_context *context, const matching *found, const risq_column *within,
                         int32_t **order, match_run **runs);

#endif
