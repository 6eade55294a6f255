/* The type in which live scoring holds each input of a fitted scorer, since a single event, unlike
 * a column, does not show one. Most follow from how the input is used, and only the rest are saved.
 * The setters are for a scorer that is not shared yet. */
#ifndef SCORER_INPUT_TYPES_H
#define SCORER_INPUT_TYPES_H

#include "scorer/scorer.h"

/* Sets them by use alone. */
risq_status assume_input_types(risq_context *context, risq_scorer *scorer);

/* Corrects them by the training events and sources, which are on the current device. It goes by
 * values and not by widths, so that CSV and Parquet give the same. */
risq_status learn_input_types(risq_context *context, risq_scorer *scorer, const risq_frame *events,
                              const risq_source *sources);

/* `like` has the same inputs. */
void copy_input_types(risq_scorer *scorer, const risq_scorer *like);

/* One for each of the source's inputs. They lie after the events'. */
risq_type *source_input_types(const risq_scorer *scorer, int64_t source);

risq_status put_input_types(risq_context *context, const risq_scorer *scorer, archive *stored);
risq_status get_input_types(risq_context *context, const archive *stored, risq_scorer *scorer);

#endif
