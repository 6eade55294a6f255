/* Fitting a model to features that come in pieces, because no device could hold them all. Only
 * their bins are kept. */
#ifndef MODEL_PIECES_H
#define MODEL_PIECES_H

#include "model/model.h"

typedef struct training_piece {
    const risq_frame *features; /* dense, and on the current device */
    /* On the host: each row's number among the training rows, from 1; or 0 if it is not one. */
    const int32_t *numbers;
} training_piece;

/* What it adds to the scope may be released after it. */
typedef risq_status piece_visitor(risq_context *context, const training_piece *piece, void *state);

/* Visits every training row once, in any order. */
typedef risq_status piece_source(risq_context *context, const void *source, piece_visitor *visit,
                                 void *state);

/* What a visit allocates on the device for each row of a piece, and what is held between visits
 * where there is this much room. */
int64_t piece_row_bytes(int64_t width);
int64_t piece_fixed_bytes(int64_t width, int64_t rows, int64_t room);

/* The model that model_fit gives, for a kind that has max_bin and options that give one output. The
 * source is gone through twice. Labels and weights are those of the training rows, on the host.
 * `weights` are positive, or NULL. */
risq_status model_fit_pieces(risq_context *context, const model_kind *kind, const void *options,
                             piece_source *each, const void *source, const risq_column *labels,
                             const risq_column *weights, const risq_model **model);

#endif
