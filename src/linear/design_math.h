/* Reading features as terms, and the matrix of them. */
#ifndef LINEAR_DESIGN_MATH_H
#define LINEAR_DESIGN_MATH_H

#include "column/matrix_math.h"
#include "column/sparse_math.h"
#include "core/exact_math.h"
#include "core/random.h"
#include "risq/linear.h"

/* A frame of numbers, or else one row of them. */
typedef struct feature_cells {
    const column_view *views;
    sparse_view sparse;
    double absent;
    const double *only_row;
} feature_cells;

PORTABLE double feature_cell(const feature_cells *cells, int64_t row, int32_t feature)
{
    if (cells->views)
        return view_real(&cells->views[feature], row);
    return cells->only_row ? cells->only_row[feature]
                           : sparse_value(&cells->sparse, row, feature, cells->absent);
}

/* A feature's terms are its value or its categories, and then its flag for missing. */
typedef struct feature_terms {
    int32_t first;
    int32_t categories; /* 0 for a number */
    int32_t has_flag;
} feature_terms;

PORTABLE int32_t flag_place(const feature_terms *terms)
{
    return terms->first + MAX(terms->categories, 1);
}

/* Lane 0: the first cell of a number that is not finite, as note_faulty_row would note its row
 * above its feature. */
typedef struct find_bad_number_args {
    feature_cells cells;
    const feature_terms *layout;
    int32_t features;
    const int32_t *rows; /* NULL for all */
    int64_t count;
    uint64_t *result;
} find_bad_number_args;

PORTABLE void find_bad_number_row(const find_bad_number_args *args, int64_t place, uint64_t *lanes)
{
    int64_t row = args->rows ? args->rows[place] : place;
    for (int32_t feature = 0; feature < args->features; feature++)
        if (!is_finite(feature_cell(&args->cells, row, feature)) &&
            !args->layout[feature].categories)
            note_faulty_row(&lanes[0], row << FEATURE_BITS | feature);
}

typedef struct read_row_weights_args {
    column_view given;   /* no values: all 1 */
    const int32_t *rows; /* NULL for all */
    double *weights;
    int64_t count;
} read_row_weights_args;

PORTABLE void read_row_weights_row(const read_row_weights_args *args, int64_t place)
{
    int64_t row = args->rows ? args->rows[place] : place;
    args->weights[place] = args->given.values ? view_real(&args->given, row) : 1;
}

/* Its items are those of fill_matrix. */
typedef struct fill_terms_args {
    feature_cells cells;
    const int32_t *rows; /* NULL for all */
    const risq_linear_term *terms;
    const double *fills; /* for each feature's missing values; NULL leaves them */
    real_matrix matrix;
    int64_t count;
} fill_terms_args;

PORTABLE double term_value(const fill_terms_args *args, risq_linear_term term, int64_t row)
{
    double value = feature_cell(&args->cells, row, term.feature);
    if (term.category == RISQ_TERM_VALUE)
        return is_finite(value) || !args->fills ? value : args->fills[term.feature];
    return term.category == RISQ_TERM_MISSING ? !is_finite(value) : value == term.category;
}

PORTABLE void fill_terms_row(const fill_terms_args *args, int64_t item)
{
    const real_matrix *matrix = &args->matrix;
    int64_t first = item / matrix->width * FILLED_ROWS, column = item % matrix->width;
    risq_linear_term term = args->terms[column];
    for (int64_t place = first; place < MIN(first + FILLED_ROWS, matrix->rows); place++) {
        double value = term_value(args, term, args->rows ? args->rows[place] : place);
        set_matrix_cell(matrix, place * matrix->width + column, value);
    }
}

/* Taking a term's first value from all keeps the digits of a variance far from the origin, and
 * makes that of a constant exactly 0. */
PORTABLE double survey_shift(const real_matrix *matrix, bool is_double, int32_t term)
{
    enum { SEARCHED_ROWS = 1024 }; /* every part looks, so an empty column must not cost a pass */
    for (int64_t row = 0; row < MIN(matrix->rows, (int64_t)SEARCHED_ROWS); row++) {
        double first = matrix_cell(matrix, is_double, row * matrix->width + term);
        if (is_finite(first))
            return first;
    }
    return 0;
}

PORTABLE void survey_value(double value, double shift, double weight, double *missing, double *sum,
                           double *squares)
{
    double shifted = is_finite(value) ? value - shift : 0;
    *missing += is_finite(value) ? 0 : weight;
    *sum += weight * shifted;
    *squares += weight * shifted * shifted;
}

/* One row at random from each `step` in turn, which stands for them all. The steps run on from one
 * worker's rows into the next's. */
typedef struct row_sample {
    int64_t step;
    uint64_t seed;
    uint32_t round;
    int64_t first; /* the rows of the workers before */
} row_sample;

typedef struct rooted_row {
    int64_t row;
    double root; /* of its weight */
} rooted_row;

/* A place whose row is another worker's, or past the last, gets a weight of 0. */
typedef struct pick_rooted_rows_args {
    const double *weights;
    int64_t rows;
    row_sample sample;
    rooted_row *picked;
    int64_t count;
} pick_rooted_rows_args;

PORTABLE void pick_rooted_rows_row(const pick_rooted_rows_args *args, int64_t place)
{
    const row_sample *sample = &args->sample;
    int64_t row = place;
    if (sample->step > 1) {
        int64_t draw = sample->first / sample->step + place;
        random_words words =
            random_draw(sample->seed, RANDOM_CURVATURE, (uint64_t)draw, sample->round);
        row = draw * sample->step + words.word[0] % sample->step - sample->first;
    }
    rooted_row picked = {MAX(MIN(row, args->rows - 1), 0), 0};
    if (row == picked.row)
        picked.root = sqrt(args->weights[row] * (double)sample->step);
    args->picked[place] = picked;
}

#endif
