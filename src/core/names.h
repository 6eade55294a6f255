/* Comparing names, and suggesting one for a misspelt one. */
#ifndef CORE_NAMES_H
#define CORE_NAMES_H

#include "core/context.h"

/* Finds the candidate nearest to `wrong`: start it as {.wrong = name} and offer each in turn. */
typedef struct suggestion {
    const char *wrong;
    const char *nearest; /* NULL while none is near enough to be a slip */
    int distance;
} suggestion;

void suggestion_offer(suggestion *search, const char *candidate);

/* Fails with: no <noun> "wrong". Did you mean "nearest"? */
risq_status fail_unknown_name(risq_context *context, const char *noun, const suggestion *search);

/* The place of `given` among `choices`, which end with NULL, or -1. */
int find_choice(const char *given, const char *const *choices);

/* Fails with: <name> must be "a" or "b", not "given". */
risq_status refuse_choice(risq_context *context, const char *name, const char *given,
                          const char *const *choices);

/* One and then the other. */
risq_status choose_among(risq_context *context, const char *name, const char *given,
                         const char *const *choices, int *chosen);

/* Either may be NULL, which equals only itself. */
bool texts_agree(const char *a, const char *b);

#endif
