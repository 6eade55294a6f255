/* The other tables that a scorer's features read, on their way to the device. */
#ifndef SCORER_SOURCES_H
#define SCORER_SOURCES_H

#include "scorer/scorer.h"

/* Refuses a source that is missing, unknown, repeated or short of a column. Gives, in the scope,
 * one for each of scorer->sources and in that order, with only the columns that are read. */
risq_status pick_sources(risq_context *context, const risq_scorer *scorer, const risq_source *given,
                         int64_t count, risq_source **picked);

/* For choose_device: adds their rows, and if `data` is the host, makes it a card that holds one. */
void weigh_sources(const risq_scorer *scorer, const risq_source *picked, risq_device *data,
                   int64_t *rows);

/* Moves picked sources to the current device, and makes their categories text. */
risq_status upload_sources(risq_context *context, const risq_scorer *scorer, risq_source *picked);

/* Both for one source, by its place among the scorer's. */
risq_status prepare_source(risq_context *context, const risq_scorer *scorer, int64_t source,
                           const risq_frame **rows);

#endif
