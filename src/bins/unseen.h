/* Noticing that a column has many categories that a model lacks. */
#ifndef BINS_UNSEEN_H
#define BINS_UNSEEN_H

#include "bins/schema.h"

/* `numbers` are what `given` was matched to. Both are on the current device. The message is the
 * same for any rows of the column, so that parts' counts can be added up by it. */
risq_status warn_of_unseen(risq_context *context, const feature_schema *schema, int64_t feature,
                           const risq_column *given, const risq_column *numbers);

/* Gives that warning if its counts deserve it, or if they are only a part's. */
void judge_unseen(risq_context *context, const risq_notice *counted);

#endif
