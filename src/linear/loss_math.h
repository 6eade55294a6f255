/* Each row's loss and its derivatives, from its margins. */
#ifndef LINEAR_LOSS_MATH_H
#define LINEAR_LOSS_MATH_H

#include "ensemble/link.h"
#include "linear/design_math.h"

/* Turns margins into weight * (margin - label). An item is one output of a row. */
typedef struct find_errors_args {
    term_matrix labels;
    const double *weights;
    const double *constants; /* the margins of every row, one an output; NULL to read `margins` */
    double *margins;
    int64_t count;
} find_errors_args;

PORTABLE void find_errors_row(const find_errors_args *args, int64_t item)
{
    const term_matrix *labels = &args->labels;
    double margin = args->constants ? args->constants[item % labels->width] : args->margins[item];
    args->margins[item] =
        args->weights[item / labels->width] * (margin - term_cell(labels, labels->is_double, item));
}

/* The rows of a classifier. */
typedef struct classed_rows {
    column_view labels;
    const int32_t *rows; /* of `labels`; NULL for all */
    double *weights;
    int32_t classes;
} classed_rows;

PORTABLE int32_t class_at(const classed_rows *given, int64_t place)
{
    return (int32_t)view_real(&given->labels, given->rows ? given->rows[place] : place);
}

/* Puts a row's weight under its class, among zeros. */
typedef struct mark_classes_args {
    classed_rows given;
    double *marks; /* [row][class] */
    int64_t count;
} mark_classes_args;

PORTABLE void mark_classes_row(const mark_classes_args *args, int64_t row)
{
    args->marks[row * args->given.classes + class_at(&args->given, row)] = args->given.weights[row];
}

typedef struct weigh_by_class_args {
    classed_rows given;
    const double *factors; /* one a class */
    int64_t count;
} weigh_by_class_args;

PORTABLE void weigh_by_class_row(const weigh_by_class_args *args, int64_t row)
{
    args->given.weights[row] *= args->factors[class_at(&args->given, row)];
}

/* Losses and slopes are weighted. Two classes have one output. */
typedef struct find_log_losses_args {
    classed_rows given;
    double *margins; /* [row][output]; they become the slopes */
    double *shares;  /* [row][class] */
    double *losses;
    int64_t count;
} find_log_losses_args;

PORTABLE void find_log_losses_row(const find_log_losses_args *args, int64_t row)
{
    int32_t classes = args->given.classes, label = class_at(&args->given, row);
    int32_t fixed = classes == 2; /* classes whose margin is 0 */
    double *margins = args->margins + row * (classes - fixed);
    double *shares = args->shares + row * classes, weight = args->given.weights[row];
    for (int32_t i = 0; i < classes; i++)
        shares[i] = i < fixed ? 0 : margins[i - fixed];
    int32_t likeliest = place_of_largest(shares, classes, 1);
    double top = shares[likeliest], behind = top - shares[label], rest = 0, others = 0;
    for (int32_t i = 0; i < classes; i++) {
        shares[i] = exact_exp(shares[i] - top);
        rest += i == likeliest ? 0 : shares[i];
    }
    for (int32_t i = 0; i < classes; i++) {
        shares[i] /= 1 + rest;
        others += i == label ? 0 : shares[i];
    }
    for (int32_t i = fixed; i < classes; i++)
        margins[i - fixed] = weight * (i == label ? -others : shares[i]);
    args->losses[row] = weight * (behind + exact_log1p(rest));
}

/* The loss's curvature along the difference of two classes' margins. */
typedef struct weigh_class_pair_args {
    classed_rows given;
    const double *shares;
    int32_t first;
    int32_t second;
    double *curvatures;
    int64_t count;
} weigh_class_pair_args;

PORTABLE void weigh_class_pair_row(const weigh_class_pair_args *args, int64_t row)
{
    const double *shares = args->shares + row * args->given.classes;
    args->curvatures[row] = args->given.weights[row] * shares[args->first] * shares[args->second];
}

#endif
