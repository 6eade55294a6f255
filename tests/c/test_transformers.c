/* Every kind of transformer on every backend: the same bits, saved bytes that are safe when
 * damaged, and calls that survive a failed allocation. Python compares the values with
 * scikit-learn's. */
#include "damaging.h"
#include "prep/transformer.h"

enum { NUMBERS = 35, FOLDS = 3 };

typedef struct trial {
    const char *kind;
    const char *settings[5]; /* names and values, alternating */
    bool takes_text;
} trial;

static const trial trials[] = {
    {"standard_scaler", {NULL}, false},
    {"min_max_scaler", {"clip", "true"}, false},
    {"imputer", {"strategy", "median", "add_indicator", "true"}, false},
    {"imputer", {"strategy", "most_frequent", "add_indicator", "true"}, true},
    {"ordinal", {"max_categories", "4"}, true},
    {"one_hot", {"drop", "first", "min_frequency", "2"}, true},
    {"target", {NULL}, true},
};

/* A row-major matrix of a few values, on scales from 10^-12 up, with blanks. */
static risq_status make_numbers(risq_context *context, int64_t rows, int64_t width,
                                const risq_frame **numbers)
{
    uint64_t state = 1;
    double *cells;
    TRY(frame_of_matrix(context, RISQ_FLOAT64, rows, width, numbers, (void **)&cells));
    for (int64_t i = 0; i < rows * width; i++) {
        double drawn = (double)(next_random(&state) % 7) - 2;
        cells[i] = drawn == 4 ? the_nan() : drawn * pow(10, (double)(i % width - 12));
    }
    return RISQ_OK;
}

static risq_status make_mixed(risq_context *context, const risq_frame *numbers,
                              const risq_frame **mixed)
{
    static const char *const words[] = {"pear", NULL, "fig", "apple", "fig"};
    const char **texts;
    risq_frame *made;
    risq_column *column;
    TRY(HOST_SCRATCH(context, texts, numbers->rows));
    for (int64_t row = 0; row < numbers->rows; row++)
        texts[row] = words[row % COUNT_OF(words)];
    TRY(column_of_texts(context, texts, numbers->rows, &column));
    TRY(frame_create(context, numbers->rows, RISQ_HOST, &made));
    TRY(frame_add(context, made, "fruit", column));
    *mixed = made;
    return frame_add(context, made, "size", numbers->columns[0]);
}

typedef struct inputs {
    const risq_frame *tables[2]; /* of numbers, and with text */
    risq_column *labels, *folds;
} inputs;

/* On the host. */
static risq_status make_inputs(risq_context *context, int64_t rows, int64_t width, inputs *made)
{
    risq_device device = context->device;
    TRY(use_device(context, RISQ_HOST));
    TRY(make_numbers(context, rows, width, &made->tables[0]));
    TRY(make_mixed(context, made->tables[0], &made->tables[1]));
    TRY(column_allocate(context, RISQ_FLOAT64, rows, &made->labels));
    TRY(column_allocate(context, RISQ_INT32, rows, &made->folds));
    for (int64_t row = 0; row < rows; row++) {
        ((double *)made->labels->values->memory)[row] = (double)(row * row % 11) / 3;
        ((int32_t *)made->folds->values->memory)[row] = (int32_t)(row % FOLDS);
    }
    return use_device(context, device);
}

typedef struct attempt {
    void *options;
    risq_examples examples;
    risq_treatment treatment;
} attempt;

static risq_status set_up(risq_context *context, risq_context *caller, const trial *what,
                          const inputs *given, attempt *made)
{
    const risq_option_table *table = risq_transformer_options(what->kind);
    int64_t *options;
    TRY(HOST_SCRATCH(context, options, (int64_t)table->struct_size));
    risq_options_defaults(table, options, table->struct_size);
    for (const char *const *pair = what->settings; *pair; pair += 2)
        CHECK_OK(risq_options_set(caller, table, options, pair[0], pair[1]));
    const transformer_kind *kind = transformer_kind_named(what->kind);
    *made = (attempt){options,
                      {sizeof(risq_examples), given->tables[what->takes_text], given->labels,
                       .weights = kind->takes_weights ? given->labels : NULL},
                      {sizeof(risq_treatment), .folds = kind->cross_fit ? given->folds : NULL}};
    return RISQ_OK;
}

/* Makes a call that gives a handle to the scope, if `sweeps` under each failed allocation first. */
#define MAKE(handle, call)              \
    do {                                \
        (handle) = NULL;                \
        if (sweeps) {                   \
            SWEEP(handle, call);        \
        } else {                        \
            CHECK_OK(call);             \
            TRY(keep(context, handle)); \
        }                               \
    } while (0)

static risq_status use_outputs(risq_context *context, risq_context *caller,
                               const risq_transformer *fitted, const risq_frame *table, bool sweeps)
{
    risq_frame *result;
    risq_column *parts[CSR_PARTS];
    MAKE(result, risq_transformer_transform(caller, fitted, table, &result));
    record_frame(result);
    const risq_frame *transformed = result;
    if (fitted->kind->invert) {
        MAKE(result, risq_transformer_invert(caller, fitted, transformed, &result));
        record_frame(result);
    }
    for (const transformer_attribute *each = fitted->kind->attributes; each->name; each++)
        MAKE(result, risq_transformer_attribute(caller, fitted, each->name, 0, &result));
    MAKE(parts[0], risq_transformer_name_outputs(caller, fitted, table->names, &parts[0]));
    if (!fitted->kind->transform_sparse)
        return RISQ_OK;
    MAKE(parts[0],
         risq_transformer_transform_sparse(caller, fitted, table, parts, parts + 1, parts + 2));
    record_for_parity(parts[1]->view.values, parts[1]->rows * (int64_t)sizeof(int32_t));
    TRY(keep(context, parts[1]));
    return keep(context, parts[2]);
}

