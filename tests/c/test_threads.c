/* Threads, each with a context, share one saved model or transformer of every kind. */
#include <glob.h>

#include "column/frame.h"
#include "risq/risq.h"
#include "workers.h"

enum { THREADS = 4, TURNS = 3, ROWS = 40, KINDS_AT_LEAST = 20 };

typedef struct shared {
    risq_model *model; /* or else */
    risq_transformer *transformer;
    risq_frame *rows;
} shared;

typedef struct user {
    const shared *of;
    risq_context *context;
    uint64_t prints[TURNS];
} user;

static uint64_t print_of(const risq_frame *frame)
{
    uint64_t print = (uint64_t)frame->width;
    for (int64_t i = 0; i < frame->width; i++) {
        for (int64_t row = 0; row < frame->rows; row++) {
            const column_view *view = &frame->columns[i]->view;
            double value = view->type == RISQ_TEXT ? 0 : view_real(view, row);
            print = mix_hash(print, hash_bytes((const char *)&value, sizeof value));
        }
    }
    return print;
}

/* Of each output that the kind has, and of its saved bytes. 0 if it takes no such rows. */
static uint64_t use(risq_context *context, const shared *of)
{
    uint64_t print = 0;
    for (int output = 0; output <= (of->model ? RISQ_OUTPUT_CONTRIBUTIONS : 0); output++) {
        risq_request request = {.size = sizeof request, .output = output};
        risq_frame *result = NULL;
        risq_status status =
            of->model ? risq_model_evaluate(context, of->model, of->rows, &request, &result)
                      : risq_transformer_transform(context, of->transformer, of->rows, &result);
        if (status == RISQ_OK)
            print = mix_hash(print, print_of(result));
        risq_frame_free(result);
    }
    risq_bytes *bytes = NULL;
    if (of->model ? risq_model_to_bytes(context, of->model, &bytes)
                  : risq_transformer_to_bytes(context, of->transformer, &bytes))
        return 0;
    print = print ? mix_hash(print, hash_bytes(risq_bytes_data(bytes), risq_bytes_size(bytes))) : 0;
    risq_bytes_free(bytes);
    return print;
}

static void *take_turns(void *state)
{
    user *one = state;
    for (int turn = 0; turn < TURNS; turn++)
        one->prints[turn] = use(one->context, one->of);
    return NULL;
}

static risq_status load(risq_context *context, risq_context *caller, const char *path,
                        bool is_model, shared *of)
{
    int64_t width;
    CHECK_OK(is_model ? risq_model_load(caller, path, &of->model)
                      : risq_transformer_load(caller, path, &of->transformer));
    TRY(keep(context, is_model ? (void *)of->model : of->transformer));
    const char *const *names = is_model ? risq_model_features(of->model, &width)
                                        : risq_transformer_inputs(of->transformer, &width);
    TRY(frame_create(context, ROWS, RISQ_HOST, &of->rows));
    for (int64_t i = 0; i < width; i++) {
        int64_t values[ROWS], count = 0;
        const char *texts[ROWS];
        const char *const *known = is_model ? risq_model_categories(of->model, i, &count) : NULL;
        risq_column *column;
        for (int row = 0; row < ROWS; row++) {
            values[row] = (row + i) % 3 + 1;
            texts[row] = count ? known[row % count] : NULL;
        }
        CHECK_OK(count ? risq_column_create_text(caller, texts, ROWS, &column)
                       : risq_column_create(caller, RISQ_INT64, values, NULL, ROWS, &column));
        TRY(keep(context, column));
        TRY(frame_add(context, of->rows, names[i], column));
    }
    return RISQ_OK;
}

/* The threads come first, which is when any cache would be built. */
static risq_status share_file(risq_context *context, risq_context *caller, const char *path,
                              user *users, int *usable)
{
    risq_saved kind;
    CHECK_OK(risq_saved_identify(caller, path, &kind));
    if (kind != RISQ_SAVED_MODEL && kind != RISQ_SAVED_TRANSFORMER)
        return RISQ_OK;
    shared of = {0};
    pthread_t threads[THREADS];
    TRY(load(context, caller, path, kind == RISQ_SAVED_MODEL, &of));
    for (int i = 0; i < THREADS; i++) {
        users[i].of = &of;
        if (pthread_create(&threads[i], NULL, take_turns, &users[i]))
            __builtin_trap();
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    uint64_t alone = use(caller, &of);
    for (int i = 0; i < THREADS * TURNS; i++)
        CHECK(users[i / TURNS].prints[i % TURNS] == alone);
    *usable += alone != 0;
    return RISQ_OK;
}

static risq_status threads_get_what_one_thread_does(risq_context *context, risq_context *caller)
{
    user users[THREADS];
    glob_t files;
    int usable = 0;
    risq_context_options options = options_of(caller);
    CHECK(glob(SAVED_FOLDER "/*.risq", 0, NULL, &files) == 0);
    for (int i = 0; i < THREADS; i++)
        if (risq_context_create(&users[i].context) ||
            risq_context_configure(users[i].context, &options))
            __builtin_trap();
    risq_status status = RISQ_OK;
    for (size_t i = 0; i < files.gl_pathc && status == RISQ_OK; i++) {
        const char *path = files.gl_pathv[i];
        if (!strstr(path, "/checkpoint-"))
            status = locate(context, share_file(context, caller, path, users, &usable), "%s", path);
    }
    globfree(&files);
    for (int i = 0; i < THREADS; i++)
        risq_context_free(users[i].context);
    TRY(status);
    CHECK(usable >= KINDS_AT_LEAST);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {TEST(threads_get_what_one_thread_does)};
    return run_tests(tests, COUNT_OF(tests));
}
