/* The target encoder. Categories are counted through all the features, with one more after each
 * feature's for what is unknown. The labels' sums are integers, so those of the rows outside a fold
 * are exactly the whole less the fold's. */
#include <float.h>

#include "metrics/targets.h"
#include "prep/categories.h"
#include "prep/statistics.h"
#include "risq/preprocessing.h"

static const risq_option target_options[] = {
    REAL_OPTION(risq_target_options, smooth, -1, -1, DBL_MAX),
};

static const risq_option_table option_table = {sizeof(risq_target_options),
                                               COUNT_OF(target_options), target_options};

void risq_target_defaults(risq_target_options *options, size_t size)
{
    risq_options_defaults(&option_table, options, size);
}

typedef struct fitted_target {
    category_table table;
    value_list *classes; /* one list, which is empty for numbers */
    double *encodings;   /* [category][output] */
} fitted_target;

static int32_t output_count(const fitted_target *fitted)
{
    return fitted->classes->count > 2 ? fitted->classes->count : 1;
}

/* The number of a feature's first category, or with the width their count. */
static int64_t first_category(const category_table *table, int64_t feature)
{
    int64_t first = 0;
    for (int64_t i = 0; i < feature; i++)
        first += (int64_t)table->features[i].size + 1;
    return first;
}

static risq_status number_cells(risq_context *context, const category_table *table,
                                const risq_frame *features, looked_up *found)
{
    category_coding *codings;
    if (first_category(table, table->width) > INT32_MAX)
        return FAIL(context, RISQ_INVALID, "there are over 2^31 categories. Leave the ids out.");
    TRY(begin_codings(context, table, &codings));
    for (int64_t i = 0, next = 0; i < table->width; i++) {
        for (int32_t j = 0; j < table->features[i].size; j++)
            codings[i].results[j] = (double)next++;
        codings[i].unknown = (double)next++;
    }
    return look_up_categories(context, features, codings, RISQ_INT32, is_row_major(features),
                              found);
}

typedef struct fold_list {
    const int32_t *numbers; /* on the device; NULL for no folds, which count as one */
    int32_t count;
} fold_list;

typedef struct label_sums {
    tally_category_labels_args layout;
    uint64_t *buckets; /* on the host */
} label_sums;

static risq_status sum_labels(risq_context *context, const fitted_target *fitted,
                              const risq_column *labels, const cell_work *numbers, fold_list folds,
                              label_sums *sums)
{
    bool has_classes = fitted->classes->count > 0;
    tally_category_labels_args *args = &sums->layout;
    *args = (tally_category_labels_args){.numbers = numbers->results[0]->view.values,
                                         .rows = numbers->rows,
                                         .width = numbers->width,
                                         .is_row_major = numbers->is_row_major,
                                         .labels = labels->view,
                                         .folds = folds.numbers,
                                         .fold_count = folds.count,
                                         .slots = has_classes ? MAX(fitted->classes->count, 2)
                                                              : NUMBER_SLOTS,
                                         .slot = -1,
                                         .distances = {0, 1},
                                         .count = numbers->rows * numbers->width};
    int64_t count = first_category(&fitted->table, numbers->width) * folds.count;
    if ((double)count * args->slots > 0x1p40)
        return FAIL(context, RISQ_INVALID,
                    "there are too many categories, folds and classes together. If the labels are "
                    "amounts, set target_type=\"continuous\".");
    count *= args->slots;
    TRY(ZEROED_SCRATCH(context, args->buckets, count));
    if (has_classes) {
        TRY(RUN_WITH(context, prep, tally_category_labels, args));
    } else {
        column_statistics range;
        TRY(measure_column(context, labels, "y", UP_TO_MEAN, &range));
        args->distances = rule_about(&range, range.mean);
        for (args->slot = 0; args->slot < NUMBER_SLOTS; args->slot++)
            TRY(RUN_WITH(context, prep, tally_category_labels, args));
    }
    TRY(HOST_SCRATCH(context, sums->buckets, count));
    return DOWNLOAD(context, sums->buckets, args->buckets, count);
}

