/* The margins of a set of rows, as ops see them. */
#ifndef BOOST_MARGINS_H
#define BOOST_MARGINS_H

#include "column/view.h"
#include "core/reduction.h"
#include "ensemble/link.h"

/* Arrays of rows are [output][row]. The trees' sum is kept apart from where it starts, so that a
 * margin has the bits that the model gives. */
typedef struct row_margins {
    const double *intercepts;
    const double *base; /* stands in for the intercepts; or NULL */
    double *sums;
    /* The latest trees, which are not in `sums` yet; or NULL. Whatever next reads all the margins
     * adds them, which saves a pass. */
    const int32_t *leaves;
    const float *values;
    int64_t rows;
    int32_t outputs;
} row_margins;

PORTABLE double start_of(const row_margins *margins, int32_t output, int64_t row)
{
    return margins->base ? margins->base[output * margins->rows + row]
                         : margins->intercepts[output];
}

/* Adds the latest tree to a row's sum, and gives its margin. */
PORTABLE double advance_margin(const row_margins *margins, int32_t output, int64_t row)
{
    int64_t at = output * margins->rows + row;
    double sum = margins->sums[at] + margins->values[margins->leaves[at]];
    margins->sums[at] = sum;
    return start_of(margins, output, row) + sum;
}

PORTABLE double peek_margin(const row_margins *margins, int32_t output, int64_t row)
{
    int64_t at = output * margins->rows + row;
    double latest = margins->leaves ? margins->values[margins->leaves[at]] : 0;
    return start_of(margins, output, row) + (margins->sums[at] + latest);
}

typedef struct score_margins_args {
    row_margins margins;
    bool advances;
    link_function link;
    double *scores; /* [row][output]; or NULL */
    int64_t count;
} score_margins_args;

PORTABLE void score_margins_row(const score_margins_args *args, int64_t row)
{
    int32_t outputs = args->margins.outputs;
    for (int32_t output = 0; output < outputs; output++) {
        double margin = args->advances ? advance_margin(&args->margins, output, row)
                                       : peek_margin(&args->margins, output, row);
        if (args->scores)
            args->scores[row * outputs + output] = margin;
    }
    if (args->scores)
        apply_link(args->link, args->scores + row * outputs, outputs, 1);
}

typedef struct read_reals_args {
    column_view source;
    const int32_t *rows; /* NULL for all */
    double *target;
    int64_t count;
} read_reals_args;

PORTABLE void read_reals_row(const read_reals_args *args, int64_t row)
{
    args->target[row] = view_real(&args->source, args->rows ? args->rows[row] : row);
}

#endif
