/* A recipe is a fit to the sample examples, as text. Its first line is a kind, the letters of its
 * features and its labels, if any. Each other line is an option:
 *
 *     boost abde binary
 *     n_estimators=2 */
#ifndef FUZZ_RECIPES_H
#define FUZZ_RECIPES_H

#include "samples.h"

/* Between them they have every kind of model and of transformer, and every option that is text. */
extern const char *const recipes[];
extern const int recipe_count;

/* One of the two, in the scope, or neither if the recipe is refused. */
typedef struct cooked {
    risq_model *model;
    risq_transformer *transformer;
    risq_examples examples;
} cooked;

cooked cook(const fuzzing *f, const char *recipe);

/* A fit rightly takes as long as its options ask, so one with large counts is not tried. */
bool is_quick_to_fit(const risq_option_table *table, const void *options);

/* From such lines of options, which it cuts up. In the scope, or NULL if one is refused. */
void *read_options(const fuzzing *f, const risq_option_table *table, char *lines);

#endif
