/* From features to the terms that have coefficients. */
#ifndef LINEAR_TERMS_H
#define LINEAR_TERMS_H

#include "column/frame.h"
#include "linear/design_math.h"

/* On the host. */
typedef struct term_list {
    int32_t features;
    int32_t count;
    feature_terms *layout; /* one a feature */
    risq_linear_term *items;
} term_list;

/* Its arrays live as long as `owner`. `categories` and `flags` have one item a feature, and NULL
 * stands for zeros. Refuses more terms than a model may have. */
risq_status list_terms(risq_context *context, void *owner, int32_t features,
                       const int32_t *categories, const int32_t *flags, term_list *list);

/* For a frame on the current device. */
risq_status cells_of_frame(risq_context *context, const risq_frame *frame, feature_cells *cells);

/* Names the first number that is missing or infinite in `count` rows (NULL: the first). */
risq_status refuse_bad_numbers(risq_context *context, const term_list *terms,
                               const risq_frame *frame, const int32_t *rows, int64_t count);

#endif
