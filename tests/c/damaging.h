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

typedef risq_status model_use(risq_context *caller, const risq_model *model, const void *state);

/* Alters each byte of a model's file in turn. Whatever loads must be safe to use: the sanitizers'
 * build is the judge of that. */
HELPER risq_status damage_each_byte(risq_context *context, risq_context *caller,
                                    const risq_model *whole, model_use *use, const void *state)
{
    risq_model *model;
    risq_bytes *saved;
    uint8_t *bytes;
    int64_t refused = 0;
    CHECK_OK(risq_model_to_bytes(caller, whole, &saved));
    TRY(keep(context, saved));
    int64_t size = risq_bytes_size(saved);
    TRY(HOST_SCRATCH(context, bytes, size));
    for (int64_t at = HEADER_SIZE; at < size; at++) {
        memcpy(bytes, risq_bytes_data(saved), (size_t)size);
        bytes[at] ^= at % 2 ? 0x60 : 0x01;
        seal(bytes, size);
        if (risq_model_from_bytes(caller, bytes, size, &model) != RISQ_OK) {
            refused++;
            continue;
        }
        (void)use(caller, model, state);
        risq_model_free(model);
    }
    CHECK(refused > size / 4);
    return RISQ_OK;
}

#endif
