/* Choosing each group's fold. Each choice depends on those before it, so it is done on the host. */
#ifndef SEARCH_PLACEMENT_H
#define SEARCH_PLACEMENT_H

#include "search/blocks.h"

typedef struct group_placement {
    const block_list *groups;
    int64_t folds;
    bool shuffle;
    int64_t seed;
    int32_t *homes; /* gets each group's fold */
} group_placement;

/* Evens out the folds' rows, or if shuffled their numbers of groups. */
risq_status place_groups(risq_context *context, const group_placement *work);

/* Evens out each class's shares. `tallies` has the rows of each [group][class]. */
risq_status place_groups_by_class(risq_context *context, const group_placement *work,
                                  const block_list *classes, const int32_t *tallies);

#endif
