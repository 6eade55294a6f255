/* The features that a model or a set of bins reads: their names, and the categories of those that
 * are text. A counted object on the host, which does not change once it is shared. */
#ifndef BINS_SCHEMA_H
#define BINS_SCHEMA_H

#include "bins/categories.h"
#include "column/frame.h"
#include "core/archive.h"

/* Both are NULL for a number. */
typedef struct category_list {
    const dictionary *numbers;
    const char **texts;
} category_list;

typedef struct feature_schema {
    object base;
    int64_t width;
    const char **names;
    category_list *categories;
    int32_t *category_counts; /* 0 for a number, and for a text that was always missing */
    bool has_categories;
    /* The categories are codes from 0, of an imported model that does not say how many there are.
     * So a feature's last stands for all other codes, and none is ever unseen. */
    bool has_codes;
} feature_schema;

/* One of numbers, in the scope. Refuses a repeated name, and a width that no model can have. */
risq_status schema_create(risq_context *context, const char *const *names, int64_t width,
                          feature_schema **created);

/* Makes a feature categorical. Copies the texts, and refuses a repeated one. */
risq_status schema_set_categories(risq_context *context, feature_schema *schema, int64_t feature,
                                  const char *const *texts, int64_t count);

/* The schema of a frame on any device: each text column's categories are those that rows of
 * positive weight hold, with any worker, as choose_categories orders them.
 *
 * With `earlier`, it is that one with the unseen categories appended. `weights` is NULL or on the
 * current device. `*features` becomes what schema_read would give. */
risq_status schema_learn(risq_context *context, const feature_schema *earlier,
                         const risq_column *weights, const risq_frame **features,
                         const feature_schema **schema);

/* The steps of that, for rows in pieces: a schema with no categories yet, from any piece; a text
 * feature's categories; and a piece with each category as its number. `earlier` may be NULL. */
risq_status schema_begin(risq_context *context, const risq_frame *features,
                         feature_schema **created);
risq_status schema_learn_categories(risq_context *context, feature_schema *schema, int64_t feature,
                                    text_tally *tally, const category_list *earlier);
risq_status number_categories(risq_context *context, const feature_schema *schema,
                              const risq_frame **features);

/* The schema's columns, in its order and on the current device, with each category as its number.
 * A category that the schema lacks is missing, with a warning if a column holds many.
 * Refuses numbers for a feature none of whose categories is one. */
risq_status schema_read(risq_context *context, const feature_schema *schema,
                        const risq_frame *given, const risq_frame **features);

/* Refuses features that are sparse, or that differ from the other workers' in name or sort. */
risq_status compare_with_workers(risq_context *context, const risq_frame *features);

bool schemas_agree(const feature_schema *a, const feature_schema *b);

risq_status schema_put(risq_context *context, const feature_schema *schema, archive *fields);
risq_status schema_get(risq_context *context, const archive *fields, const feature_schema **schema);

#endif
