/* Rows in random order, and in blocks of one class or one group. All of it is in the scope. */
#ifndef SEARCH_BLOCKS_H
#define SEARCH_BLOCKS_H

#include "search/folds.h"
#include "search/summary.h"

typedef struct block_list {
    blocks_view view;
    int64_t rows;
    int64_t count;
    int32_t *starts; /* on the host: each block's first place, and then `rows` */
} block_list;

static inline int32_t block_size(const block_list *blocks, int64_t block)
{
    return blocks->starts[block + 1] - blocks->starts[block];
}

risq_status shuffle_rows(risq_context *context, int64_t rows, int64_t seed, int32_t **order);

/* Moves a column of a value a row to the current device, and refuses a missing one. */
risq_status read_fold_key(risq_context *context, const char *noun, int64_t rows,
                          const risq_column **key);

/* Blocks by ascending key, within which rows keep the order `initial` (NULL: the input's). With no
 * key, all rows are one block. `noun` names the key in messages. */
risq_status find_blocks(risq_context *context, const risq_column *key, const char *noun,
                        const int32_t *initial, int64_t rows, block_list *blocks);

#endif
