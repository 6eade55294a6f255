#include "linear/linear_model.h"

#include "linear/ops.h"

/* The rest of a model that has its outputs and terms. */
static risq_status allocate_arrays(risq_context *context, linear_model *model)
{
    int64_t outputs = model->outputs, terms = model->terms.count;
    TRY(OWNED_ARRAY(context, model, model->means, terms));
    TRY(OWNED_ARRAY(context, model, model->deviations, terms));
    TRY(OWNED_ARRAY(context, model, model->coefficients, outputs * terms));
    TRY(OWNED_ARRAY(context, model, model->biases, outputs));
    TRY(OWNED_ARRAY(context, model, model->iterations, outputs));
    TRY(OWNED_ARRAY(context, model, model->dual_gaps, outputs));
    TRY(OWNED_ARRAY(context, model, model->intercepts, outputs));
    return OWNED_ARRAY(context, model, model->flagged_means, outputs * model->terms.features);
}

/* What list_terms takes, in the scope. */
static risq_status unlist_terms(risq_context *context, const term_list *terms, int32_t **categories,
                                int32_t **flags)
{
    TRY(HOST_SCRATCH(context, *categories, terms->features));
    TRY(HOST_SCRATCH(context, *flags, terms->features));
    for (int32_t i = 0; i < terms->features; i++) {
        (*categories)[i] = terms->layout[i].categories;
        (*flags)[i] = terms->layout[i].has_flag;
    }
    return RISQ_OK;
}

risq_status linear_create(risq_context *context, const design *rows, link_function link,
                          int32_t outputs, risq_missing_rule missing, linear_model **model)
{
    linear_model *made;
    int32_t *categories, *flags;
    TRY(NEW_OBJECT(context, made));
    made->link = link;
    made->outputs = outputs;
    made->missing = missing;
    made->rank = -1;
    TRY(unlist_terms(context, &rows->terms, &categories, &flags));
    TRY(list_terms(context, made, rows->terms.features, categories, flags, &made->terms));
    TRY(allocate_arrays(context, made));
    for (int32_t i = 0; i < made->terms.count; i++) {
        made->means[i] = rows->means[i];
        made->deviations[i] = sqrt(rows->variances[i]);
    }
    *model = made;
    return RISQ_OK;
}

static void derive(linear_model *model)
{
    const term_list *terms = &model->terms;
    for (int64_t output = 0; output < model->outputs; output++) {
        double at_means = 0;
        for (int32_t i = 0; i < terms->count; i++) {
            double added = model->coefficients[output * terms->count + i] * model->means[i];
            at_means += added;
            if (terms->items[i].category != RISQ_TERM_VALUE)
                model->flagged_means[output * terms->features + terms->items[i].feature] += added;
        }
        model->intercepts[output] = model->biases[output] - at_means;
    }
}

static bool are_finite(const double *values, int64_t count)
{
    bool are = true;
    for (int64_t i = 0; i < count; i++)
        are &= is_finite(values[i]);
    return are;
}

static bool is_sound(const linear_model *model)
{
    int64_t terms = model->terms.count;
    return are_finite(model->coefficients, model->outputs * terms) &&
           are_finite(model->means, terms) && are_finite(model->deviations, terms) &&
           are_finite(model->intercepts, model->outputs);
}

risq_status linear_finish(risq_context *context, linear_model *model, const double *solution,
                          const double *centres)
{
    int64_t terms = model->terms.count;
    for (int64_t output = 0; output < model->outputs; output++) {
        const double *own = solution + output * (terms + 1);
        memcpy(model->coefficients + output * terms, own, (size_t)terms * sizeof *own);
        double moved = 0;
        for (int64_t i = 0; i < terms; i++)
            moved += own[i] * (model->means[i] - centres[i]);
        model->biases[output] = own[terms] + moved;
    }
    derive(model);
    return is_sound(model) ? RISQ_OK
                           : FAIL(context, RISQ_INVALID,
                                  "a coefficient is too large for float64. Scale the columns.");
}

risq_status linear_check_features(risq_context *context, const linear_model *model,
                                  const risq_frame *features)
{
    return model->missing == RISQ_MISSING_ERROR
               ? refuse_bad_numbers(context, &model->terms, features, NULL, features->rows)
               : RISQ_OK;
}

static linear_view view_of(const linear_model *model)
{
    return (linear_view){model->terms.features, model->terms.count,  model->terms.layout,
                         model->means,          model->coefficients, model->flagged_means};
}

risq_status linear_evaluate(risq_context *context, const linear_model *model,
                            const risq_frame *features, risq_output wanted, void *result)
{
    int64_t outputs = model->outputs;
    evaluate_linear_args args = {.model = view_of(model),
                                 .writer = {.wanted = wanted,
                                            .link = model->link,
                                            .outputs = model->outputs,
                                            .result = result,
                                            .margins = result},
                                 .count = features->rows};
    linear_view *view = &args.model;
    TRY(cells_of_frame(context, features, &args.cells));
    TRY(UPLOAD(context, view->layout, view->layout, view->features));
    TRY(UPLOAD(context, view->means, view->means, view->terms));
    TRY(UPLOAD(context, view->coefficients, view->coefficients, outputs * view->terms));
    TRY(UPLOAD(context, view->flagged_means, view->flagged_means, outputs * view->features));
    TRY(UPLOAD(context, args.writer.rule.intercepts, model->biases, outputs));
    if (wanted == RISQ_OUTPUT_CLASS && outputs > 1)
        TRY(SCRATCH(context, args.writer.margins, features->rows * outputs));
    return RUN_WITH(context, linear, evaluate_linear, &args);
}

