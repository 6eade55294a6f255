#include "model/matrix_fit.h"

#include <stdio.h>

#include "core/names.h"
#include "core/workers.h"
#include "model/model.h"

enum { NAME_SIZE = 64 };
enum { SHAPE_TYPE, SHAPE_ROWS, SHAPE_WIDTH, SHAPE_ITEMS };

risq_status matrix_fit_create(risq_context *context, const model_kind *kind, const void *options,
                              matrix_fit **fit)
{
    TRY(NEW_OBJECT(context, *fit));
    return options_copy(context, *fit, kind->options, options, &(*fit)->options);
}

risq_status matrix_fit_add(risq_context *context, matrix_fit *fit, const char *name,
                           const dense_matrix *matrix)
{
    fit->names[fit->count] = name;
    fit->matrices[fit->count++] = *matrix;
    return adopt(context, fit, matrix->storage);
}

/* Cells on the host, which `owner` keeps alive. */
static risq_status add_owned(risq_context *context, matrix_fit *fit, const char *name,
                             const void *owner, dense_matrix matrix)
{
    buffer *storage;
    TRY(buffer_borrow(context, owner, matrix.cells,
                      matrix.rows * matrix.width * type_width(matrix.type), RISQ_HOST, &storage));
    matrix.storage = storage;
    return matrix_fit_add(context, fit, name, &matrix);
}

risq_status matrix_fit_add_reals(risq_context *context, matrix_fit *fit, const char *name,
                                 const double *values, int64_t rows, int64_t width)
{
    object *owner;
    double *copy;
    TRY(NEW_OBJECT(context, owner));
    TRY(OWNED_ARRAY(context, owner, copy, rows * width));
    memcpy(copy, values, (size_t)(rows * width) * sizeof *copy);
    return add_owned(context, fit, name, owner,
                     (dense_matrix){NULL, copy, RISQ_FLOAT64, rows, width});
}

const dense_matrix *matrix_named(const matrix_fit *fit, const char *name)
{
    for (int i = 0; i < fit->count; i++)
        if (strcmp(fit->names[i], name) == 0)
            return &fit->matrices[i];
    return NULL;
}

risq_status matrix_fit_fetch(risq_context *context, const matrix_fit *fit, const char *name,
                             dense_matrix *matrix)
{
    return matrix_move(context, matrix_named(fit, name), context->device, matrix);
}

static archive_type stored_type(risq_type type)
{
    if (type_is_real(type))
        return type == RISQ_FLOAT32 ? ARCHIVE_FLOAT32 : ARCHIVE_FLOAT64;
    return type == RISQ_INT32 ? ARCHIVE_INT32 : ARCHIVE_INT64;
}

risq_status matrix_fit_put(risq_context *context, const void *fitted, archive *fields)
{
    const matrix_fit *fit = fitted;
    for (int i = 0; i < fit->count; i++) {
        char name[NAME_SIZE];
        dense_matrix matrix;
        TRY(matrix_move(context, &fit->matrices[i], RISQ_HOST, &matrix));
        const int64_t shape[SHAPE_ITEMS] = {stored_type(matrix.type), matrix.rows, matrix.width};
        snprintf(name, sizeof name, "%s_shape", fit->names[i]);
        TRY(archive_put(context, fields, name, ARCHIVE_INT64, shape, SHAPE_ITEMS));
        TRY(archive_put(context, fields, fit->names[i], stored_type(matrix.type), matrix.cells,
                        matrix.rows * matrix.width));
    }
    return RISQ_OK;
}

static bool suits(int64_t size, int64_t wanted)
{
    return wanted == ANY_COUNT ? size >= 0 && size <= MOST_ROWS : size == wanted;
}

