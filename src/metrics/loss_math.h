/* The metrics, and what one row loses under each. The floors and offsets are XGBoost's. */
#ifndef METRICS_LOSS_MATH_H
#define METRICS_LOSS_MATH_H

#include "metrics/target_math.h"
#include "risq/metrics.h"

/* The metrics that need a parameter or several scores a row follow those of risq_metric. */
enum {
    PUBLIC_METRICS = RISQ_WEIGHTED_F1 + 1,
    METRIC_PSEUDO_HUBER = PUBLIC_METRICS,
    METRIC_TWEEDIE_LOG_LOSS,
    METRIC_PARTIAL_AUC,
    METRIC_LABEL_GAP,    /* the label less the parameter */
    METRIC_LABEL_SPREAD, /* the square of that */
    METRIC_QUANTILE,
    METRIC_CLASS_BRIER,
    METRIC_CLASS_LOG_LOSS,
    METRIC_CLASS_ERROR_RATE
};

#define USUAL_THRESHOLD 0.5
#define ABOVE_MINUS_ONE (-1 + DBL_EPSILON / 2)
#define LEAST_LIKELIHOOD 0x1p-52
#define LEAST_POISSON_MEAN 1e-16
#define GAMMA_OFFSET 1e-6

typedef struct metric_choice {
    int32_t kind;
    /* An error rate's threshold, Huber's slope, Tweedie's power or where a partial AUC ends. */
    double parameter;
    const double *alphas; /* of the quantile loss: one an output, on the device */
    bool is_macro;        /* the AUC of several classes is their plain mean, and not weighted */
} metric_choice;

PORTABLE bool judges_order(int32_t kind)
{
    return kind == RISQ_AUC || kind == RISQ_AVERAGE_PRECISION || kind == RISQ_KS ||
           kind == RISQ_PR_AUC || kind == METRIC_PARTIAL_AUC;
}

PORTABLE bool reads_all_outputs(int32_t kind)
{
    return kind >= METRIC_QUANTILE;
}

/* log x! for x >= 0, by Stirling's series once x has been raised to 16, where it errs by 10^-14. */
PORTABLE double log_factorial(double x)
{
    double raised_by = 1;
    while (x < 16) {
        x += 1;
        raised_by *= x;
    }
    double s = 1 / (x * x);
    double series = (1.0 / 12 - s * (1.0 / 360 - s * (1.0 / 1260 - s / 1680))) / x;
    const double half_log_two_pi = 0.91893853320467274178;
    return (x + 0.5) * exact_log(x) - x + half_log_two_pi + series - exact_log(raised_by);
}

PORTABLE double surprise(double likelihood)
{
    return -exact_log(MIN(MAX(likelihood, LEAST_LIKELIHOOD), 1 - LEAST_LIKELIHOOD));
}

PORTABLE double binary_log_loss(double label, double score)
{
    if (label == 0 || label == 1)
        return surprise(label == 1 ? score : 1 - score);
    return label * surprise(score) + (1 - label) * surprise(1 - score);
}

PORTABLE double tweedie_log_loss(double power, double label, double score)
{
    double logarithm = exact_log(score);
    return exact_exp((2 - power) * logarithm) / (2 - power) -
           label * exact_exp((1 - power) * logarithm) / (1 - power);
}

PORTABLE double squared(double value)
{
    return value * value;
}

PORTABLE double loss_of(const metric_choice *measured, double label, double score)
{
    double error = score - label;
    switch (measured->kind) {
    case RISQ_LOG_LOSS:
        return binary_log_loss(label, score);
    case RISQ_RMSE:
    case RISQ_MSE:
    case RISQ_BRIER:
        return squared(error);
    case METRIC_LABEL_GAP:
        return label - measured->parameter;
    case METRIC_LABEL_SPREAD:
        return squared(label - measured->parameter);
    case RISQ_ERROR_RATE:
        return score > measured->parameter ? 1 - label : label;
    case RISQ_RMSLE:
        return squared(exact_log1p(score) - exact_log1p(label));
    case RISQ_MAPE:
        return fabs(error / label);
    case RISQ_POISSON_LOG_LOSS:
        score = MAX(score, LEAST_POISSON_MEAN);
        return log_factorial(label) + score - label * exact_log(score);
    case RISQ_GAMMA_LOG_LOSS:
        score = MAX(score, GAMMA_OFFSET);
        return label / score + exact_log(score);
    case RISQ_GAMMA_DEVIANCE:
        score = (label + GAMMA_OFFSET) / (score + GAMMA_OFFSET);
        return 2 * (score - 1 - exact_log(score));
    case METRIC_PSEUDO_HUBER:
        return squared(error) / (sqrt(1 + squared(error / measured->parameter)) + 1);
    case METRIC_TWEEDIE_LOG_LOSS:
        return tweedie_log_loss(measured->parameter, label, score);
    default:
        return fabs(error);
    }
}

/* A tie goes to the lowest class. */
PORTABLE bool is_beaten(const double *scores, int32_t classes, int32_t label)
{
    bool beaten = false;
    for (int32_t i = 0; i < classes; i++)
        beaten |= i < label ? scores[i] >= scores[label] : scores[i] > scores[label];
    return beaten;
}

/* For a metric that reads all of a row's scores. */
PORTABLE double joint_loss_of(const metric_choice *measured, double label, const double *scores,
                              int32_t outputs)
{
    if (measured->kind == METRIC_CLASS_LOG_LOSS)
        return surprise(scores[(int32_t)label]);
    if (measured->kind == METRIC_CLASS_ERROR_RATE)
        return is_beaten(scores, outputs, (int32_t)label);
    double total = 0;
    if (measured->kind == METRIC_CLASS_BRIER) {
        for (int32_t i = 0; i < outputs; i++)
            total += squared(scores[i] - (label == i));
        return total;
    }
    for (int32_t i = 0; i < outputs; i++)
        total += (label - scores[i]) * (measured->alphas[i] - (label < scores[i]));
    return total / outputs;
}

/* What a row adds to a mean. A row of weight 0 has the value 0. */
typedef struct metric_term {
    double value;
    uint64_t weight;
} metric_term;

/* The ops that make terms leave the largest magnitude in lane 0. */
PORTABLE void put_term(metric_term *place, metric_term made, uint64_t *lanes)
{
    *place = made;
    lanes[0] = fold_max(lanes[0], bits_of(fabs(made.value)));
}

typedef struct loss_terms_args {
    targets_view targets;
    column_view scores; /* with several outputs, the first column of a float64 matrix */
    int32_t outputs;
    metric_choice measured;
    metric_term *terms;
    int64_t count;
    uint64_t *result;
} loss_terms_args;

PORTABLE void loss_terms_row(const loss_terms_args *args, int64_t row, uint64_t *lanes)
{
    metric_term made = {0, fixed_weight(&args->targets, row)};
    double label = view_real(&args->targets.labels, row);
    if (made.weight && reads_all_outputs(args->measured.kind))
        made.value = joint_loss_of(&args->measured, label,
                                   (const double *)args->scores.values + row * args->scores.stride,
                                   args->outputs);
    else if (made.weight)
        made.value = loss_of(&args->measured, label, view_real(&args->scores, row));
    put_term(&args->terms[row], made, lanes);
}

#endif
