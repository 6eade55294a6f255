#include "scorer/outcomes.h"

#include <stdio.h>

#include "scorer/ops.h"

static risq_status zeroed(risq_context *context, int64_t size, buffer **made)
{
    TRY(buffer_create(context, size, made));
    return fill_memory(context, (*made)->memory, 0, size);
}

risq_status null_column(risq_context *context, risq_type type, int64_t rows,
                        const risq_column **column)
{
    buffer *values, *bitmap;
    risq_column *made;
    dictionary *entries = NULL;
    TRY(zeroed(context, rows * type_width(type), &values));
    TRY(zeroed(context, ceiling_division(rows, 8), &bitmap));
    TRY(column_wrap(context, type, rows, values, &made));
    TRY(column_set_validity(context, made, bitmap, 0));
    if (type == RISQ_TEXT)
        TRY(dictionary_create(context, &entries));
    *column = made;
    return column_set_dictionary(context, made, entries);
}

/* Gives `filled` the dictionary of `column` with the default added. A whole number is its plain
 * decimal text, as keys are. */
static risq_status encode_default(risq_context *context, const risq_outcome_default *fallback,
                                  const risq_column *column, risq_column *filled, double *code)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.17g", fallback->number);
    const char *text = fallback->text ? fallback->text : digits;
    dictionary *entries;
    int32_t added;
    TRY(dictionary_create(context, &entries));
    TRY(dictionary_merge(context, entries, column->dictionary, &(int32_t *){NULL}));
    TRY(dictionary_add(context, entries, text, (int64_t)strlen(text), &added));
    *code = added;
    return column_set_dictionary(context, filled, entries);
}

static risq_status fill_nulls(risq_context *context, const risq_outcome_default *fallback,
                              const risq_column **column)
{
    const risq_column *given = *column;
    risq_type type = given->view.type;
    if (type_is_time(type) || (fallback->text && type != RISQ_TEXT))
        return FAIL(context, RISQ_INVALID, "the outcome \"%.200s\" is %s, and its default is %s",
                    fallback->column, type_name(type), fallback->text ? "text" : "a number");
    if (!given->view.validity && !type_is_real(type))
        return RISQ_OK;
    risq_column *filled;
    double value = fallback->number;
    TRY(column_allocate(context, type == RISQ_TEXT ? type : RISQ_FLOAT64, given->rows, &filled));
    if (type == RISQ_TEXT)
        TRY(encode_default(context, fallback, given, filled, &value));
    *column = filled;
    return RUN(context, scorer, fill_unreported, .source = given->view, .fallback = value,
               .target = filled->values->memory, .count = given->rows);
}

risq_status apply_default(risq_context *context, const recipe *plan, const char *name,
                          const risq_column **column)
{
    for (int64_t i = 0; i < plan->options.outcome_default_count; i++)
        if (strcmp(plan->options.outcome_defaults[i].column, name) == 0)
            return fill_nulls(context, &plan->options.outcome_defaults[i], column);
    return RISQ_OK;
}
