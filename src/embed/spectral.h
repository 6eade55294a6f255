/* UMAP's spectral start. */
#ifndef EMBED_SPECTRAL_H
#define EMBED_SPECTRAL_H

#include "embed/fuzzy_graph.h"

/* Fills `start` with the smoothest functions on each island of the graph, less its edges that are
 * under `least_weight`. An island too small to have them gets random ones. */
risq_status find_spectral_start(risq_context *context, const fuzzy_graph *graph,
                                double least_weight, const dense_matrix *points, uint64_t seed,
                                real_matrix start);

#endif
