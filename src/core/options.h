/* Options structs by their tables: one description gives the defaults, the checks, the names and
 * the saved form. A struct is its size followed by int64_t, double and text fields. */
#ifndef CORE_OPTIONS_H
#define CORE_OPTIONS_H

#include "core/archive.h"
#include "risq/options.h"

/* Rows of a table. A range with no end ends at DBL_MAX or INT64_MAX. */
// clang-format off
#define INTEGER_OPTION(owner, field, initial, least, most) \
    {#field, RISQ_OPTION_INTEGER, offsetof(owner, field), initial, least, (double)(most), NULL}
#define REAL_OPTION(owner, field, initial, least, most) \
    {#field, RISQ_OPTION_REAL, offsetof(owner, field), initial, least, most, NULL}
#define CHOICE_OPTION(owner, field, initial, choices) \
    {#field, RISQ_OPTION_CHOICE, offsetof(owner, field), initial, 0, COUNT_OF(choices) - 2, choices}
#define TEXT_OPTION(owner, field) {#field, RISQ_OPTION_TEXT, offsetof(owner, field), 0, 0, 0, NULL}
#define FLAG_OPTION(owner, field, initial) CHOICE_OPTION(owner, field, initial, flag_choices)
// clang-format on

extern const char *const flag_choices[3];

/* A checked, full-sized copy of a caller's struct, or of the defaults for NULL, that lives as long
 * as `owner`, with its texts. */
risq_status options_copy(risq_context *context, void *owner, const risq_option_table *table,
                         const void *given, const void **copy);

/* NULL if the table has none. */
const risq_option *option_named(const risq_option_table *table, const char *name);

/* As risq_options_set. */
risq_status options_set(risq_context *context, const risq_option_table *table, void *options,
                        const char *name, const char *value);

/* Puts the options in a child archive by name, and choices by their text. NULL is left out. */
risq_status options_put(risq_context *context, archive *stored, const char *name,
                        const risq_option_table *table, const void *options);

/* Equal for equal options. */
risq_status options_fingerprint(risq_context *context, const risq_option_table *table,
                                const void *options, uint64_t *print);

/* A checked struct in the scope. Options that the archive lacks take their defaults. */
risq_status options_get(risq_context *context, const archive *stored, const char *name,
                        const risq_option_table *table, const void **options);

#endif