/* Of distances from the centre, in its scale. */
typedef struct label_moments {
    double rows, mean, variance;
} label_moments;

/* `moments` gets an item for each output. */
static void read_moments(const fitted_target *fitted, const uint64_t *slots, label_moments *moments)
{
    int32_t classes = fitted->classes->count, outputs = output_count(fitted);
    uint64_t rows = classes ? 0 : slots[SLOT_ROWS];
    for (int32_t i = 0; i < classes; i++)
        rows += slots[i];
    for (int32_t i = 0; i < outputs; i++) {
        double sum =
            classes ? (double)slots[outputs > 1 ? i : 1] : sum_of_terms(&slots[SLOT_DISTANCES]);
        double squares = classes ? sum : sum_of_terms(&slots[SLOT_SQUARES]);
        double mean = sum / (double)rows;
        moments[i] =
            (label_moments){(double)rows, mean, MAX(squares / (double)rows - mean * mean, 0)};
    }
}

static double shrink(label_moments own, label_moments all, double smooth)
{
    if (own.rows == 0 || all.variance == 0)
        return all.mean;
    double trust = own.rows / (own.rows + (smooth < 0 ? own.variance / all.variance : smooth));
    return trust * own.mean + (1 - trust) * all.mean;
}

/* Replaces each fold's sums by those of the other folds. */
static void leave_folds_out(const label_sums *sums, int64_t categories)
{
    int64_t slots = sums->layout.slots, folds = sums->layout.fold_count;
    for (int64_t place = 0; place < categories * slots; place++) {
        uint64_t *first = sums->buckets + place / slots * folds * slots + place % slots, whole = 0;
        for (int64_t fold = 0; fold < folds; fold++)
            whole += first[fold * slots];
        for (int64_t fold = 0; fold < folds; fold++)
            first[fold * slots] = whole - first[fold * slots];
    }
}

/* Fills one fold's part of `encodings`, which is [category][fold][output]. */
static risq_status encode_fold(risq_context *context, const fitted_target *fitted, double smooth,
                               const label_sums *sums, int32_t fold, double *encodings)
{
    const category_table *table = &fitted->table;
    int64_t slots = sums->layout.slots, folds = sums->layout.fold_count;
    int32_t outputs = output_count(fitted);
    sum_cells_rule distances = sums->layout.distances;
    label_moments *all, *own;
    uint64_t *totals;
    TRY(HOST_SCRATCH(context, all, outputs));
    TRY(HOST_SCRATCH(context, own, outputs));
    TRY(HOST_SCRATCH(context, totals, slots));
    for (int64_t category = 0; category <= table->features[0].size; category++)
        for (int64_t slot = 0; slot < slots; slot++)
            totals[slot] += sums->buckets[(category * folds + fold) * slots + slot];
    read_moments(fitted, totals, all);
    if (all->rows == 0)
        return FAIL(context, RISQ_INVALID, "one fold has all the rows, so none is left to fit on");
    for (int64_t i = 0, place = fold; i < table->width; i++)
        for (int32_t j = 0; j <= table->features[i].size; j++, place += folds) {
            read_moments(fitted, sums->buckets + place * slots, own);
            for (int32_t k = 0; k < outputs; k++) {
                double mean =
                    j < table->features[i].size ? shrink(own[k], all[k], smooth) : all[k].mean;
                encodings[place * outputs + k] = distances.centre + mean / distances.scale;
            }
        }
    return RISQ_OK;
}

/* `encodings` lives as long as `owner`, and `numbers` are those of the lesson's cells. */
static risq_status learn_encodings(risq_context *context, const risq_transformer *encoder,
                                   const fitted_target *fitted, const training_set *set,
                                   fold_list folds, void *owner, looked_up *numbers,
                                   double **encodings)
{
    double smooth = ((const risq_target_options *)encoder->options)->smooth;
    int64_t categories = first_category(&fitted->table, fitted->table.width);
    label_sums sums;
    TRY(number_cells(context, &fitted->table, set->features, numbers));
    TRY(sum_labels(context, fitted, set->labels, &numbers->work, folds, &sums));
    if (folds.numbers)
        leave_folds_out(&sums, categories);
    TRY(OWNED_ARRAY(context, owner, *encodings, categories * folds.count * output_count(fitted)));
    for (int32_t fold = 0; fold < folds.count; fold++)
        TRY(encode_fold(context, fitted, smooth, &sums, fold, *encodings));
    return RISQ_OK;
}

