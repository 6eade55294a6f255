/* Small fits that between them use every way of growing trees, to be repeated by other routes. */
#ifndef TESTS_TREE_FITS_H
#define TESTS_TREE_FITS_H

#include "core/container.h"
#include "model/model.h"
#include "random_tables.h"

enum { FIT_ROWS = 1003 };

typedef struct tree_fit {
    const char *kind;
    const char *settings; /* "name=value", between spaces */
    int classes;          /* 0 for real labels */
    bool has_weights;
} tree_fit;

static const tree_fit tree_fits[] = {
    {"boost", "max_depth=4", 2, false},
    {"boost", "subsample=0.6 colsample_bynode=0.5 max_bin=600 max_depth=3", 2, true},
    {"boost", "subsample=0.5 sampling_method=gradient_based scale_pos_weight=3 max_depth=3", 2,
     false},
    {"boost", "objective=multi:softprob max_depth=2", 3, true},
    {"boost", "objective=reg:absoluteerror max_depth=2", 0, true},
    {"boost", "objective=reg:pseudohubererror grow_policy=lossguide max_leaves=9 max_depth=0", 0,
     false},
    {"boost", "objective=reg:squarederror max_depth=0 min_child_weight=30 max_bin=16", 0, false},
    {"forest", "max_bin=16 min_samples_split=40", 2, false},
    {"forest", "n_classes=3 class_weight=balanced_subsample max_depth=3", 3, true},
    {"forest", "class_weight=balanced max_leaf_nodes=7 min_samples_leaf=0.02", 2, true},
    {"forest", "criterion=squared_error bootstrap=false max_depth=4", 0, true},
};

static inline risq_status options_for(risq_context *context, const tree_fit *fit,
                                      const void **options)
{
    const model_kind *kind;
    char name[40], value[40];
    TRY(find_model_kind(context, fit->kind, &kind));
    TRY(options_copy(context, scope_owner(context), kind->options, NULL, options));
    TRY(options_set(context, kind->options, (void *)*options, "n_estimators", "3"));
    for (const char *at = fit->settings; *at; at += strcspn(at, " "), at += *at == ' ') {
        CHECK(sscanf(at, "%39[^=]=%39s", name, value) == 2);
        const char *kept;
        TRY(owned_text(context, scope_owner(context), value, &kept));
        TRY(options_set(context, kind->options, (void *)*options, name, kept));
    }
    return RISQ_OK;
}

/* On the host. Some weights are 0, and the first three are 1. */
static inline risq_status examples_for(risq_context *context, const tree_fit *fit,
                                       risq_examples *examples)
{
    const column_recipe recipes[] = {{RISQ_FLOAT64, 900, false},
                                     {RISQ_FLOAT32, 50, true},
                                     {RISQ_TEXT, 0, true},
                                     {RISQ_INT32, 7, false}};
    risq_column *labels, *weights;
    uint64_t state = 5;
    *examples = (risq_examples){.size = sizeof *examples};
    TRY(use_device(context, RISQ_HOST));
    TRY(random_table(context, recipes, COUNT_OF(recipes), FIT_ROWS, &examples->features));
    TRY(column_allocate(context, RISQ_FLOAT64, FIT_ROWS, &labels));
    TRY(column_allocate(context, RISQ_FLOAT64, FIT_ROWS, &weights));
    const risq_column **columns = examples->features->columns;
    for (int64_t row = 0; row < FIT_ROWS; row++) {
        double label = view_real(&columns[0]->view, row) / 150 + next_uniform(&state) +
                       (double)(view_integer(&columns[2]->view, row) % 2) + 1;
        ((double *)labels->values->memory)[row] = fit->classes ? (int)label % fit->classes : label;
        ((double *)weights->values->memory)[row] = row < 3 ? 1 : (double)(next_random(&state) % 6);
    }
    examples->labels = labels;
    examples->weights = fit->has_weights ? weights : NULL;
    return RISQ_OK;
}

static inline risq_status slice_examples(risq_context *context, const risq_examples *all,
                                         int64_t begin, int64_t end, risq_examples *part)
{
    *part = *all;
    if (all->weights)
        TRY(column_slice(context, all->weights, begin, end - begin, &part->weights));
    TRY(column_slice(context, all->labels, begin, end - begin, &part->labels));
    return frame_slice(context, all->features, begin, end - begin, &part->features);
}

static inline risq_status bytes_of_model(risq_context *context, risq_context *caller,
                                         const risq_model *model, const risq_bytes **bytes)
{
    CHECK_OK(risq_model_to_bytes(caller, model, (risq_bytes **)bytes));
    return keep(context, *bytes);
}

static inline risq_status fit_alone(risq_context *context, risq_context *caller,
                                    const tree_fit *fit, const risq_bytes **bytes)
{
    risq_examples examples;
    const void *options;
    risq_model *model;
    TRY(examples_for(context, fit, &examples));
    TRY(options_for(context, fit, &options));
    CHECK_OK(risq_model_fit(caller, fit->kind, options, &examples, &model));
    TRY(keep(context, model));
    TRY(bytes_of_model(context, caller, model, bytes));
    record_for_parity((*bytes)->data, (*bytes)->size);
    return RISQ_OK;
}

static inline risq_status check_bytes(risq_context *context, risq_context *caller,
                                      const risq_model *model, const risq_bytes *wanted)
{
    const risq_bytes *bytes;
    TRY(bytes_of_model(context, caller, model, &bytes));
    CHECK(bytes->size == wanted->size && !memcmp(bytes->data, wanted->data, (size_t)bytes->size));
    return RISQ_OK;
}

#endif
