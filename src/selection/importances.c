#include "selection/importances.h"

#include "linear/linear_model.h"
#include "model/calibration.h"
#include "model/scorecard.h"
#include "model/trees.h"
#include "risq/selection.h"

static bool is_linear(const risq_model *model)
{
    return model->kind == &linear_kind || model->kind == &logistic_kind;
}

bool has_raw_coefficients(const risq_model *model)
{
    if (model->kind == &logistic_kind)
        return !((const risq_logistic_options *)model->options)->standardize;
    return is_linear(model) && !((const risq_linear_options *)model->options)->standardize;
}

bool has_only_l1_penalty(const risq_model *model)
{
    if (model->kind == &logistic_kind)
        return ((const risq_logistic_options *)model->options)->l1_ratio == 1;
    const risq_linear_options *options = model->options;
    return is_linear(model) && (options->method == RISQ_LASSO ||
                                (options->method == RISQ_ELASTIC_NET && options->l1_ratio == 1));
}

void coefficient_sizes(const risq_model *model, int power, double *values)
{
    const linear_model *fitted = model->fitted;
    const term_list *terms = &fitted->terms;
    memset(values, 0, (size_t)model->width * sizeof *values);
    for (int64_t i = 0; i < (int64_t)fitted->outputs * terms->count; i++) {
        double *size = &values[terms->items[i % terms->count].feature];
        double coefficient = fitted->coefficients[i];
        *size += power == 1 ? fabs(coefficient) : coefficient * coefficient;
    }
    for (int64_t i = 0; power == 2 && i < model->width; i++)
        values[i] = sqrt(values[i]);
}

/* At most one of a feature's 0/1 terms is set in a row, and a number is at its mean in the rows
 * where its term for missing is. So the terms' own means and deviations give the variance. */
static risq_status add_linear_variances(risq_context *context, const linear_model *fitted,
                                        double *variances)
{
    const term_list *terms = &fitted->terms;
    double *means;
    TRY(HOST_SCRATCH(context, means, terms->features));
    for (int64_t output = 0; output < fitted->outputs; output++) {
        const double *coefficients = fitted->coefficients + output * terms->count;
        for (int32_t i = 0; i < terms->count; i++) {
            int32_t feature = terms->items[i].feature;
            if (terms->items[i].category == RISQ_TERM_VALUE) {
                double spread = coefficients[i] * fitted->deviations[i];
                variances[feature] += spread * spread;
            } else {
                variances[feature] += coefficients[i] * coefficients[i] * fitted->means[i];
                means[feature] += coefficients[i] * fitted->means[i];
            }
        }
        for (int32_t feature = 0; feature < terms->features; feature++) {
            variances[feature] -= means[feature] * means[feature];
            means[feature] = 0;
        }
    }
    return RISQ_OK;
}

static void add_card_variances(const scorecard *card, double *variances)
{
    const woe_bins *bins = card->bins;
    for (int32_t feature = 0; feature < bins->width; feature++)
        for (int32_t bin = bins->first_bins[feature]; bin < bins->first_bins[feature + 1]; bin++)
            variances[feature] +=
                share_of_bin(bins, bin) * card->contributions[bin] * card->contributions[bin];
}

risq_status model_importances(risq_context *context, const risq_model *model, double *values)
{
    TRY(require_one_member(context, model, "importances"));
    if (model->kind == &boost_kind || model->kind == &forest_kind)
        return tree_importances(context, model,
                                model->kind == &boost_kind ? RISQ_IMPORTANCE_GAIN
                                                           : RISQ_IMPORTANCE_IMPURITY,
                                true, values);
    memset(values, 0, (size_t)model->width * sizeof *values);
    if (is_linear(model))
        TRY(add_linear_variances(context, model->fitted, values));
    else if (model->kind == &scorecard_kind)
        add_card_variances(model->fitted, values);
    else
        return FAIL(context, RISQ_INVALID, "a model of the kind \"%s\" has no importances",
                    model->kind->name);
    for (int64_t i = 0; i < model->width; i++)
        values[i] = sqrt(MAX(values[i], 0));
    normalise_importances(values, model->width);
    return RISQ_OK;
}

static risq_status weigh(risq_context *context, const risq_model *model, double *values)
{
    REQUIRE(context, model);
    REQUIRE(context, values);
    return model_importances(context, model, values);
}

risq_status risq_model_importances(risq_context *context, const risq_model *model, double *values)
{
    return PUBLIC_CALL(context, weigh(context, model, values));
}
