#include "core/options.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/dictionary.h"
#include "core/names.h"
#include "core/numbers.h"

#define OPTIONS_ARCHIVE "options"

enum { OPTIONS_VERSION = 1, PHRASE_SIZE = 256 };

const char *const flag_choices[] = {"false", "true", NULL};

typedef union option_value {
    int64_t integer;
    double real;
    const char *text;
} option_value;

static option_value *field_of(const risq_option *option, const void *options)
{
    return (option_value *)((char *)options + option->offset);
}

static void describe_range(const risq_option *option, char *phrase)
{
    bool is_real = option->type == RISQ_OPTION_REAL;
    bool has_end = option->most < (is_real ? DBL_MAX : (double)INT64_MAX);
    const char *noun = is_real ? "a number" : "a whole number";
    if (has_end)
        snprintf(phrase, PHRASE_SIZE, "%s from %.15g to %.15g", noun, option->least, option->most);
    else
        snprintf(phrase, PHRASE_SIZE, "%s of at least %.15g", noun, option->least);
}

static risq_status refuse(risq_context *context, const risq_option *option, const char *value)
{
    if (option->type == RISQ_OPTION_CHOICE)
        return refuse_choice(context, option->name, value, option->choices);
    char allowed[PHRASE_SIZE];
    describe_range(option, allowed);
    return FAIL(context, RISQ_INVALID, "%s must be %s, not \"%.100s\"", option->name, allowed,
                value);
}

static double as_real(const risq_option *option, option_value value)
{
    return option->type == RISQ_OPTION_REAL ? value.real : (double)value.integer;
}

static bool is_in_range(const risq_option *option, option_value value)
{
    return as_real(option, value) >= option->least && as_real(option, value) <= option->most;
}

static risq_status check_options(risq_context *context, const risq_option_table *table,
                                 const void *options)
{
    for (const risq_option *option = table->options; option < table->options + table->count;
         option++) {
        if (option->type != RISQ_OPTION_TEXT && !is_in_range(option, *field_of(option, options))) {
            char value[PHRASE_SIZE];
            snprintf(value, sizeof value, "%.15g", as_real(option, *field_of(option, options)));
            return refuse(context, option, value);
        }
    }
    return RISQ_OK;
}

static risq_status set_from_text(risq_context *context, const risq_option *option, void *options,
                                 const char *text)
{
    if (option->type == RISQ_OPTION_TEXT) {
        field_of(option, options)->text = text;
        return RISQ_OK;
    }
    option_value value;
    char *end = strchr(text, '\0');
    bool overflows = false;
    if (option->type == RISQ_OPTION_CHOICE) {
        value.integer = find_choice(text, option->choices);
    } else if (option->type == RISQ_OPTION_REAL) {
        TRY(parse_real(context, text, &end, &value.real));
    } else {
        errno = 0;
        value.integer = strtoll(text, &end, 10);
        overflows = errno != 0;
    }
    if (end == text || *end != '\0' || overflows || !is_in_range(option, value))
        return refuse(context, option, text);
    *field_of(option, options) = value;
    return RISQ_OK;
}

static bool has_field(const risq_option *option, size_t size)
{
    return option->offset + sizeof(option_value) <= size;
}

/* XGBoost's other spellings are too far from ours to be found as slips. */
static const char *usual_name(const char *name)
{
    static const char *const spellings[][2] = {{"alpha", "reg_alpha"},
                                               {"eta", "learning_rate"},
                                               {"lambda", "reg_lambda"},
                                               {"min_split_loss", "gamma"},
                                               {"num_boost_round", "n_estimators"},
                                               {"num_round", "n_estimators"},
                                               {"seed", "random_state"}};
    for (int i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(spellings[i][0], name) == 0)
            return spellings[i][1];
    return name;
}

risq_status options_set(risq_context *context, const risq_option_table *table, void *options,
                        const char *name, const char *value)
{
    REQUIRE(context, table);
    REQUIRE(context, options);
    REQUIRE(context, name);
    REQUIRE(context, value);
    suggestion search = {.wrong = usual_name(name)};
    for (int64_t i = 0; i < table->count; i++) {
        const risq_option *option = &table->options[i];
        if (!has_field(option, *(const size_t *)options))
            continue;
        if (strcmp(option->name, name) == 0)
            return set_from_text(context, option, options, value);
        suggestion_offer(&search, option->name);
    }
    search.wrong = name;
    return fail_unknown_name(context, "option", &search);
}

