/* Fitting and keeping monotone maps. A fit has the same bits on any device and in any order of the
 * rows. It takes checked columns on the current device, with finite scores. */
#ifndef METRICS_MAPS_H
#define METRICS_MAPS_H

#include "core/archive.h"
#include "metrics/parts.h"

/* Platt's method, for labels of 0 and 1 whose weights add up to `totals`. */
risq_status fit_sigmoid(risq_context *context, const targets_view *view, const risq_column *scores,
                        const double totals[2], score_map *map);

typedef struct isotonic_rules {
    bool falls;
    double least; /* of the values */
    double most;
} isotonic_rules;

/* `largest` bounds the labels' magnitudes. The map's arrays are on the host and are `owner`'s,
 * which must be older than the call. */
risq_status fit_isotonic(risq_context *context, const targets_view *view, const risq_column *scores,
                         double largest, isotonic_rules rules, void *owner, score_map *map);

/* Points a map at copies of its arrays on the current device. */
risq_status upload_map(risq_context *context, score_map *map);

/* A child archive. `owner` keeps what the map borrows. */
risq_status map_put(risq_context *context, const score_map *map, archive *fields, const char *name);
risq_status map_get(risq_context *context, const archive *fields, const char *name, void *owner,
                    score_map *map);

#endif
