/* The harness of the fuzz targets. A target makes seeds and tries one input at a time. The
 * sanitizers judge what it does, and whatever else is wrong aborts. */
#ifndef FUZZ_FUZZ_H
#define FUZZ_FUZZ_H

#include "column/frame.h"
#include "risq/risq.h"

/* As in check.h, `context` has the scope and `caller` makes the public calls. The scope lasts for
 * one input, but what is made with the seeds lasts for good. */
typedef struct fuzzing {
    risq_context *context;
    risq_context *caller;
    const struct samples *samples;
} fuzzing;

/* Each target defines these two. The second gives whether risq took the input, as it must take
 * every seed. The data is aligned, may be altered, and has a zero byte after it. */
void make_seeds(const fuzzing *f);
bool try_input(const fuzzing *f, char *data, int64_t size);

typedef struct byte_run {
    const uint8_t *data;
    size_t size;
} byte_run;

/* The first two copy. The third adds each of tests/saved whose archive is of that kind. */
void add_seed(const fuzzing *f, const void *data, int64_t size);
void add_text_seeds(const fuzzing *f, const char *const *texts, int count);
void add_saved_seeds(const fuzzing *f, const char *kind);
const byte_run *list_seeds(int *count);

bool run_input(const uint8_t *data, size_t size);
void run_file(const char *path);
int LLVMFuzzerInitialize(int *count, char ***arguments);

/* Points `caller` at the host, with one thread. `checkpoints` may be NULL. */
void configure_caller(const fuzzing *f, const risq_checkpoints *checkpoints);

/* Whether the data starts as the file of such an archive does. */
bool has_kind(const void *data, int64_t size, const char *kind);

/* Cuts text at its next `separator`, and gives what was before. NULL once none is left. */
char *cut_at(char **text, char separator);

_Noreturn void give_up(const fuzzing *f, const char *file, int line, const char *what);
bool judge(const fuzzing *f, risq_status status, const char *file, int line);
bool own(const fuzzing *f, const void *result);

#define EXPECT(condition) ((condition) ? (void)0 : give_up(f, __FILE__, __LINE__, #condition))
#define MUST(call) EXPECT((call) == RISQ_OK)
#define MUST_MAKE(handle, call) (MUST(call), (void)own(f, handle))
#define SCRATCH_OF(pointer, count) MUST(HOST_SCRATCH(f->context, pointer, count))

/* Whether a public call succeeded. Otherwise it must have blamed its input, with a message. The
 * second gives the call's result to the scope. */
#define TAKES(call) judge(f, call, __FILE__, __LINE__)
#define MAKES(handle, call) (TAKES(call) && own(f, handle))

/* For a call that may be refused, and whose result nothing reads. */
#define TRY_MAKING(handle, call) ((void)MAKES(handle, call))

#endif
