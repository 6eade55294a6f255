#include "prep/filling.h"

#include "frame/known_values.h"

risq_status begin_filling(risq_context *context, const risq_frame *like, int64_t most,
                          filling *work)
{
    work->width = 0;
    TRY(begin_cells(context, like->rows, is_row_major(like), most, &work->reals));
    TRY(begin_cells(context, like->rows, is_row_major(like), most, &work->items));
    TRY(HOST_SCRATCH(context, work->real_rules, most));
    TRY(HOST_SCRATCH(context, work->item_rules, most));
    return HOST_SCRATCH(context, work->columns, most);
}

static void add_real(filling *work, const risq_column *column, impute_cells_rule rule)
{
    work->columns[work->width++] = (filled_column){&work->reals, work->reals.width, NULL};
    work->real_rules[work->reals.width] = rule;
    add_cells(&work->reals, column, real_type_for(column));
}

static void add_item(filling *work, const risq_column *column, uint64_t fill)
{
    work->columns[work->width++] = (filled_column){&work->items, work->items.width, column};
    work->item_rules[work->items.width] = (fill_cells_rule){fill, type_width(column->view.type)};
    add_cells(&work->items, column, column->view.type);
}

void add_indicator(filling *work, const risq_column *column)
{
    add_real(work, column, (impute_cells_rule){1, true});
}

void add_unchanged(filling *work, const risq_column *column)
{
    work->columns[work->width++] = (filled_column){.like = column};
}

/* A shared dictionary never changes, so one that lacks the text is copied. */
static risq_status add_text(risq_context *context, filling *work, const risq_column *column,
                            const char *text)
{
    int64_t size = (int64_t)strlen(text);
    TRY(column_as_text(context, column, &column));
    int32_t entry = dictionary_find(column->dictionary, text, size);
    if (entry < 0) {
        dictionary *wider;
        risq_column *shared;
        TRY(dictionary_create(context, &wider));
        TRY(dictionary_merge(context, wider, column->dictionary, &(int32_t *){NULL}));
        TRY(dictionary_add(context, wider, text, size, &entry));
        TRY(column_share(context, column, &shared));
        TRY(column_set_dictionary(context, shared, wider));
        column = shared;
    }
    add_item(work, column, (uint64_t)entry);
    return RISQ_OK;
}

/* The column has the type of `fill`, or has none and takes that. */
static risq_status add_of_same_type(risq_context *context, filling *work, const risq_column *column,
                                    const value_list *fill)
{
    if (column->view.type != fill->type) {
        risq_column *retyped;
        TRY(column_share(context, column, &retyped));
        TRY(owned_text(context, retyped, fill->zone, &retyped->zone));
        retyped->view.type = fill->type;
        retyped->is_untyped = retyped->nan_is_null = false;
        column = retyped;
    }
    add_item(work, column, fill->words[0]);
    return RISQ_OK;
}

risq_status add_filled(risq_context *context, filling *work, const risq_column *column,
                       const value_list *fill, bool as_real)
{
    risq_type type = column->view.type;
    TRY(require_comparable(context, fill, column));
    if (fill->type == RISQ_TEXT)
        return add_text(context, work, column, fill->texts[0]);
    if (type_is_time(fill->type) || (column->is_untyped && !type_is_real(fill->type) && !as_real))
        return add_of_same_type(context, work, column, fill);
    if (type == RISQ_TEXT) {
        const char *text;
        TRY(spell_listed(context, fill, 0, &text));
        return add_text(context, work, column, text);
    }
    double real = real_of_word(fill->type, fill->words[0]);
    uint64_t code;
    if (!as_real && !type_is_real(type) && (type == fill->type || type_holds(type, real)) &&
        code_of_value(fill, 0, column, &code))
        add_item(work, column, word_of_code(type, code));
    else
        add_real(work, column, (impute_cells_rule){real, false});
    return RISQ_OK;
}

risq_status finish_filling(risq_context *context, filling *work, const risq_frame **result)
{
    risq_frame *made;
    RUN_CELLS(context, &work->reals, impute_cells, work->real_rules);
    RUN_CELLS(context, &work->items, fill_cells, work->item_rules);
    TRY(frame_create(context, work->reals.rows, context->device, &made));
    for (const filled_column *each = work->columns; each < work->columns + work->width; each++) {
        risq_column *column = each->work ? each->work->results[each->place] : NULL;
        if (column && each->like)
            TRY(column_inherit(context, column, each->like));
        TRY(frame_add_numbered(context, made, column ? column : each->like));
    }
    *result = made;
    return RISQ_OK;
}
