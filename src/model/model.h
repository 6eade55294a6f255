/* Models from inside. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include "model/kind.h"

struct risq_model {
    object base;
    const model_kind *kind;
    const void *options;
    const char **names; /* of the features */
    int64_t width;
    const void *fitted;
};

/* An unknown name gets the nearest one suggested. */
risq_status find_model_kind(risq_context *context, const char *name, const model_kind **kind);

/* Both work on the current device, move their inputs there, and leave their result in the scope. */
risq_status model_fit(risq_context *context, const model_kind *kind, const void *options,
                      const risq_examples *examples, const risq_model **model);
risq_status model_predict(risq_context *context, const risq_model *model,
                          const risq_frame *features, const risq_column **predictions);

risq_status model_to_archive(risq_context *context, const risq_model *model,
                             const archive **stored);

/* An archive_reader. */
risq_status model_from_archive(risq_context *context, const archive *stored, void *model);

#endif