risq_status risq_options_set(risq_context *context, const risq_option_table *table, void *options,
                             const char *name, const char *value)
{
    return PUBLIC_CALL(context, options_set(context, table, options, name, value));
}

void risq_options_defaults(const risq_option_table *table, void *options, size_t size)
{
    if (!table || !options)
        return;
    write_sized(options, size, &size, sizeof size);
    for (int64_t i = 0; i < table->count; i++) {
        const risq_option *option = &table->options[i];
        if (has_field(option, size) && option->type == RISQ_OPTION_TEXT)
            field_of(option, options)->text = NULL;
        else if (has_field(option, size))
            *field_of(option, options) = option->type == RISQ_OPTION_REAL
                                             ? (option_value){.real = option->initial}
                                             : (option_value){.integer = (int64_t)option->initial};
    }
}

static risq_status make_defaults(risq_context *context, void *owner, const risq_option_table *table,
                                 void **options)
{
    TRY(object_allocate(context, owner, 1, table->struct_size, options));
    risq_options_defaults(table, *options, table->struct_size);
    return RISQ_OK;
}

risq_status options_copy(risq_context *context, void *owner, const risq_option_table *table,
                         const void *given, const void **copy)
{
    void *options;
    TRY(make_defaults(context, owner, table, &options));
    TRY(read_sized(context, given, options, table->struct_size));
    for (int64_t i = 0; i < table->count; i++) {
        option_value *value = field_of(&table->options[i], options);
        if (table->options[i].type == RISQ_OPTION_TEXT)
            TRY(owned_text(context, owner, value->text, &value->text));
    }
    *copy = options;
    return check_options(context, table, options);
}

static archive_type saved_type(const risq_option *option)
{
    return option->type == RISQ_OPTION_REAL ? ARCHIVE_FLOAT64 : ARCHIVE_INT64;
}

static risq_status put_option(risq_context *context, archive *fields, const risq_option *option,
                              const void *options)
{
    const option_value *value = field_of(option, options);
    if (option->type == RISQ_OPTION_TEXT)
        return archive_put_optional(context, fields, option->name, value->text);
    if (option->type == RISQ_OPTION_CHOICE)
        return archive_put_texts(context, fields, option->name, &option->choices[value->integer],
                                 1);
    return archive_put(context, fields, option->name, saved_type(option), value, 1);
}

static risq_status get_option(risq_context *context, const archive *fields,
                              const risq_option *option, void *options)
{
    const char *const *text;
    if (option->type == RISQ_OPTION_INTEGER || option->type == RISQ_OPTION_REAL)
        return archive_get_one(context, fields, option->name, saved_type(option),
                               field_of(option, options));
    TRY(archive_get_texts(context, fields, option->name, &text, &(int64_t){1}));
    return set_from_text(context, option, options, *text);
}

risq_status options_put(risq_context *context, archive *stored, const char *name,
                        const risq_option_table *table, const void *options)
{
    archive *fields;
    TRY(archive_create(context, OPTIONS_ARCHIVE, OPTIONS_VERSION, &fields));
    for (int64_t i = 0; i < table->count; i++)
        TRY(put_option(context, fields, &table->options[i], options));
    return archive_put_child(context, stored, name, fields);
}

risq_status options_get(risq_context *context, const archive *stored, const char *name,
                        const risq_option_table *table, const void **options)
{
    const archive *fields;
    void *read;
    TRY(archive_get_child(context, stored, name, &fields));
    TRY(archive_expect(context, fields, OPTIONS_ARCHIVE, OPTIONS_VERSION));
    TRY(make_defaults(context, scope_owner(context), table, &read));
    for (int64_t i = 0; i < table->count; i++)
        if (archive_has(fields, table->options[i].name))
            TRY(get_option(context, fields, &table->options[i], read));
    *options = read;
    return check_options(context, table, read);
}

const risq_option *option_named(const risq_option_table *table, const char *name)
{
    for (int64_t i = 0; i < table->count; i++)
        if (strcmp(table->options[i].name, name) == 0)
            return &table->options[i];
    return NULL;
}

risq_status options_fingerprint(risq_context *context, const risq_option_table *table,
                                const void *options, uint64_t *print)
{
    archive *stored;
    int64_t size;
    TRY(archive_create(context, "options", 1, &stored));
    TRY(options_put(context, stored, "options", table, options));
    const char *records = archive_records(stored, &size);
    *print = hash_bytes(records, size);
    return RISQ_OK;
}