__attribute__((nonnull)) double linear_predict_row(const linear_model *model,
                                                   const double *features)
{
    linear_view view = view_of(model);
    double sum = sum_contributions(&view, &(feature_cells){.only_row = features}, 0, 0, NULL);
    return link_one(model->link, model->biases[0] + sum);
}

typedef struct saved_array {
    const char *name;
    archive_type type;
    void *values;
    int64_t count;
} saved_array;

enum { SAVED_ARRAYS = 6 };

static void list_arrays(const linear_model *model, saved_array *arrays)
{
    int64_t outputs = model->outputs, terms = model->terms.count;
    const saved_array all[SAVED_ARRAYS] = {
        {"means", ARCHIVE_FLOAT64, model->means, terms},
        {"deviations", ARCHIVE_FLOAT64, model->deviations, terms},
        {"coefficients", ARCHIVE_FLOAT64, model->coefficients, outputs * terms},
        {"biases", ARCHIVE_FLOAT64, model->biases, outputs},
        {"iterations", ARCHIVE_INT32, model->iterations, outputs},
        {"dual_gaps", ARCHIVE_FLOAT64, model->dual_gaps, outputs}};
    memcpy(arrays, all, sizeof all);
}

risq_status linear_put(risq_context *context, const linear_model *model, archive *fields)
{
    int32_t *categories, *flags;
    saved_array arrays[SAVED_ARRAYS];
    TRY(unlist_terms(context, &model->terms, &categories, &flags));
    TRY(archive_put(context, fields, "categories", ARCHIVE_INT32, categories,
                    model->terms.features));
    TRY(archive_put(context, fields, "flags", ARCHIVE_INT32, flags, model->terms.features));
    list_arrays(model, arrays);
    for (const saved_array *each = arrays; each < arrays + SAVED_ARRAYS; each++)
        TRY(archive_put(context, fields, each->name, each->type, each->values, each->count));
    return archive_put(context, fields, "rank", ARCHIVE_INT32, &model->rank, 1);
}

static risq_status damaged(risq_context *context, const char *fault)
{
    return FAIL(context, RISQ_DAMAGED, "the model is damaged: %s", fault);
}

/* The sizes are checked against the archive's own arrays before anything of that size is made. */
static risq_status get_shape(risq_context *context, const archive *fields, int32_t wanted_outputs,
                             int64_t features, linear_model *model)
{
    const int32_t *categories, *flags;
    const double *values;
    int64_t outputs = wanted_outputs ? wanted_outputs : ANY_COUNT;
    TRY(archive_get(context, fields, "categories", ARCHIVE_INT32, &categories, &features));
    TRY(archive_get(context, fields, "flags", ARCHIVE_INT32, &flags, &features));
    TRY(archive_get(context, fields, "biases", ARCHIVE_FLOAT64, &values, &outputs));
    int64_t terms = 0;
    for (int64_t i = 0; i < features; i++) {
        if (categories[i] < 0)
            return damaged(context, "it has a negative number of categories");
        terms += (int64_t)MAX(categories[i], 1) + (flags[i] != 0);
    }
    if (outputs < 1 || outputs > RISQ_MOST_FEATURES || terms > RISQ_MOST_COEFFICIENTS)
        return damaged(context, "it has too many terms, or too many or no outputs");
    int64_t coefficients = outputs * terms;
    TRY(archive_get(context, fields, "coefficients", ARCHIVE_FLOAT64, &values, &coefficients));
    model->outputs = (int32_t)outputs;
    return list_terms(context, model, (int32_t)features, categories, flags, &model->terms);
}

risq_status linear_get(risq_context *context, const archive *fields, link_function link,
                       int32_t outputs, risq_missing_rule missing, int64_t features,
                       const linear_model **model)
{
    linear_model *made;
    saved_array arrays[SAVED_ARRAYS];
    TRY(NEW_OBJECT(context, made));
    made->link = link;
    made->missing = missing;
    TRY(get_shape(context, fields, outputs, features, made));
    TRY(allocate_arrays(context, made));
    list_arrays(made, arrays);
    for (saved_array *each = arrays; each < arrays + SAVED_ARRAYS; each++) {
        const void *values;
        size_t size = each->type == ARCHIVE_INT32 ? sizeof(int32_t) : sizeof(double);
        TRY(archive_get(context, fields, each->name, each->type, &values, &each->count));
        memcpy(each->values, values, (size_t)each->count * size);
    }
    TRY(archive_get_one(context, fields, "rank", ARCHIVE_INT32, &made->rank));
    derive(made);
    *model = made;
    return is_sound(made) ? RISQ_OK : damaged(context, "a coefficient or a mean is not finite");
}
