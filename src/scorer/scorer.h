/* Scorers from inside. */
#ifndef SCORER_SCORER_H
#define SCORER_SCORER_H

#include "scorer/tuning.h"

struct risq_scorer {
    object base;
    const recipe *plan;
    /* NULL until fitted. Its features are the recipe's, and then the kept columns. */
    const risq_model *model;
    const leaderboard *board; /* NULL unless it was fitted with a search */
    risq_input *inputs;
    int64_t input_count;
    int64_t read_count;     /* the inputs after these are not computed on, so never uploaded */
    risq_type *input_types; /* one an input, as in risq_field; NULL until fitted */
    /* The features' own, in their order, but with `uses` that know which values are categories. */
    risq_source_inputs *sources;
    int64_t source_count;
};

/* In the scope. `model` may be NULL. */
risq_status scorer_assemble(risq_context *context, const recipe *plan, const risq_model *model,
                            risq_scorer **scorer);

/* For a scorer that is not shared yet. `board` may be NULL. */
risq_status scorer_set_board(risq_context *context, risq_scorer *scorer, const leaderboard *board);

risq_status require_fitted(risq_context *context, const risq_scorer *scorer);

/* In the scope. Refuses a scorer that is not fitted. */
risq_status scorer_to_archive(risq_context *context, const risq_scorer *scorer, archive **stored);

/* An archive_reader. */
risq_status scorer_from_archive(risq_context *context, const archive *stored, void *scorer);

/* Makes an input on the current device text, if it is used as a category. */
risq_status spell_category(risq_context *context, const risq_input *input,
                           const risq_column **column);

/* What the model reads: the `computed` features (NULL if there are none), from row `first` on, and
 * then the `kept` columns. All are on the current device. */
risq_status join_features(risq_context *context, const recipe *plan, const risq_frame *computed,
                          int64_t first, const risq_frame *kept, const risq_frame **features);

/* Scores events that are on the current device, or `in_pieces` on the host, with no history.
 * `sources` are as upload_sources leaves them. */
risq_status score_events(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                         const risq_source *sources, bool in_pieces, const risq_column **scores);

#endif
