#include "core/container.h"

#include "core/file.h"

enum { FORMAT_VERSION = 1 };

/* A byte above 127 and a line ending show up a transfer that treated the file as text. */
static const char SIGNATURE[8] = {'\x89', 'r', 'i', 's', 'q', '\r', '\n', '\x1a'};

typedef struct header {
    char signature[sizeof SIGNATURE];
    uint32_t version;
    uint32_t checksum; /* of the records */
    uint64_t size;     /* of the records */
} header;

risq_status bytes_create(risq_context *context, int64_t size, risq_bytes **bytes)
{
    TRY(NEW_OBJECT(context, *bytes));
    (*bytes)->size = size;
    return OWNED_ARRAY(context, *bytes, (*bytes)->data, size);
}

/* The CRC-32 of zlib and PNG, eight bytes a step, since a forest is hundreds of megabytes.
 * tables[k][byte] is the remainder of that byte followed by k zero bytes. */
static uint32_t checksum(const void *data, int64_t size)
{
    uint32_t tables[8][256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        tables[0][byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            tables[0][byte] = tables[0][byte] >> 1 ^ (tables[0][byte] & 1 ? 0xEDB88320 : 0);
    }
    for (int k = 1; k < 8; k++)
        for (int byte = 0; byte < 256; byte++)
            tables[k][byte] = tables[k - 1][byte] >> 8 ^ tables[0][tables[k - 1][byte] & 255];
    const uint8_t *next = data;
    uint32_t sum = UINT32_MAX;
    for (; size >= 8; size -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, sizeof word);
        word ^= sum;
        sum = 0;
        for (int k = 0; k < 8; k++)
            sum ^= tables[7 - k][word >> 8 * k & 255];
    }
    for (; size > 0; size--)
        sum = sum >> 8 ^ tables[0][(sum ^ *next++) & 255];
    return ~sum;
}

risq_status container_wrap(risq_context *context, const archive *stored, risq_bytes **bytes)
{
    int64_t size;
    const void *records = archive_records(stored, &size);
    header head = {.version = FORMAT_VERSION, .checksum = checksum(records, size), .size = size};
    memcpy(head.signature, SIGNATURE, sizeof SIGNATURE);
    TRY(bytes_create(context, (int64_t)sizeof head + size, bytes));
    memcpy((*bytes)->data, &head, sizeof head);
    memcpy((*bytes)->data + sizeof head, records, (size_t)size);
    return RISQ_OK;
}

/* Needs only the header of a file of `size` bytes, so a large file of something else is refused
 * unread. */
static risq_status check_header(risq_context *context, const void *start, int64_t size)
{
    header head;
    if (size == 0)
        return FAIL(context, RISQ_DAMAGED, "empty, so not a saved model");
    if (memcmp(start, SIGNATURE, MIN((size_t)size, sizeof SIGNATURE)) != 0)
        return FAIL(context, RISQ_DAMAGED, "not a model saved by risq");
    if (size < (int64_t)sizeof head)
        return FAIL(context, RISQ_DAMAGED, "truncated inside its header. Copy or save it again.");
    memcpy(&head, start, sizeof head);
    if (head.version > FORMAT_VERSION)
        return FAIL(context, RISQ_DAMAGED,
                    "saved by a newer risq (format %u, and risq %s reads up to %d). Upgrade risq.",
                    head.version, RISQ_VERSION, FORMAT_VERSION);
    uint64_t present = (uint64_t)size - sizeof head;
    if (present < head.size)
        return FAIL(context, RISQ_DAMAGED,
                    "truncated: %llu bytes are missing. Copy or save it again.",
                    (unsigned long long)(head.size - present));
    if (present > head.size || head.version == 0)
        return FAIL(context, RISQ_DAMAGED,
                    "damaged: it does not match its header. Copy or save it again.");
    return RISQ_OK;
}

/* The header has been checked. */
static risq_status unwrap(risq_context *context, const risq_bytes *bytes, const archive **stored)
{
    const header *head = (const header *)bytes->data;
    int64_t size = bytes->size - (int64_t)sizeof *head;
    if (head->checksum != checksum(head + 1, size))
        return FAIL(context, RISQ_DAMAGED,
                    "damaged: its checksum does not match. Copy or save it again.");
    return archive_parse(context, bytes, head + 1, size, stored);
}

