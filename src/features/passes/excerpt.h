/* Part of a set of features as a set of its own, in which other passes' windows are columns. */
#ifndef FEATURES_PASSES_EXCERPT_H
#define FEATURES_PASSES_EXCERPT_H

#include "features/features.h"

enum { NO_PASS = -1 };

typedef struct excerpt_request {
    const risq_features *whole;
    const int32_t *pass_of_node; /* NO_PASS for all but windows */
    int32_t pass;                /* whose windows stay windows; may be NO_PASS */
    const int32_t *roots;        /* nodes of one table, which becomes the events */
    const char *const *names;    /* one a root; NULL if only the graph is wanted */
    int32_t count;
} excerpt_request;

typedef struct excerpt {
    risq_features *features;
    int32_t *tables; /* the whole set's number for each of its tables */
} excerpt;

/* In the scope. It borrows from the whole, and its errors point into the whole's expressions. */
risq_status make_excerpt(risq_context *context, const excerpt_request *request, excerpt *made);

/* The names of the columns that keep a window, by its node, and a feature, by its number. */
risq_status name_kept(risq_context *context, bool is_window, int32_t number, const char **name);

#endif
