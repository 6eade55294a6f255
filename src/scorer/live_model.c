/* From the words of features to scores. */
#include <stdlib.h>

#include "frame/known_values.h"
#include "model/calibration.h"
#include "scorer/live.h"

static void drop_categories(void *self)
{
    const live_model *model = self;
    for (int64_t i = 0; i < model->scorer->model->width; i++)
        for (int32_t k = 0; k < model->categories[i].count; k++)
            drop_word(model->texts, (int64_t)(model->categories[i].known[k].code ^ SIGN_BIT),
                      RISQ_INT64);
}

static risq_status code_categories(risq_context *context, live_model *model,
                                   const dictionary *texts, category_words *words)
{
    TRY(OWNED_ARRAY(context, model, words->known, texts->count));
    for (; words->count < texts->count; words->count++) {
        int64_t size, word;
        const char *bytes = dictionary_entry(texts, words->count, &size);
        TRY(word_of_text(context, model->texts, bytes, size, &word));
        words->known[words->count] = (known_value){(uint64_t)word ^ SIGN_BIT, words->count};
    }
    qsort(words->known, (size_t)words->count, sizeof *words->known, compare_known_values);
    return RISQ_OK;
}

risq_status live_model_create(risq_context *context, const risq_scorer *scorer, text_pool *texts,
                              const live_model **created)
{
    const feature_schema *schema = scorer->model->schema;
    live_model *model;
    TRY(NEW_OBJECT(context, model));
    TRY(adopt(context, model, scorer));
    TRY(adopt(context, model, texts));
    TRY(OWNED_ARRAY(context, model, model->categories, schema->width));
    model->base.finalize = drop_categories;
    model->scorer = scorer;
    model->texts = texts;
    for (int64_t i = 0; i < schema->width; i++)
        if (schema->categories[i].numbers)
            TRY(code_categories(context, model, schema->categories[i].numbers,
                                &model->categories[i]));
    *created = model;
    return RISQ_OK;
}

static double category_number(const category_words *words, const int64_t *word)
{
    float number;
    look_up_values_row(&(look_up_values_args){view_of_word(word, RISQ_INT64), words->known,
                                              words->count, .other = -1, .numbers = &number},
                       0);
    return number;
}

double live_model_score(const live_model *model, const int64_t *words, double *features)
{
    const risq_model *fitted = model->scorer->model;
    for (int64_t i = 0; i < fitted->width; i++)
        features[i] = model->categories[i].known ? category_number(&model->categories[i], &words[i])
                                                 : real_of((uint64_t)words[i]);
    return model_predict_row(fitted, features);
}

risq_status live_model_score_frame(risq_context *context, const live_model *model,
                                   const risq_frame **features, const risq_column **scores)
{
    const risq_model *fitted = model->scorer->model;
    const risq_frame *words = *features;
    risq_frame *numbers;
    TRY(frame_create(context, words->rows, context->device, &numbers));
    for (int64_t i = 0; i < fitted->width; i++) {
        const category_words *categories = &model->categories[i];
        risq_column *column = NULL;
        if (categories->known)
            TRY(look_up_known(context, words->columns[i], categories->known, categories->count, -1,
                              RISQ_FLOAT32, &column));
        TRY(frame_add(context, numbers, fitted->names[i], column ? column : words->columns[i]));
    }
    risq_column *result;
    TRY(column_allocate(context, RISQ_FLOAT64, words->rows, &result));
    *features = numbers;
    *scores = result;
    return model_evaluate_numbers(context, fitted, numbers, RISQ_OUTPUT_PREDICTION,
                                  result->values->memory);
}