risq_status matrix_fit_get(risq_context *context, const archive *fields, matrix_fit *fit,
                           const char *name, matrix_shape shape, const dense_matrix **matrix)
{
    char shape_name[NAME_SIZE];
    const int64_t *saved;
    int64_t count = SHAPE_ITEMS;
    snprintf(shape_name, sizeof shape_name, "%s_shape", name);
    TRY(archive_get(context, fields, shape_name, ARCHIVE_INT64, &saved, &count));
    if (shape.type == RISQ_FLOAT32 && saved[SHAPE_TYPE] == ARCHIVE_FLOAT64)
        shape.type = RISQ_FLOAT64;
    if (saved[SHAPE_TYPE] != stored_type(shape.type) || !suits(saved[SHAPE_ROWS], shape.rows) ||
        !suits(saved[SHAPE_WIDTH], shape.width))
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: \"%s\" has the wrong shape",
                    name);
    dense_matrix read = {
        .type = shape.type, .rows = saved[SHAPE_ROWS], .width = saved[SHAPE_WIDTH]};
    count = read.rows * read.width;
    TRY(archive_get(context, fields, name, stored_type(read.type), &read.cells, &count));
    TRY(add_owned(context, fit, name, fields, read));
    const real_matrix reals = reals_of(&read);
    for (int64_t i = 0; type_is_real(read.type) && i < count; i++)
        if (!is_finite(matrix_cell(&reals, reals.is_double, i)))
            return FAIL(context, RISQ_DAMAGED, "the model is damaged: \"%s\" is not finite", name);
    if (matrix)
        *matrix = &fit->matrices[fit->count - 1];
    return RISQ_OK;
}

risq_status matrix_fit_get_points(risq_context *context, const archive *fields, matrix_fit *fit,
                                  const char *name, int64_t rows, int64_t width,
                                  const dense_matrix **matrix)
{
    TRY(matrix_fit_get(context, fields, fit, name, (matrix_shape){RISQ_FLOAT32, rows, width},
                       matrix));
    const real_matrix read = reals_of(&fit->matrices[fit->count - 1]);
    bool is_usable = read.rows > 0;
    for (int64_t cell = 0; cell < read.rows * read.width; cell++)
        is_usable &= is_usable_cell(matrix_cell(&read, read.is_double, cell));
    return is_usable ? RISQ_OK
                     : FAIL(context, RISQ_DAMAGED,
                            "the model is damaged: \"%s\" is empty or too large", name);
}

risq_status require_points(risq_context *context, const training_set *set)
{
    const risq_frame *features = set->features;
    worker_share share;
    TRY(find_share(context, features->rows, &share));
    if (share.total == 0)
        return FAIL(context, RISQ_INVALID, "there are no rows to learn from");
    for (int64_t i = 0; i < features->width; i++)
        if (set->category_counts[i])
            return refuse_text(context, features->names[i]);
    return RISQ_OK;
}

risq_status refuse_weights(risq_context *context, const model_kind *kind, const training_set *set)
{
    if (set->weights)
        return FAIL(context, RISQ_INVALID,
                    "a \"%s\" model takes no weights for its rows, which all count alike. Leave "
                    "the sample weights out.",
                    kind->name);
    return RISQ_OK;
}

risq_status refuse_output(risq_context *context, const model_kind *kind, const char *has)
{
    return FAIL(context, RISQ_INVALID, "a \"%s\" model has no such output. It gives %s.",
                kind->name, has);
}

static risq_status find_matrix(risq_context *context, const risq_model *model, const char *name,
                               risq_frame **matrix)
{
    REQUIRE(context, model);
    REQUIRE(context, name);
    if (model->kind->methods->put != matrix_fit_put)
        return FAIL(context, RISQ_INVALID, "a \"%s\" model has no matrices", model->kind->name);
    const matrix_fit *fit = model->fitted;
    const dense_matrix *found = matrix_named(fit, name);
    const risq_frame *frame;
    if (!found) {
        suggestion search = {.wrong = name};
        for (int i = 0; i < fit->count; i++)
            suggestion_offer(&search, fit->names[i]);
        return fail_unknown_name(context, "matrix", &search);
    }
    TRY(frame_over_matrix(context, found, &frame));
    return hand_over(context, frame, matrix);
}

risq_status risq_model_matrix(risq_context *context, const risq_model *model, const char *name,
                              risq_frame **matrix)
{
    return PUBLIC_CALL(context, find_matrix(context, model, name, matrix));
}
