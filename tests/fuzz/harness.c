#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/file.h"
#include "damaging.h"
#include "samples.h"

enum { MOST_SEEDS = 512, KIND_AT = HEADER_SIZE + 16 };

static fuzzing state;
static byte_run seeds[MOST_SEEDS];
static int seed_count;

void give_up(const fuzzing *f, const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: %s\n%s\n%s\n", file, line, what, risq_context_message(f->caller),
            risq_context_message(f->context));
    abort();
}

/* A live state may be at its memory_limit or its limit of rows, which is no failure to allocate. */
bool judge(const fuzzing *f, risq_status status, const char *file, int line)
{
    const char *message = risq_context_message(f->caller);
    bool blames_input = status == RISQ_INVALID || status == RISQ_DAMAGED ||
                        (status == RISQ_OUT_OF_MEMORY && strstr(message, "limit"));
    if (status != RISQ_OK && !(blames_input && *message))
        give_up(f, file, line, "a call failed without blaming its input");
    return status == RISQ_OK;
}

bool own(const fuzzing *f, const void *result)
{
    MUST(keep(f->context, result));
    return true;
}

char *cut_at(char **text, char separator)
{
    return strsep(text, (char[]){separator, '\0'});
}

bool has_kind(const void *data, int64_t size, const char *kind)
{
    size_t length = strlen(kind) + 1;
    return size >= KIND_AT + (int64_t)length && !memcmp((const char *)data + KIND_AT, kind, length);
}

void add_seed(const fuzzing *f, const void *data, int64_t size)
{
    const char *copy;
    EXPECT(seed_count < MOST_SEEDS);
    MUST(owned_bytes(f->context, scope_owner(f->context), data, size, &copy));
    seeds[seed_count++] = (byte_run){(const uint8_t *)copy, (size_t)size};
}

void add_text_seeds(const fuzzing *f, const char *const *texts, int count)
{
    for (int i = 0; i < count; i++)
        add_seed(f, texts[i], (int64_t)strlen(texts[i]));
}

/* In the scope. */
static byte_run read_file(const fuzzing *f, const char *path)
{
    const input_file *file;
    int64_t size;
    uint8_t *data;
    MUST(file_open(f->context, path, &file, &size));
    SCRATCH_OF(data, size);
    MUST(file_read_start(f->context, file, data, size));
    return (byte_run){data, (size_t)size};
}

void add_saved_seeds(const fuzzing *f, const char *kind)
{
    glob_t found;
    int before = seed_count;
    EXPECT(glob(SAVED_FOLDER "/*.risq", 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        byte_run file = read_file(f, found.gl_pathv[i]);
        if (has_kind(file.data, (int64_t)file.size, kind))
            add_seed(f, file.data, (int64_t)file.size);
    }
    globfree(&found);
    EXPECT(seed_count > before);
}

const byte_run *list_seeds(int *count)
{
    *count = seed_count;
    return seeds;
}

void configure_caller(const fuzzing *f, const risq_checkpoints *checkpoints)
{
    risq_context_options options;
    risq_context_defaults(&options, sizeof options);
    options.device = "cpu";
    options.threads = 1;
    options.checkpoints = checkpoints;
    MUST(risq_context_configure(f->caller, &options));
}

static void write_seeds(const fuzzing *f, const char *folder)
{
    for (int i = 0; i < seed_count; i++) {
        char path[FILENAME_MAX];
        snprintf(path, sizeof path, "%s/seed-%d", folder, i);
        MUST(file_replace(f->context, path, seeds[i].data, (int64_t)seeds[i].size));
    }
}

/* The seeds are also written to the folder RISQ_FUZZ_CORPUS, if that is set. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count;
    (void)arguments;
    const fuzzing *f = &state;
    const char *corpus = getenv("RISQ_FUZZ_CORPUS");
    if (risq_context_create(&state.context) || risq_context_create(&state.caller))
        abort();
    configure_caller(f, NULL);
    MUST(use_device(f->context, RISQ_HOST));
    state.samples = make_samples(f);
    make_seeds(f);
    if (corpus)
        write_seeds(f, corpus);
    return 0;
}

bool run_input(const uint8_t *data, size_t size)
{
    const fuzzing *f = &state;
    scope_mark mark = scope_open(f->context);
    const char *copy;
    MUST(
        owned_bytes(f->context, scope_owner(f->context), (const char *)data, (int64_t)size, &copy));
    bool is_taken = try_input(f, (char *)copy, (int64_t)size);
    scope_close(f->context, mark);
    return is_taken;
}

void run_file(const char *path)
{
    scope_mark mark = scope_open(state.context);
    byte_run file = read_file(&state, path);
    run_input(file.data, file.size);
    scope_close(state.context, mark);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    run_input(data, size);
    return 0;
}
