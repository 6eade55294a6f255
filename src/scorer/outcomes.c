#include "scorer/outcomes.h"

#include "core/numbers.h"
#include "scorer/ops.h"

static bool may_have_nulls(const risq_column *column)
{
    return column->view.validity || type_is_real(column->view.type);
}

static bool is_whole(double number)
{
    return number == floor(number) && fabs(number) < 0x1p63;
}

/* Gives `filled` the dictionary of `column` with the default added. A whole number is its plain
 * decimal text, as keys are. */
static risq_status encode_default(risq_context *context, const risq_outcome_default *fallback,
                                  const risq_column *column, risq_column *filled, double *code)
{
    char digits[INTEGER_TEXT_SIZE];
    if (!fallback->text)
        write_plain_integer((uint64_t)(int64_t)fallback->number, false, digits);
    const char *text = fallback->text ? fallback->text : digits;
    dictionary *entries;
    int32_t added;
    TRY(dictionary_create(context, &entries));
    if (column->dictionary)
        TRY(dictionary_merge(context, entries, column->dictionary, &(int32_t *){NULL}));
    TRY(dictionary_add(context, entries, text, (int64_t)strlen(text), &added));
    *code = added;
    return column_set_dictionary(context, filled, entries);
}

/* Integers stay integers if they can, so that they still compare exactly, with text too. */
static risq_type filled_type(const risq_outcome_default *fallback, const risq_column *given)
{
    risq_type type = given->view.type;
    if (type == RISQ_TEXT || fallback->text)
        return RISQ_TEXT;
    return is_whole(fallback->number) && (type < RISQ_UINT64 || given->is_untyped) ? RISQ_INT64
                                                                                   : RISQ_FLOAT64;
}

static risq_status check_default(risq_context *context, const risq_outcome_default *fallback,
                                 const risq_column *given)
{
    risq_type type = given->view.type;
    if (type_is_time(type) || (fallback->text && type != RISQ_TEXT && !given->is_untyped))
        return FAIL(context, RISQ_INVALID, "the outcome \"%.200s\" is %s, and its default is %s",
                    fallback->column, type_name(type), fallback->text ? "text" : "a number");
    if (type == RISQ_TEXT && !fallback->text && !is_whole(fallback->number))
        return FAIL(context, RISQ_INVALID,
                    "the outcome \"%.200s\" is text, so its default must be text or a whole "
                    "number, not %g",
                    fallback->column, fallback->number);
    return RISQ_OK;
}

static risq_status fill_nulls(risq_context *context, const risq_outcome_default *fallback,
                              const risq_column **column)
{
    const risq_column *given = *column;
    TRY(check_default(context, fallback, given));
    if (!may_have_nulls(given))
        return RISQ_OK;
    risq_column *filled;
    double value = fallback->number;
    TRY(column_allocate(context, filled_type(fallback, given), given->rows, &filled));
    if (filled->view.type == RISQ_TEXT)
        TRY(encode_default(context, fallback, given, filled, &value));
    *column = filled;
    return RUN(context, scorer, fill_unreported, .source = given->view, .fallback = value,
               .type = filled->view.type, .target = filled->values->memory, .count = given->rows);
}

risq_status check_defaults(risq_context *context, const recipe *plan, const risq_frame *events)
{
    for (int64_t i = 0; i < plan->options.outcome_default_count; i++) {
        const risq_outcome_default *fallback = &plan->options.outcome_defaults[i];
        const risq_column *column = frame_find(events, fallback->column);
        if (column)
            TRY(check_default(context, fallback, column));
    }
    return RISQ_OK;
}

bool defaults_would_apply(const recipe *plan, const risq_frame *events)
{
    for (int64_t i = 0; i < plan->options.outcome_default_count; i++) {
        const risq_column *column = frame_find(events, plan->options.outcome_defaults[i].column);
        if (column && may_have_nulls(column))
            return true;
    }
    return false;
}

const risq_outcome_default *find_default(const recipe *plan, const char *name)
{
    for (int64_t i = 0; i < plan->options.outcome_default_count; i++)
        if (strcmp(plan->options.outcome_defaults[i].column, name) == 0)
            return &plan->options.outcome_defaults[i];
    return NULL;
}

risq_status apply_default(risq_context *context, const recipe *plan, const char *name,
                          const risq_column **column)
{
    const risq_outcome_default *fallback = find_default(plan, name);
    return fallback ? fill_nulls(context, fallback, column) : RISQ_OK;
}
