#include "linear/design.h"

#include "bins/training_set.h"
#include "column/matrix.h"
#include "column/sparse.h"
#include "linear/sums.h"

static bool fits_float(const risq_column *column)
{
    return column->view.type == RISQ_FLOAT32 || type_width(column->view.type) <= 2;
}

static bool needs_doubles(const risq_frame *frame)
{
    if (frame->sparse)
        return !fits_float(frame->sparse->values);
    bool needs = false;
    for (int64_t i = 0; i < frame->width; i++)
        needs |= !fits_float(frame->columns[i]);
    return needs;
}

/* `fills` is on the host, or NULL. */
static risq_status fill_design(risq_context *context, const risq_frame *frame, const double *fills,
                               bool is_double, design *made)
{
    real_matrix *matrix = &made->matrix;
    fill_terms_args args = {.rows = made->rows};
    matrix->width = made->terms.count;
    matrix->is_double = is_double;
    TRY(scratch_allocate(context, matrix->rows * matrix->width,
                         is_double ? sizeof(double) : sizeof(float), &matrix->values));
    TRY(cells_of_frame(context, frame, &args.cells));
    TRY(UPLOAD(context, args.terms, made->terms.items, made->terms.count));
    if (fills)
        TRY(UPLOAD(context, args.fills, fills, frame->width));
    args.matrix = *matrix;
    args.count = ceiling_division(matrix->rows, FILLED_ROWS) * matrix->width;
    return RUN_WITH(context, linear, fill_terms, &args);
}

/* Of the values that are there. `flags`, unless it is NULL, tells which terms lack some. */
static risq_status survey(risq_context *context, design *made, int32_t *flags)
{
    int64_t width = made->matrix.width;
    term_survey found;
    TRY(survey_matrix(context, &made->matrix, made->weights, made->own_weight, &found));
    made->means = found.means;
    made->variances = found.variances;
    TRY(pool_moments(context, width, made->own_weight, found.missing, made->means,
                     made->variances));
    if (!flags)
        return RISQ_OK;
    TRY(sum_reals_on_host(context, found.missing, width));
    for (int64_t i = 0; i < width; i++)
        flags[i] = found.missing[i] > 0;
    return RISQ_OK;
}

static risq_status read_rows(risq_context *context, int64_t rows, const risq_column *weights,
                             design *made)
{
    selection chosen = {.count = rows};
    if (weights && rows)
        TRY(select_weighted(context, weights, &chosen));
    *made = (design){.rows = chosen.count < rows ? chosen.rows : NULL, .matrix.rows = chosen.count};
    TRY(find_share(context, chosen.count, &made->share));
    if (made->share.total == 0)
        return FAIL(context, RISQ_INVALID, "there are no rows to learn from");
    TRY(allocate_columns(context, chosen.count, 1, &made->weights));
    TRY(RUN(context, linear, read_row_weights, .given = weights ? weights->view : (column_view){0},
            .rows = made->rows, .weights = made->weights, .count = chosen.count));
    made->own_weight = (double)rows;
    if (weights)
        TRY(sum_columns(context, made->weights, chosen.count, 1, &made->own_weight));
    made->total_weight = made->own_weight;
    return sum_reals_on_host(context, &made->total_weight, 1);
}

/* With a term for each feature as it stands. */
static risq_status survey_features(risq_context *context, const risq_frame *features, design *made,
                                   int32_t *flags)
{
    TRY(list_terms(context, scope_owner(context), (int32_t)features->width, NULL, NULL,
                   &made->terms));
    if (made->rows || !is_one_matrix(features)) {
        TRY(fill_design(context, features, NULL, needs_doubles(features), made));
    } else {
        made->matrix.values = features->columns[0]->view.values;
        made->matrix.width = made->terms.count;
        made->matrix.is_double = needs_doubles(features);
    }
    return survey(context, made, flags);
}

static risq_status refuse_overflow(risq_context *context, const risq_frame *features,
                                   const design *made)
{
    for (int32_t i = 0; i < made->terms.count; i++) {
        double square = made->variances[i] + made->means[i] * made->means[i];
        if (!is_finite(square * made->total_weight))
            return FAIL(context, RISQ_INVALID,
                        "column \"%.200s\" is too large: the weighted sum of its squares is over "
                        "1e308. Scale it down.",
                        features->names[made->terms.items[i].feature]);
    }
    return RISQ_OK;
}

risq_status design_create(risq_context *context, const risq_frame *features,
                          const int32_t *category_counts, const risq_column *weights,
                          int64_t missing, design *made)
{
    int32_t width = (int32_t)features->width, *flags;
    double *fills;
    TRY(read_rows(context, features->rows, weights, made));
    TRY(HOST_SCRATCH(context, flags, width));
    TRY(HOST_SCRATCH(context, fills, width));
    scope_mark mark = scope_open(context);
    TRY(survey_features(context, features, made, flags));
    bool has_categories = false, lacks_numbers = false;
    for (int32_t i = 0; i < width; i++) {
        bool is_text = category_counts && category_counts[i];
        has_categories |= is_text;
        lacks_numbers |= flags[i] && !is_text;
        fills[i] = made->means[i];
    }
    if (has_categories || lacks_numbers) {
        scope_close(context, mark);
        TRY(list_terms(context, scope_owner(context), width, category_counts,
                       missing == MISSING_AS_MEAN ? NULL : flags, &made->terms));
        if (lacks_numbers && missing == RISQ_MISSING_ERROR)
            TRY(refuse_bad_numbers(context, &made->terms, features, made->rows, made->matrix.rows));
        /* A mean is no float32. */
        TRY(fill_design(context, features, fills, lacks_numbers || needs_doubles(features), made));
        TRY(survey(context, made, NULL));
    }
    return refuse_overflow(context, features, made);
}
