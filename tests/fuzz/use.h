/* What loads must be safe to use. Each of these calls all that reads the thing, and then checks
 * that what it saves loads again. */
#ifndef FUZZ_USE_H
#define FUZZ_USE_H

#include "samples.h"

void use_model(const fuzzing *f, const risq_model *model);
void use_transformer(const fuzzing *f, const risq_transformer *transformer);
void use_loaded_scorer(const fuzzing *f, const risq_scorer *scorer);
void use_live(const fuzzing *f, risq_live *live);

/* A live state of the sample payments, in the scope. NULL if it is refused. */
risq_live *start_live(const fuzzing *f, const risq_scorer *scorer, const char *lateness);

/* These read results as a caller would, for the sanitizers to see. */
void read_frame(const fuzzing *f, const risq_frame *frame);
void read_memory(const void *memory, int64_t size);
void read_texts(const char *const *texts, int64_t count);

#define TRY_READING(frame, call) (MAKES(frame, call) ? read_frame(f, frame) : (void)0)

/* `noun` is model, transformer or scorer. What it saves must load, and save the same bytes. */
#define EXPECT_ROUND_TRIP(noun, handle)                                                         \
    do {                                                                                        \
        risq_bytes *first, *second;                                                             \
        risq_##noun *again;                                                                     \
        MUST_MAKE(first, risq_##noun##_to_bytes(f->caller, handle, &first));                    \
        int64_t length = risq_bytes_size(first);                                                \
        MUST_MAKE(again,                                                                        \
                  risq_##noun##_from_bytes(f->caller, risq_bytes_data(first), length, &again)); \
        MUST_MAKE(second, risq_##noun##_to_bytes(f->caller, again, &second));                   \
        EXPECT(risq_bytes_size(second) == length &&                                             \
               !memcmp(risq_bytes_data(first), risq_bytes_data(second), (size_t)length));       \
    } while (0)

#endif