static risq_status learn_classes(risq_context *context, const transformer_lesson *lesson,
                                 fitted_target *fitted)
{
    TRY(OWNED_ARRAY(context, fitted, fitted->classes, 1));
    if (!lesson->classes)
        return RISQ_OK;
    const risq_column *labels = lesson->set.labels;
    const targets_view view = view_of_targets(labels, NULL);
    bool has_missing;
    TRY(locate(context,
               values_of_column(context, fitted, lesson->classes, fitted->classes, &has_missing),
               "classes"));
    return check_classes(context, &view, labels, fitted->classes->count, NULL);
}

static risq_status fit(risq_context *context, const risq_transformer *encoder,
                       const transformer_lesson *lesson, const void **fitted)
{
    double smooth = ((const risq_target_options *)encoder->options)->smooth;
    if (smooth < 0 && smooth != -1)
        return FAIL(context, RISQ_INVALID, "smooth must be 0 or more, or -1, not %g", smooth);
    fitted_target *made;
    TRY(NEW_OBJECT(context, made));
    TRY(learn_classes(context, lesson, made));
    TRY(categories_learn(context, lesson, (category_rules){0}, &made->table));
    *fitted = made;
    return learn_encodings(context, encoder, made, &lesson->set, (fold_list){NULL, 1}, made,
                           &(looked_up){0}, &made->encodings);
}

static risq_status write_encodings(risq_context *context, const fitted_target *fitted,
                                   const cell_work *numbers, const double *encodings,
                                   fold_list folds, const risq_frame **result)
{
    int32_t outputs = output_count(fitted);
    int64_t categories = first_category(&fitted->table, numbers->width);
    cell_work work;
    encode_target_cells_rule *rules;
    TRY(UPLOAD(context, encodings, encodings, categories * folds.count * outputs));
    TRY(begin_cells(context, numbers->rows, numbers->is_row_major, numbers->width * outputs,
                    &work));
    TRY(HOST_SCRATCH(context, rules, numbers->width * outputs));
    for (int64_t i = 0; i < numbers->width * outputs; i++) {
        add_cells(&work, numbers->results[i / outputs], RISQ_FLOAT64);
        rules[i] = (encode_target_cells_rule){encodings + i % outputs, folds.numbers, folds.count,
                                              outputs};
    }
    RUN_CELLS(context, &work, encode_target_cells, rules);
    return frame_of_cells(context, &work, result);
}

static risq_status transform(risq_context *context, const risq_transformer *encoder,
                             const risq_frame *features, const risq_frame **result)
{
    const fitted_target *fitted = encoder->fitted;
    looked_up numbers;
    TRY(number_cells(context, &fitted->table, features, &numbers));
    return write_encodings(context, fitted, &numbers.work, fitted->encodings, (fold_list){NULL, 1},
                           result);
}

static risq_status read_folds(risq_context *context, const transformer_lesson *lesson,
                              fold_list *folds)
{
    const risq_column *numbers = lesson->treatment.folds;
    int64_t rows = lesson->set.features->rows;
    column_statistics range;
    if (!numbers)
        return FAIL(context, RISQ_INVALID,
                    "cross-fitting needs the treatment's folds, such as risq_folds_numbers gives");
    TRY(require_numbers(context, numbers, "folds", rows));
    TRY(column_places(context, numbers, "folds", rows, &numbers));
    TRY(measure_column(context, numbers, "folds", UP_TO_RANGE, &range));
    *folds = (fold_list){numbers->view.values, (int32_t)range.most + 1};
    return RISQ_OK;
}

