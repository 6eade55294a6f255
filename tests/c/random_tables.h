/* Seeded host columns of every type, and reading them back a value at a time. */
#ifndef TESTS_RANDOM_TABLES_H
#define TESTS_RANDOM_TABLES_H

#include <stdio.h>

#include "check.h"
#include "column/frame.h"

typedef struct column_recipe {
    risq_type type;
    uint32_t kinds; /* of value; 0 for any bits at all */
    bool has_nulls;
} column_recipe;

enum { RANDOM_TEXTS = 40 };

static inline risq_status random_dictionary(risq_context *context, uint64_t *state,
                                            risq_column *column)
{
    dictionary *entries;
    TRY(dictionary_create(context, &entries));
    while (entries->count < RANDOM_TEXTS) {
        char text[4];
        int64_t size = (int64_t)(next_random(state) % sizeof text);
        for (int64_t i = 0; i < size; i++)
            text[i] = "aB\xc3z"[next_random(state) % 4];
        TRY(dictionary_add(context, entries, text, size, &(int32_t){0}));
    }
    return column_set_dictionary(context, column, entries);
}

static inline uint64_t random_bits(column_recipe recipe, uint64_t *state)
{
    static const double odd[] = {NAN, -0.0, 0.0, INFINITY, -INFINITY};
    uint64_t bits = next_random(state);
    if (recipe.type == RISQ_TEXT || recipe.type == RISQ_BOOL)
        return bits % (recipe.type == RISQ_TEXT ? RANDOM_TEXTS : 2);
    if (!recipe.kinds) /* both ends too, which leave no code free for a null */
        return bits % 9 ? bits : (bits >> 8 & 1) * SIGN_BIT - (bits >> 9 & 1);
    bits %= recipe.kinds;
    if (!type_is_real(recipe.type))
        return bits - 2;
    double real = bits < 5 && recipe.has_nulls ? odd[bits] : (double)bits / 4 - 2;
    float narrow = (float)real;
    uint32_t narrow_bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    return recipe.type == RISQ_FLOAT64 ? bits_of(real) : narrow_bits;
}

/* Columns x0, x1 ... on the host. */
static inline risq_status random_table(risq_context *context, const column_recipe *recipes,
                                       int width, int64_t rows, const risq_frame **table)
{
    risq_device device = context->device;
    uint64_t state = (uint64_t)(rows + width);
    risq_frame *made;
    uint8_t *valid;
    TRY(use_device(context, RISQ_HOST));
    TRY(frame_create(context, rows, RISQ_HOST, &made));
    TRY(HOST_SCRATCH(context, valid, rows));
    for (int i = 0; i < width; i++) {
        risq_column *column;
        TRY(column_allocate(context, recipes[i].type, rows, &column));
        for (int64_t row = 0; row < rows; row++) {
            store_item(column->values->memory, row, type_width(recipes[i].type),
                       random_bits(recipes[i], &state));
            valid[row] = next_random(&state) % 7 != 0;
        }
        if (recipes[i].has_nulls)
            TRY(column_set_flags(context, column, valid));
        if (recipes[i].type == RISQ_TEXT)
            TRY(random_dictionary(context, &state, column));
        TRY(frame_add_numbered(context, made, column));
    }
    *table = made;
    return use_device(context, device);
}

/* For two values that are not missing: below, at or above 0. Text goes by its bytes. */
static inline int compare_values(const risq_column *column, int64_t a, int64_t b)
{
    const column_view *view = &column->view;
    if (type_is_real(view->type))
        return (view_real(view, a) > view_real(view, b)) -
               (view_real(view, a) < view_real(view, b));
    int64_t left = view_integer(view, a), right = view_integer(view, b);
    if (view->type == RISQ_UINT64)
        return ((uint64_t)left > (uint64_t)right) - ((uint64_t)left < (uint64_t)right);
    if (view->type != RISQ_TEXT)
        return (left > right) - (left < right);
    char texts[2][8] = {{0}};
    for (int i = 0; i < 2; i++) {
        int64_t size;
        const char *bytes =
            dictionary_entry(column->dictionary, (int32_t)(i ? right : left), &size);
        memcpy(texts[i], bytes, (size_t)size);
    }
    return strcmp(texts[0], texts[1]);
}

/* With missing values last, and equal to each other. */
static inline int compare_rows(const risq_frame *keys, unsigned descending, int64_t a, int64_t b)
{
    for (int64_t i = 0; i < keys->width; i++) {
        const risq_column *key = keys->columns[i];
        int missing = view_is_missing(&key->view, a), other = view_is_missing(&key->view, b);
        int order = missing || other ? missing - other
                                     : compare_values(key, a, b) * (descending >> i & 1 ? -1 : 1);
        if (order)
            return order;
    }
    return 0;
}

/* That `result`, on any device, is those rows of the host frame `table`, bit for bit. */
static inline risq_status check_rows_are(risq_context *context, const risq_frame *result,
                                         const risq_frame *table, const int32_t *rows,
                                         int64_t count)
{
    TRY(frame_move(context, result, RISQ_HOST, &result));
    CHECK(result->rows == count && result->width == table->width);
    for (int64_t i = 0; i < table->width; i++) {
        const column_view *got = &result->columns[i]->view, *given = &table->columns[i]->view;
        int width = type_width(given->type);
        CHECK(got->type == given->type && !strcmp(result->names[i], table->names[i]));
        CHECK(result->columns[i]->dictionary == table->columns[i]->dictionary);
        for (int64_t place = 0; place < count; place++) {
            bool is_valid = rows[place] >= 0 && view_is_valid(given, rows[place]);
            CHECK(view_is_valid(got, place) == is_valid);
            CHECK(!is_valid || load_item(got->values, place * got->stride, width) ==
                                   load_item(given->values, rows[place] * given->stride, width));
        }
    }
    return RISQ_OK;
}

#endif
