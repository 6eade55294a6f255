/* For tests that alter saved bytes. */
#ifndef TESTS_DAMAGING_H
#define TESTS_DAMAGING_H

#include "scoring.h"

enum { VERSION_AT = 8, CHECKSUM_AT = 12, HEADER_SIZE = 24 };

/* CRC-32 from its definition, with the effect of each byte worked out once. */
HELPER uint32_t crc32(const uint8_t *bytes, int64_t size)
{
    static uint32_t effects[256];
    for (uint32_t byte = 1; !effects[255]; byte++) {
        effects[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            effects[byte] = effects[byte] >> 1 ^ (effects[byte] & 1 ? 0xEDB88320 : 0);
    }
    uint32_t sum = UINT32_MAX;
    for (int64_t i = 0; i < size; i++)
        sum = sum >> 8 ^ effects[(sum ^ bytes[i]) & 255];
    return ~sum;
}

/* Gives a file the checksum of what it now holds. */
HELPER void seal(uint8_t *bytes, int64_t size)
{
    uint32_t sum = crc32(bytes + HEADER_SIZE, size - HEADER_SIZE);
    memcpy(bytes + CHECKSUM_AT, &sum, sizeof sum);
}

/* Loading never leaves the host, so the long loops run on one backend. */
HELPER bool is_first_backend(const risq_context *context)
{
    return context->device == RISQ_HOST && context->on.threads == 1;
}

#endif