risq_status container_read(risq_context *context, const char *path, const archive **stored)
{
    const input_file *file;
    int64_t size;
    header head;
    risq_bytes *bytes;
    TRY(file_open(context, path, &file, &size));
    TRY(file_read_start(context, file, &head, MIN(size, (int64_t)sizeof head)));
    TRY(check_header(context, &head, size));
    TRY(bytes_create(context, size, &bytes));
    TRY(file_read_start(context, file, bytes->data, size));
    return unwrap(context, bytes, stored);
}

/* Readers share their checks with callers' arguments. What fails one here is the file's fault. */
static risq_status interpret(risq_context *context, const archive *stored, archive_reader *reader,
                             void *result)
{
    risq_status status = reader(context, stored, result);
    return status == RISQ_INVALID ? locate(context, RISQ_DAMAGED, "damaged") : status;
}

risq_status container_to_bytes(risq_context *context, const archive *stored, risq_bytes **bytes)
{
    risq_bytes *wrapped;
    TRY(container_wrap(context, stored, &wrapped));
    return hand_over(context, wrapped, bytes);
}

risq_status container_save(risq_context *context, const archive *stored, const char *path)
{
    REQUIRE(context, path);
    risq_bytes *bytes;
    TRY(container_wrap(context, stored, &bytes));
    return file_replace(context, path, bytes->data, bytes->size);
}

risq_status container_from_bytes(risq_context *context, const void *data, int64_t size,
                                 archive_reader *reader, void *handle)
{
    if (size < 0 || (size > 0 && !data))
        return FAIL(context, RISQ_INVALID, "data must not be NULL, nor size negative");
    risq_bytes *bytes;
    const archive *stored;
    const void *result;
    TRY(check_header(context, data, size));
    TRY(bytes_create(context, size, &bytes));
    memcpy(bytes->data, data, (size_t)size);
    TRY(unwrap(context, bytes, &stored));
    TRY(interpret(context, stored, reader, &result));
    return hand_over(context, result, handle);
}

risq_status container_load(risq_context *context, const char *path, archive_reader *reader,
                           void *handle)
{
    REQUIRE(context, path);
    const archive *stored = NULL;
    const void *result = NULL;
    TRY(locate(context, container_read(context, path, &stored), "%s", path));
    TRY(locate(context, interpret(context, stored, reader, &result), "%s", path));
    return hand_over(context, result, handle);
}

static risq_status identify(risq_context *context, const char *path, risq_saved *saved)
{
    REQUIRE(context, path);
    REQUIRE(context, saved);
    const archive *stored = NULL;
    TRY(locate(context, container_read(context, path, &stored), "%s", path));
    if (strcmp(archive_kind(stored), MODEL_ARCHIVE) == 0)
        *saved = RISQ_SAVED_MODEL;
    else if (strcmp(archive_kind(stored), SCORER_ARCHIVE) == 0)
        *saved = RISQ_SAVED_SCORER;
    else if (strcmp(archive_kind(stored), LIVE_ARCHIVE) == 0)
        *saved = RISQ_SAVED_LIVE;
    else if (strcmp(archive_kind(stored), TRANSFORMER_ARCHIVE) == 0)
        *saved = RISQ_SAVED_TRANSFORMER;
    else if (strcmp(archive_kind(stored), CHECKPOINT_ARCHIVE) == 0)
        return FAIL(context, RISQ_INVALID,
                    "%s: it is a checkpoint, not a model. Resume its training to finish it.", path);
    else
        return FAIL(context, RISQ_DAMAGED,
                    "%s: it holds a saved %.40s, which risq %s does not know. Upgrade risq.", path,
                    archive_kind(stored), RISQ_VERSION);
    return RISQ_OK;
}

risq_status risq_saved_identify(risq_context *context, const char *path, risq_saved *saved)
{
    return PUBLIC_CALL(context, identify(context, path, saved));
}

const void *risq_bytes_data(const risq_bytes *bytes)
{
    return bytes->data;
}

int64_t risq_bytes_size(const risq_bytes *bytes)
{
    return bytes->size;
}

void risq_bytes_free(risq_bytes *bytes)
{
    release(bytes);
}
