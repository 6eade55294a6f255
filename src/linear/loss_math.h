/* Each row's loss and its derivatives, from its margins. */
#ifndef LINEAR_LOSS_MATH_H
#define LINEAR_LOSS_MATH_H

#include "ensemble/link.h"
#include "linear/design_math.h"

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

/* Half the squared error if there are `labels`, and else the log loss, in which two classes have
 * one output. */
typedef struct row_loss {
    int32_t outputs;
    real_matrix labels;
    classed_rows given; /* of a regression, only the weights */
    double *margins;    /* [row][output]: room for an op to use */
    double *shares;     /* [row][class] */
} row_loss;

PORTABLE double squared_loss(const row_loss *loss, int64_t row, double *margins)
{
    double sum = 0;
    for (int32_t i = 0; i < loss->outputs; i++) {
        margins[i] -= matrix_cell(&loss->labels, loss->labels.is_double, row * loss->outputs + i);
        sum += margins[i] * margins[i];
    }
    return sum / 2;
}

/* The rarer class's share keeps its digits. */
PORTABLE double binary_loss(const row_loss *loss, int64_t row, double *margin)
{
    bool is_one = class_at(&loss->given, row), leans_to_one = *margin > 0;
    double lead = fabs(*margin), odds = exp(-lead), likelier = 1 / (1 + odds);
    double one = leans_to_one ? likelier : odds * likelier;
    double zero = leans_to_one ? odds * likelier : likelier;
    loss->shares[2 * row] = zero;
    loss->shares[2 * row + 1] = one;
    *margin = is_one ? -zero : one;
    return (is_one == leans_to_one ? 0 : lead) + log1p(odds);
}

PORTABLE double softmax_loss(const row_loss *loss, int64_t row, double *margins)
{
    int32_t classes = loss->outputs, label = class_at(&loss->given, row);
    int32_t likeliest = place_of_largest(margins, classes, 1);
    double *shares = loss->shares + row * classes;
    double top = margins[likeliest], behind = top - margins[label], rest = 0, others = 0;
    for (int32_t i = 0; i < classes; i++) {
        shares[i] = exp(margins[i] - top);
        rest += i == likeliest ? 0 : shares[i];
    }
    for (int32_t i = 0; i < classes; i++) {
        margins[i] = shares[i] /= 1 + rest;
        others += i == label ? 0 : shares[i];
    }
    margins[label] = -others;
    return behind + log1p(rest);
}

/* Returns a row's loss, and turns its margins into that loss's slopes. Both are weighted. */
PORTABLE double find_row_loss(const row_loss *loss, int64_t row, double *margins)
{
    double weight = loss->given.weights[row];
    double value = loss->labels.values  ? squared_loss(loss, row, margins)
                   : loss->outputs == 1 ? binary_loss(loss, row, margins)
                                        : softmax_loss(loss, row, margins);
    for (int32_t i = 0; i < loss->outputs; i++)
        margins[i] *= weight;
    return weight * value;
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