static risq_status cross_fit(risq_context *context, const risq_transformer *encoder,
                             const transformer_lesson *lesson, const risq_frame **result)
{
    fold_list folds;
    looked_up numbers;
    double *encodings;
    TRY(read_folds(context, lesson, &folds));
    TRY(learn_encodings(context, encoder, encoder->fitted, &lesson->set, folds,
                        scope_owner(context), &numbers, &encodings));
    return write_encodings(context, encoder->fitted, &numbers.work, encodings, folds, result);
}

static risq_status list_outputs(risq_context *context, const risq_transformer *encoder,
                                output_list *outputs)
{
    const fitted_target *fitted = encoder->fitted;
    int32_t count = output_count(fitted);
    for (int32_t i = 0; i < fitted->table.width; i++)
        for (int32_t j = 0; j < count; j++) {
            const char *class = NULL;
            if (count > 1)
                TRY(spell_listed(context, fitted->classes, j, &class));
            TRY(add_named_output(context, outputs, i, class));
        }
    return RISQ_OK;
}

static risq_status read_encodings(risq_context *context, const risq_transformer *encoder,
                                  int64_t feature, risq_frame **table)
{
    const fitted_target *fitted = encoder->fitted;
    int64_t size = fitted->table.features[feature].size, outputs = output_count(fitted);
    const risq_frame *made;
    void *memory;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, size, outputs, &made, &memory));
    memcpy(memory, fitted->encodings + first_category(&fitted->table, feature) * outputs,
           (size_t)(size * outputs) * sizeof(double));
    for (int64_t i = 0; i < outputs; i++)
        TRY(attribute_add(context, table, made->names[i], made->columns[i]));
    return RISQ_OK;
}

static risq_status read_target(risq_context *context, const risq_transformer *encoder,
                               int64_t feature, risq_frame **table)
{
    (void)feature;
    const fitted_target *fitted = encoder->fitted;
    int64_t outputs = output_count(fitted);
    const double *unknown = fitted->encodings + fitted->table.features[0].size * outputs;
    return attribute_add_values(context, table, "mean", RISQ_FLOAT64, unknown, outputs);
}

static risq_status read_classes(risq_context *context, const risq_transformer *encoder,
                                int64_t feature, risq_frame **table)
{
    (void)feature;
    const risq_column *column;
    TRY(column_of_values(context, ((const fitted_target *)encoder->fitted)->classes, NULL, false,
                         &column));
    return attribute_add(context, table, "class", column);
}

static int64_t encoding_count(const fitted_target *fitted)
{
    return first_category(&fitted->table, fitted->table.width) * output_count(fitted);
}

static risq_status put(risq_context *context, const risq_transformer *encoder, archive *fields)
{
    const fitted_target *fitted = encoder->fitted;
    TRY(categories_put(context, encoder, fields));
    TRY(values_put(context, fitted->classes, 1, "class", fields));
    return archive_put(context, fields, "encodings", ARCHIVE_FLOAT64, fitted->encodings,
                       encoding_count(fitted));
}

static risq_status get(risq_context *context, const risq_transformer *encoder,
                       const archive *fields, const void **fitted)
{
    fitted_target *made;
    TRY(NEW_OBJECT(context, made));
    TRY(categories_get(context, fields, encoder->schema->width, (category_rules){0}, &made->table));
    TRY(values_get(context, made, fields, "class", 1, &made->classes));
    int64_t count = encoding_count(made);
    *fitted = made;
    return archive_get(context, fields, "encodings", ARCHIVE_FLOAT64, &made->encodings, &count);
}

static const transformer_attribute attributes[] = {{"categories", true, categories_read},
                                                   {"encodings", true, read_encodings},
                                                   {"target", false, read_target},
                                                   {"classes", false, read_classes},
                                                   {0}};

const transformer_kind target_kind = {
    .name = "target",
    .version = 1,
    .options = &option_table,
    .features = FEATURES_AS_GIVEN,
    .labels = LABELS_FINITE,
    .takes_categories = true,
    .cell_seconds = 3e-8,
    .fit = fit,
    .list_outputs = list_outputs,
    .transform = transform,
    .cross_fit = cross_fit,
    .attributes = attributes,
    .put = put,
    .get = get,
};
