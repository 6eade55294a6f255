/* What code needs in order to compile both as host C11 and as CUDA device code. */
#ifndef CORE_PORTABLE_H
#define CORE_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "risq/context.h"

#ifdef __CUDACC__
#define PORTABLE static __host__ __device__ __forceinline__
#else
#define PORTABLE static inline __attribute__((always_inline, unused))
#endif

/* Before a loop of constant length whose arrays must stay in registers. */
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 8")
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define SIGN_BIT (UINT64_C(1) << 63)

PORTABLE int64_t ceiling_division(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

PORTABLE uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE double real_of(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

PORTABLE uint32_t float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

PORTABLE float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The only NaN that risq writes: processors disagree on the bits of the ones they compute. */
PORTABLE double the_nan(void)
{
    return real_of(UINT64_C(0x7ff8000000000000));
}

/* To float32, with its one NaN. */
PORTABLE float narrow_real(double value)
{
    return value != value ? float_of_bits(0x7fc00000) : (float)value;
}

PORTABLE bool is_nan(double value)
{
    return value != value;
}

PORTABLE bool is_finite(double value)
{
    return fabs(value) < (double)INFINITY;
}

/* An integer that sorts as `value` does, with -0 equal to 0. Only a NaN maps to 0 or to
 * UINT64_MAX. */
PORTABLE uint64_t ordered_bits(double value)
{
    uint64_t bits = value == 0 ? 0 : bits_of(value);
    return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

PORTABLE double real_of_ordered(uint64_t ordered)
{
    return real_of(ordered & SIGN_BIT ? ordered ^ SIGN_BIT : ~ordered);
}

#define FLOAT_SIGN_BIT UINT32_C(0x80000000)
#define ORDERED_NAN UINT32_MAX

/* The same for a float32, with every NaN last. */
PORTABLE uint32_t ordered_float(float value)
{
    uint32_t bits = float_bits(value);
    if (value != value)
        return ORDERED_NAN;
    return value < 0 ? ~bits : bits | FLOAT_SIGN_BIT;
}

PORTABLE float float_of_ordered(uint32_t ordered)
{
    return float_of_bits(ordered & FLOAT_SIGN_BIT ? ordered ^ FLOAT_SIGN_BIT : ~ordered);
}

/* The number of bits up to the highest one that is set; 0 for 0. */
PORTABLE int bit_length(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)value);
#else
    return value ? 64 - __builtin_clzll(value) : 0;
#endif
}

PORTABLE int count_set_bits(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return __popc(value);
#else
    return __builtin_popcount(value);
#endif
}

enum { CACHE_LINE = 64 }; /* bytes, on the host */

/* A hint for the CPU. The GPU hides the wait behind its other threads. */
PORTABLE void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    (void)address;
#else
    __builtin_prefetch(address);
#endif
}

PORTABLE void atomic_clear32(uint32_t *target, uint32_t bits)
{
#ifdef __CUDA_ARCH__
    atomicAnd(target, ~bits);
#else
    __atomic_fetch_and(target, ~bits, __ATOMIC_RELAXED);
#endif
}

/* Returns what was there. */
PORTABLE int32_t atomic_add32(int32_t *target, int32_t amount)
{
#ifdef __CUDA_ARCH__
    return atomicAdd(target, amount);
#else
    return __atomic_fetch_add(target, amount, __ATOMIC_RELAXED);
#endif
}

PORTABLE void atomic_add64(uint64_t *target, uint64_t amount)
{
#ifdef __CUDA_ARCH__
    atomicAdd((unsigned long long *)target, amount);
#else
    __atomic_fetch_add(target, amount, __ATOMIC_RELAXED);
#endif
}

PORTABLE uint32_t atomic_load_unsigned32(const uint32_t *source)
{
#ifdef __CUDA_ARCH__
    return *(const volatile uint32_t *)source;
#else
    return __atomic_load_n(source, __ATOMIC_RELAXED);
#endif
}

PORTABLE int32_t atomic_load32(const int32_t *source)
{
    return (int32_t)atomic_load_unsigned32((const uint32_t *)source);
}

PORTABLE void atomic_store32(int32_t *target, int32_t value)
{
#ifdef __CUDA_ARCH__
    *(volatile int32_t *)target = value;
#else
    __atomic_store_n(target, value, __ATOMIC_RELAXED);
#endif
}

/* Only if `expected` was there. Returns what was. */
PORTABLE int32_t atomic_replace32(int32_t *target, int32_t expected, int32_t value)
{
#ifdef __CUDA_ARCH__
    return atomicCAS(target, expected, value);
#else
    __atomic_compare_exchange_n(target, &expected, value, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
    return expected;
#endif
}

/* Looks first, since most values are not a new maximum. */
PORTABLE void atomic_max32(uint32_t *target, uint32_t value)
{
    uint32_t seen = atomic_load_unsigned32(target);
#ifdef __CUDA_ARCH__
    if (seen < value)
        atomicMax(target, value);
#else
    while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

PORTABLE void atomic_max64(uint64_t *target, uint64_t value)
{
#ifdef __CUDA_ARCH__
    if (*(const volatile uint64_t *)target < value)
        atomicMax((unsigned long long *)target, value);
#else
    uint64_t seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(target, &seen, value, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
#endif
}

#endif
