/* The checked arguments of risq_graph_features_as_of, and which events a date may know. */
#ifndef GRAPH_DATED_EVENTS_H
#define GRAPH_DATED_EVENTS_H

#include "column/frame.h"
#include "risq/graph.h"

typedef enum node_feature {
    DEGREE,
    COMPONENTS,
    PAGERANK,
    LOUVAIN,
    CORES,
    TRIANGLES,
    NODE_FEATURES
} node_feature;

/* Its frames and columns are on one device. Each graph chooses its own. */
typedef struct dated_events {
    risq_graph_as_of_options options;
    risq_graph_options edges;
    node_feature features[NODE_FEATURES];
    int feature_count;
    risq_device home; /* where the events came from */
    const risq_frame *events;
    const risq_column *times;
    const risq_column *dates;
    const risq_frame *frauds; /* their "time" and "node" */
    /* Conditions on "time" and "as_of". */
    const char *is_edge;
    const char *is_known;
} dated_events;

/* Starts the public call, and goes to the device of `d`. */
risq_status read_dated_events(risq_context *context, const risq_frame *events,
                              const risq_column *dates, const risq_graph_as_of_options *given,
                              dated_events *d);

/* Keeps the rows of `*frame` for which a condition on `subject`, which is as long, holds. */
risq_status keep_rows_where(risq_context *context, const risq_frame *subject, const char *title,
                            const char *condition, const risq_frame **frame);

/* A frame on the current device of `column`, and of one date in every row of "as_of". */
risq_status start_dated_frame(risq_context *context, const char *name, const risq_column *column,
                              const risq_column *date, risq_frame **dated);

/* Keeps the rows of `*frame` whose `times` meet `is_edge` or `is_known` at one date. */
risq_status keep_rows_before(risq_context *context, const risq_column *times,
                             const risq_column *date, const char *condition,
                             const risq_frame **frame);

#endif
