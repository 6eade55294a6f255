/* Writing large arrays on the CPU past the cache. The processor then need not first read the lines
 * that it replaces, which saves a third of a copy's traffic. */
#ifndef CORE_WRITE_OUT_H
#define CORE_WRITE_OUT_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/portable.h"

/* From this many rows, what is written would leave the cache before it is read. */
enum { MANY_ROWS = 1 << 19 };

/* Copies a tile to its place in an array of so many `rows`. */
PORTABLE void write_out(void *target, const void *source, int64_t size, int64_t rows)
{
    int64_t done = 0;
#ifdef __SSE2__
    bool streams = rows >= MANY_ROWS && (uintptr_t)target % 16 == 0;
    for (; streams && done + 16 <= size; done += 16)
        _mm_stream_si128((__m128i *)((char *)target + done),
                         _mm_loadu_si128((const __m128i *)((const char *)source + done)));
#else
    (void)rows;
#endif
    memcpy((char *)target + done, (const char *)source + done, (size_t)(size - done));
}

/* Before another thread may read it. */
PORTABLE void finish_writing_out(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

#endif
