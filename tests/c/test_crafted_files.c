/* Files with a good checksum and one impossible number, of the sorts that fuzzing has found. */
#include <float.h>

#include "damaging.h"
#include "model/model.h"

typedef struct crafted {
    uint8_t *data;
    int64_t size;
} crafted;

/* A copy with `value` as the given item of the first field of that name after `part`. */
static risq_status craft_within(risq_context *context, const risq_bytes *whole, const char *part,
                                const char *field, int64_t item, const void *value, size_t size,
                                crafted *file)
{
    size_t name_size = strlen(field) + 1;
    file->size = risq_bytes_size(whole);
    TRY(HOST_SCRATCH(context, file->data, file->size));
    memcpy(file->data, risq_bytes_data(whole), (size_t)file->size);
    uint8_t *start = memmem(file->data, (size_t)file->size, part, strlen(part) + 1);
    CHECK(start);
    uint8_t *name = memmem(start, (size_t)(file->data + file->size - start), field, name_size);
    CHECK(name);
    memcpy(name + (name_size + 7) / 8 * 8 + (size_t)item * size, value, size);
    seal(file->data, file->size);
    return RISQ_OK;
}

static risq_status craft(risq_context *context, const risq_bytes *whole, const char *field,
                         int64_t item, const void *value, size_t size, crafted *file)
{
    return craft_within(context, whole, field, field, item, value, size, file);
}

static risq_status a_forest_of_classes_has_no_intercept(risq_context *context, risq_context *caller)
{
    const double intercepts[] = {1, -1e300, DBL_MAX};
    risq_model *model;
    risq_bytes *whole;
    crafted file;
    CHECK_OK(risq_model_load(caller, SAVED_FOLDER "/forest-0.1.risq", &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_to_bytes(caller, model, &whole));
    TRY(keep(context, whole));
    for (int i = 0; i < COUNT_OF(intercepts); i++) {
        TRY(craft(context, whole, "intercept", 0, &intercepts[i], sizeof(double), &file));
        CHECK_FAILS(risq_model_from_bytes(caller, file.data, file.size, &model), RISQ_DAMAGED,
                    "do not suit");
    }
    return RISQ_OK;
}

static risq_status a_linear_model_has_a_term_for_each_category(risq_context *context,
                                                               risq_context *caller)
{
    risq_model *model;
    risq_bytes *whole;
    crafted file;
    CHECK_OK(risq_model_load(caller, SAVED_FOLDER "/linear-0.1.risq", &model));
    TRY(keep(context, model));
    CHECK_OK(risq_model_to_bytes(caller, model, &whole));
    TRY(keep(context, whole));
    /* The first feature is a number. One category makes as many terms, so every size still fits. */
    CHECK(model->schema->category_counts[0] == 0);
    TRY(craft_within(context, whole, "fitted", "categories", 0, &(int32_t){1}, sizeof(int32_t),
                     &file));
    CHECK_FAILS(risq_model_from_bytes(caller, file.data, file.size, &model), RISQ_DAMAGED,
                "does not suit its categories");
    return RISQ_OK;
}

static risq_status a_classifier_has_a_class_for_each_outcome(risq_context *context,
                                                             risq_context *caller)
{
    const char *const names[] = {"a", "b", "c", "d"};
    const double labels[] = {0, 1, 2, 0, 1, 2, 0, 1, 0, 1, 0, 1};
    for (int64_t outcomes = 2; outcomes <= 3 && is_first_backend(context); outcomes++) {
        risq_logistic_options options;
        risq_column *column, *classes;
        risq_frame *features;
        risq_model *model, *other;
        risq_bytes *file;
        risq_logistic_defaults(&options, sizeof options);
        options.num_class = outcomes;
        CHECK_OK(risq_column_create(caller, RISQ_FLOAT64, labels + (outcomes == 2 ? 6 : 0), NULL, 6,
                                    &column));
        TRY(keep(context, column));
        TRY(frame_create(context, column->rows, RISQ_HOST, &features));
        TRY(frame_add(context, features, "x", column));
        risq_examples examples = {sizeof examples, .features = features, .labels = column};
        CHECK_OK(risq_model_fit(caller, "logistic", &options, &examples, &model));
        TRY(keep(context, model));
        for (int64_t count = 0; count <= COUNT_OF(names); count++) {
            if (count == outcomes)
                continue;
            TRY(column_of_texts(context, names, count, &classes));
            model->classes = examples.classes = classes;
            CHECK_OK(risq_model_to_bytes(caller, model, &file));
            TRY(keep(context, file));
            CHECK_FAILS(
                risq_model_from_bytes(caller, risq_bytes_data(file), risq_bytes_size(file), &other),
                RISQ_DAMAGED, outcomes == 2 ? "tells 2 classes apart" : "tells 3 classes apart");
            CHECK_FAILS(risq_model_fit(caller, "logistic", &options, &examples, &other),
                        RISQ_INVALID, "classes apart");
        }
    }
    return RISQ_OK;
}

static risq_status a_key_has_no_more_rows_than_there_were_events(risq_context *context,
                                                                 risq_context *caller)
{
    enum { FOLDED_ITEM = 2 }; /* after the number of keys, and the first key */
    static const risq_named_text features[] = {{"uses", "count(by=card, over=all)"}};
    const risq_frame *payments;
    void *options;
    risq_scorer *scorer;
    risq_live *live;
    risq_bytes *whole;
    crafted file;
    if (!is_first_backend(context))
        return RISQ_OK;
    TRY(host_payments(context, caller, 2000, &payments));
    TRY(small_model(context, caller, "1", &options));
    risq_scorer_options job = payments_job(options);
    SET_LIST(job.features, job.feature_count, features);
    job.hold_out = false;
    TRY(fit_scorer(context, caller, &job, payments, &scorer, NULL));
    CHECK_OK(risq_live_create(caller, scorer, payments, NULL, &live));
    TRY(keep(context, live));
    CHECK_OK(risq_live_to_bytes(caller, live, &whole));
    TRY(keep(context, whole));
    TRY(craft(context, whole, "settled", FOLDED_ITEM, &(int64_t){2001}, sizeof(int64_t), &file));
    CHECK_FAILS(risq_live_from_bytes(caller, file.data, file.size, &live), RISQ_DAMAGED,
                "impossible");
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_forest_of_classes_has_no_intercept),
        TEST(a_linear_model_has_a_term_for_each_category),
        TEST(a_classifier_has_a_class_for_each_outcome),
        TEST(a_key_has_no_more_rows_than_there_were_events),
    };
    return run_tests(tests, COUNT_OF(tests));
}
