/* Mutations that keep most of an input's form, and so get past the first checks. Each alters the
 * data in place, may copy parts of a donor into it, and returns its new size, at most `most`. */
#ifndef FUZZ_MUTATE_H
#define FUZZ_MUTATE_H

#include "check.h"
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

size_t mutate_text(uint64_t *random, uint8_t *data, size_t size, size_t most, byte_run donor);

/* For a whole saved file, whose size and checksum it puts right. */
size_t mutate_archive(uint64_t *random, uint8_t *data, size_t size, size_t most, byte_run donor);

static inline size_t draw(uint64_t *random, size_t end)
{
    return end ? next_random(random) % end : 0;
}

#define DRAW_FROM(random, array) ((array)[draw(random, COUNT_OF(array))])

#endif
