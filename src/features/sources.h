/* The other tables that a set of features reads with from=. */
#ifndef FEATURES_SOURCES_H
#define FEATURES_SOURCES_H

#include "features/features.h"
#include "features/timeline.h"

/* Fills in the names and times of the sources of features that have been parsed. */
risq_status describe_sources(risq_context *context, risq_features *features,
                             const risq_named_text *times, int64_t count);

/* Puts the source's name before the message of a failure. */
risq_status locate_source(risq_context *context, risq_status status, const char *name);

/* The graph's table for the source of this name, or an error that suggests one. */
risq_status find_source_table(risq_context *context, const risq_features *features,
                              const char *name, int32_t *table);

/* A frame for each of the graph's tables, or NULL, in the scope. Refuses a source that is unknown
 * or repeated. */
risq_status place_tables(risq_context *context, const risq_features *features,
                         const risq_frame *events, const risq_source *sources, int64_t count,
                         const risq_frame ***tables);

/* The same, and also refuses one that is missing. */
risq_status arrange_tables(risq_context *context, const risq_features *features,
                           const risq_frame *events, const risq_source *sources, int64_t count,
                           const risq_frame ***tables);

/* The time of each of a binding's tables, on the current device and in the scope. */
risq_status make_timelines(risq_context *context, const risq_features *features, binding *bound,
                           timeline **lines);

/* Warns of a source that ends before the events' windows do. `lines` is by table. */
void review_sources(risq_context *context, const risq_features *features, const timeline *lines);

#endif
