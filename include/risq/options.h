/* Descriptions of options structs, for programs that set options by name. */
#ifndef RISQ_OPTIONS_H
#define RISQ_OPTIONS_H

#include "risq/context.h"

RISQ_BEGIN

typedef enum risq_option_type {
    RISQ_OPTION_INTEGER, /* an int64_t */
    RISQ_OPTION_REAL,    /* a double */
    RISQ_OPTION_CHOICE,  /* an int64_t index into `choices` */
    RISQ_OPTION_TEXT     /* a const char *, NULL by default */
} risq_option_type;

typedef struct risq_option {
    const char *name;
    risq_option_type type;
    size_t offset; /* of the field in its struct */
    double initial;
    double least; /* both ends are allowed */
    double most;
    const char *const *choices; /* ends with NULL */
} risq_option;

typedef struct risq_option_table {
    size_t struct_size;
    int64_t count;
    const risq_option *options;
} risq_option_table;

/* Fills the first `size` bytes of the table's struct with its defaults. */
RISQ_API void risq_options_defaults(const risq_option_table *table, void *options, size_t size);

/* Sets an option from its text ("6", "0.1", "binary:logistic") and checks its range. An unknown
 * name gets the nearest one suggested. A text option is not copied: `value` must last as long as
 * the struct is in use. */
RISQ_API risq_status risq_options_set(risq_context *context, const risq_option_table *table,
                                      void *options, const char *name, const char *value);

RISQ_END

#endif
