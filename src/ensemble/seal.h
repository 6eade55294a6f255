/* What ensemble_seal makes, on the host. */
#ifndef ENSEMBLE_SEAL_H
#define ENSEMBLE_SEAL_H

#include "ensemble/ensemble.h"
#include "ensemble/walk.h"

typedef struct sealed_trees {
    const int32_t *columns; /* the frame's column for each feature */
    int32_t features;       /* at least 1 */
    linked_trees linked;
    int64_t node_count;
    int64_t set_words;
    int64_t leaf_count;
    heap_trees heaps; /* without words if the trees do not suit that form */
    double steps;     /* roughly those that a row takes through all trees */
} sealed_trees;

/* Points `pointer`, which holds `count` items on the host, at the same on the current device. */
#define PLACE(context, pointer, count) \
    ((context)->device == RISQ_HOST ? RISQ_OK : UPLOAD(context, pointer, pointer, count))

/* The model's category sets on the current device; NULL if it has none. */
risq_status place_sets(risq_context *context, const sealed_trees *sealed, const uint32_t **sets);

/* The same for all that a walk reads. Of the heaps, only trees [first, end) are placed. */
risq_status place_linked_trees(risq_context *context, const ensemble *model, linked_trees *placed);
risq_status place_heaps(risq_context *context, const sealed_trees *sealed, int64_t first,
                        int64_t end, heap_trees *placed);

#endif
