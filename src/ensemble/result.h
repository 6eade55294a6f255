/* From the sums of a row's leaves to what the caller asked for. */
#ifndef ENSEMBLE_RESULT_H
#define ENSEMBLE_RESULT_H

#include "column/view.h"
#include "ensemble/link.h"
#include "risq/model.h"

/* The columns of any result but leaves. */
PORTABLE int64_t output_width(risq_output wanted, int64_t outputs, int64_t features)
{
    if (wanted == RISQ_OUTPUT_CONTRIBUTIONS)
        return outputs * (features + 1);
    if (wanted == RISQ_OUTPUT_PROBABILITIES)
        return MAX(outputs, 2);
    return wanted == RISQ_OUTPUT_CLASS ? 1 : outputs;
}

typedef struct margin_rule {
    const double *intercepts;
    const column_view *base_margin; /* NULL, or one an output, in place of the intercepts */
    int64_t divisor;                /* the rounds of an averaged model, and else 1 */
} margin_rule;

PORTABLE double averaged(const margin_rule *rule, double sum)
{
    return rule->divisor > 1 ? sum / (double)rule->divisor : sum;
}

PORTABLE double margin_of(const margin_rule *rule, int64_t row, int32_t output, double sum)
{
    double start =
        rule->base_margin ? view_real(&rule->base_margin[output], row) : rule->intercepts[output];
    return start + averaged(rule, sum);
}

typedef struct result_writer {
    margin_rule rule;
    risq_output wanted;
    link_function link;
    int32_t outputs;
    void *result; /* of all the frame's rows */
    /* Where several outputs meet: [row - first_row][output]. It is part of the result, unless that
     * is of classes. */
    double *margins;
    int64_t first_row;
} result_writer;

PORTABLE double *margins_of_row(const result_writer *to, int64_t row)
{
    return to->margins + (row - to->first_row) * to->outputs;
}

PORTABLE void write_only_output(const result_writer *to, int64_t row, double margin)
{
    double value = to->wanted == RISQ_OUTPUT_MARGIN ? margin : link_one(to->link, margin);
    double *reals = (double *)to->result;
    if (to->wanted == RISQ_OUTPUT_CLASS) {
        ((int64_t *)to->result)[row] = value > 1 - value;
    } else if (to->wanted == RISQ_OUTPUT_PROBABILITIES) {
        reals[2 * row] = 1 - value;
        reals[2 * row + 1] = value;
    } else {
        reals[row] = value;
    }
}

/* Called for each of a row's outputs in turn. */
PORTABLE void write_sum(const result_writer *to, int64_t row, int32_t output, double sum)
{
    double margin = margin_of(&to->rule, row, output, sum);
    if (to->outputs == 1) {
        write_only_output(to, row, margin);
        return;
    }
    double *margins = margins_of_row(to, row);
    margins[output] = margin;
    if (output < to->outputs - 1 || to->wanted == RISQ_OUTPUT_MARGIN)
        return;
    apply_link(to->link, margins, to->outputs, 1);
    if (to->wanted == RISQ_OUTPUT_CLASS)
        ((int64_t *)to->result)[row] = place_of_largest(margins, to->outputs, 1);
}

#endif
