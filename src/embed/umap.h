/* UMAP. Every matrix is on the current device, and new ones are in the scope. */
#ifndef EMBED_UMAP_H
#define EMBED_UMAP_H

#include "embed/curve.h"
#include "embed/fuzzy_graph.h"
#include "risq/embed.h"

typedef struct umap_layout {
    const risq_umap_options *options;
    dense_matrix points;
    dense_matrix embedding; /* of the points' type */
    likeness_curve curve;
} umap_layout;

/* Refuses options that do not go together, or with so many rows. */
risq_status check_umap(risq_context *context, const risq_umap_options *options, int64_t rows);

/* Fills in the rest of a layout that has checked options, and points. `start` may be NULL. */
risq_status lay_out(risq_context *context, const dense_matrix *start, umap_layout *layout,
                    fuzzy_graph *graph);

/* Lays out new rows among the points, which do not move. */
risq_status place_rows(risq_context *context, const umap_layout *layout, const dense_matrix *rows,
                       real_matrix coordinates);

#endif