static risq_status run_trial(risq_context *context, risq_context *caller, const trial *what,
                             const inputs *given, bool sweeps, risq_bytes **bytes)
{
    attempt a;
    risq_transformer *fitted;
    risq_frame *result;
    TRY(set_up(context, caller, what, given, &a));
    MAKE(fitted, risq_transformer_fit_transform(caller, what->kind, a.options, &a.examples,
                                                &a.treatment, &fitted, &result));
    TRY(keep(context, result));
    record_frame(result);
    MAKE(*bytes, risq_transformer_to_bytes(caller, fitted, bytes));
    record_for_parity(risq_bytes_data(*bytes), risq_bytes_size(*bytes));
    MAKE(fitted, risq_transformer_from_bytes(caller, risq_bytes_data(*bytes),
                                             risq_bytes_size(*bytes), &fitted));
    return use_outputs(context, caller, fitted, a.examples.features, sweeps);
}

static risq_status run_trials(risq_context *context, risq_context *caller, int64_t rows,
                              int64_t width, bool sweeps)
{
    inputs given;
    risq_bytes *bytes;
    TRY(make_inputs(context, rows, width, &given));
    for (int i = 0; i < COUNT_OF(trials); i++)
        TRY(locate(context, run_trial(context, caller, &trials[i], &given, sweeps, &bytes), "%s",
                   trials[i].kind));
    return RISQ_OK;
}

static risq_status every_kind_gives_the_same_bits(risq_context *context, risq_context *caller)
{
    return run_trials(context, caller, 4500, NUMBERS, false);
}

static risq_status every_allocation_can_fail(risq_context *context, risq_context *caller)
{
    return run_trials(context, caller, 12, 2, true);
}

/* Whatever still loads must be safe to use, which the sanitizers judge. */
static risq_status use_damaged(risq_context *context, risq_context *caller, const uint8_t *bytes,
                               int64_t size, const risq_frame *table, int *refusals)
{
    risq_transformer *loaded;
    risq_frame *result = NULL, *back = NULL;
    risq_status status = risq_transformer_from_bytes(caller, bytes, size, &loaded);
    CHECK(status == RISQ_OK || status == RISQ_DAMAGED);
    *refusals += status == RISQ_DAMAGED;
    if (status != RISQ_OK)
        return RISQ_OK;
    if (risq_transformer_transform(caller, loaded, table, &result) == RISQ_OK)
        risq_transformer_invert(caller, loaded, result, &back);
    risq_frame_free(result);
    risq_frame_free(back);
    risq_transformer_free(loaded);
    return RISQ_OK;
}

static risq_status damaged_bytes_are_refused_or_harmless(risq_context *context,
                                                         risq_context *caller)
{
    inputs given;
    TRY(make_inputs(context, 12, 2, &given));
    for (int i = 0; i < COUNT_OF(trials); i++) {
        risq_bytes *saved;
        uint8_t *bytes;
        int refusals = 0;
        TRY(run_trial(context, caller, &trials[i], &given, false, &saved));
        int64_t size = risq_bytes_size(saved);
        TRY(HOST_SCRATCH(context, bytes, size));
        for (int64_t at = HEADER_SIZE; is_first_backend(context) && at < size; at++) {
            memcpy(bytes, risq_bytes_data(saved), (size_t)size);
            bytes[at] ^= at % 2 ? 0x80 : 0x03;
            seal(bytes, size);
            TRY(use_damaged(context, caller, bytes, size, given.tables[trials[i].takes_text],
                            &refusals));
        }
        CHECK(refusals > 0 || !is_first_backend(context));
    }
    return RISQ_OK;
}

static risq_status what_a_kind_does_not_take_is_refused(risq_context *context, risq_context *caller)
{
    inputs given;
    risq_transformer *fitted;
    risq_frame *result;
    TRY(make_inputs(context, 12, 2, &given));
    risq_examples examples = {sizeof examples, given.tables[0], .labels = given.labels};
    CHECK_FAILS(risq_transformer_fit(caller, "onehot", NULL, &examples, NULL, &fitted),
                RISQ_INVALID, "Did you mean \"one_hot\"");
    CHECK_FAILS(
        risq_transformer_fit_transform(caller, "target", NULL, &examples, NULL, &fitted, &result),
        RISQ_INVALID, "needs the treatment's folds");
    examples.weights = given.labels;
    CHECK_FAILS(risq_transformer_fit(caller, "imputer", NULL, &examples, NULL, &fitted),
                RISQ_INVALID, "takes no weights");
    risq_ordinal_options refusing;
    risq_ordinal_defaults(&refusing, sizeof refusing);
    refusing.unknown_value = -1;
    examples.weights = NULL;
    CHECK_FAILS(risq_transformer_fit(caller, "ordinal", &refusing, &examples, NULL, &fitted),
                RISQ_INVALID, "unknown_value is only for");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(every_kind_gives_the_same_bits), TEST(every_allocation_can_fail),
                          TEST(damaged_bytes_are_refused_or_harmless),
                          TEST(what_a_kind_does_not_take_is_refused)};
    return run_tests(tests, COUNT_OF(tests));
}
