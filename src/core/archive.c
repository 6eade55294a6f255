/* An archive in memory is its saved form: records one after another, each a head, a name and data,
 * padded to 8 bytes. The first is named by the kind and holds the version. A child is parsed only
 * when it is asked for, so no input can drive a recursion. */
#include "core/archive.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are saved as they lie in memory");

enum { ALIGNMENT = 8, MOST_DEPTH = 16 };

typedef struct record {
    uint32_t type;
    uint32_t name_size; /* with its final zero */
    uint64_t data_size;
} record;

struct archive {
    object base;
    char *records;
    int64_t size;
    int64_t capacity; /* 0 if the records are borrowed */
    int depth;
};

static int64_t padded(uint64_t size)
{
    return ceiling_division((int64_t)size, ALIGNMENT) * ALIGNMENT;
}

static int64_t item_size(archive_type type)
{
    if (type == ARCHIVE_INT32 || type == ARCHIVE_FLOAT32)
        return 4;
    return type == ARCHIVE_INT64 || type == ARCHIVE_FLOAT64 ? 8 : 1;
}

static const record *record_at(const archive *stored, int64_t offset)
{
    return (const record *)(stored->records + offset);
}

static char *record_name(const record *head)
{
    return (char *)(head + 1);
}

static char *record_data(const record *head)
{
    return record_name(head) + padded(head->name_size);
}

static int64_t record_size(const record *head)
{
    return (int64_t)sizeof *head + padded(head->name_size) + padded(head->data_size);
}

risq_status archive_make_room(risq_context *context, archive *stored, int64_t size)
{
    int64_t needed = stored->size + size;
    if (needed > stored->capacity) {
        char *grown;
        TRY(OWNED_ARRAY(context, stored, grown, 2 * needed));
        if (stored->size > 0)
            memcpy(grown, stored->records, (size_t)stored->size);
        stored->records = grown;
        stored->capacity = 2 * needed;
    }
    return RISQ_OK;
}

/* Adds a record whose `size` bytes of data are zeros, for the caller to fill. */
static risq_status append(risq_context *context, archive *stored, const char *name,
                          archive_type type, int64_t size, char **data)
{
    record head = {type, (uint32_t)strlen(name) + 1, (uint64_t)size};
    TRY(archive_make_room(context, stored, record_size(&head)));
    record *added = (record *)(stored->records + stored->size);
    *added = head;
    memcpy(record_name(added), name, head.name_size);
    *data = record_data(added);
    stored->size += record_size(&head);
    return RISQ_OK;
}

risq_status archive_reserve(risq_context *context, archive *stored, const char *name,
                            archive_type type, void *values, int64_t count)
{
    char *data;
    TRY(append(context, stored, name, type, count * item_size(type), &data));
    memcpy(values, &data, sizeof data);
    return RISQ_OK;
}

risq_status archive_put(risq_context *context, archive *stored, const char *name, archive_type type,
                        const void *values, int64_t count)
{
    char *data;
    TRY(append(context, stored, name, type, count * item_size(type), &data));
    if (count > 0)
        memcpy(data, values, (size_t)(count * item_size(type)));
    return RISQ_OK;
}

risq_status archive_put_texts(risq_context *context, archive *stored, const char *name,
                              const char *const *texts, int64_t count)
{
    int64_t size = 0;
    char *data;
    for (int64_t i = 0; i < count; i++)
        size += (int64_t)strlen(texts[i]) + 1;
    TRY(append(context, stored, name, ARCHIVE_TEXTS, size, &data));
    for (int64_t i = 0; i < count; i++)
        data = stpcpy(data, texts[i]) + 1;
    return RISQ_OK;
}

risq_status archive_put_optional(risq_context *context, archive *stored, const char *name,
                                 const char *text)
{
    return text ? archive_put_texts(context, stored, name, &text, 1) : RISQ_OK;
}

risq_status archive_get_optional(risq_context *context, const archive *stored, const char *name,
                                 const char **text)
{
    const char *const *list = &(const char *){NULL};
    if (archive_has(stored, name))
        TRY(archive_get_texts(context, stored, name, &list, &(int64_t){1}));
    *text = *list;
    return RISQ_OK;
}

risq_status archive_put_child(risq_context *context, archive *stored, const char *name,
                              const archive *child)
{
    return archive_put(context, stored, name, ARCHIVE_CHILD, child->records, child->size);
}

risq_status archive_create(risq_context *context, const char *kind, int32_t version,
                           archive **created)
{
    TRY(NEW_OBJECT(context, *created));
    return archive_put(context, *created, kind, ARCHIVE_INT32, &version, 1);
}

const char *archive_kind(const archive *stored)
{
    return record_name(record_at(stored, 0));
}

static int32_t archive_version(const archive *stored)
{
    return *(const int32_t *)record_data(record_at(stored, 0));
}

const void *archive_records(const archive *stored, int64_t *size)
{
    *size = stored->size;
    return stored->records;
}

risq_status archive_expect(risq_context *context, const archive *stored, const char *kind,
                           int32_t newest)
{
    if (strcmp(archive_kind(stored), kind) != 0)
        return FAIL(context, RISQ_DAMAGED, "it holds a saved %.40s, not a %s", archive_kind(stored),
                    kind);
    if (archive_version(stored) > newest)
        return FAIL(context, RISQ_DAMAGED,
                    "saved by a newer risq (%s version %d, and risq %s reads up to %d). Upgrade "
                    "risq.",
                    kind, archive_version(stored), RISQ_VERSION, newest);
    return RISQ_OK;
}

static bool record_fits(const record *head, int64_t room)
{
    return room >= (int64_t)sizeof *head && head->data_size <= (uint64_t)room &&
           record_size(head) <= room && head->name_size > 0 &&
           record_name(head)[head->name_size - 1] == '\0';
}

static bool has_outline(const archive *stored)
{
    for (int64_t at = 0; at < stored->size; at += record_size(record_at(stored, at)))
        if (!record_fits(record_at(stored, at), stored->size - at))
            return false;
    const record *first = record_at(stored, 0);
    return stored->size > 0 && first->type == ARCHIVE_INT32 &&
           first->data_size == sizeof(int32_t) && archive_version(stored) > 0;
}

static risq_status parse(risq_context *context, const void *owner, const void *records,
                         int64_t size, int depth, const archive **stored)
{
    archive *parsed;
    TRY(NEW_OBJECT(context, parsed));
    TRY(adopt(context, parsed, owner));
    parsed->records = (char *)records;
    parsed->size = size;
    parsed->depth = depth;
    if (depth > MOST_DEPTH)
        return FAIL(context, RISQ_DAMAGED, "damaged: nested more than %d deep", MOST_DEPTH);
    if (!has_outline(parsed))
        return FAIL(context, RISQ_DAMAGED, "damaged: its records do not fit together");
    *stored = parsed;
    return RISQ_OK;
}

risq_status archive_parse(risq_context *context, const void *owner, const void *records,
                          int64_t size, const archive **stored)
{
    return parse(context, owner, records, size, 0, stored);
}

static const record *find(const archive *stored, const char *name)
{
    int64_t at = record_size(record_at(stored, 0));
    for (; at < stored->size; at += record_size(record_at(stored, at)))
        if (strcmp(record_name(record_at(stored, at)), name) == 0)
            return record_at(stored, at);
    return NULL;
}

bool archive_has(const archive *stored, const char *name)
{
    return find(stored, name) != NULL;
}

static risq_status fail_field(risq_context *context, const char *name, const char *fault)
{
    return FAIL(context, RISQ_DAMAGED, "damaged: the field \"%s\" %s", name, fault);
}

static risq_status settle_count(risq_context *context, const char *name, int64_t found,
                                int64_t *count)
{
    if (*count != ANY_COUNT && *count != found)
        return fail_field(context, name, "has the wrong length");
    *count = found;
    return RISQ_OK;
}

risq_status archive_get(risq_context *context, const archive *stored, const char *name,
                        archive_type type, void *values, int64_t *count)
{
    const record *head = find(stored, name);
    if (!head)
        return fail_field(context, name, "is missing");
    if (head->type != type || (int64_t)head->data_size % item_size(type) != 0)
        return fail_field(context, name, "has the wrong type");
    const void *data = record_data(head);
    memcpy(values, &data, sizeof data);
    return settle_count(context, name, (int64_t)head->data_size / item_size(type), count);
}

risq_status archive_get_one(risq_context *context, const archive *stored, const char *name,
                            archive_type type, void *value)
{
    const void *data;
    TRY(archive_get(context, stored, name, type, &data, &(int64_t){1}));
    memcpy(value, data, (size_t)item_size(type));
    return RISQ_OK;
}

risq_status archive_get_texts(risq_context *context, const archive *stored, const char *name,
                              const char *const **texts, int64_t *count)
{
    const char *data;
    int64_t size = ANY_COUNT;
    TRY(archive_get(context, stored, name, ARCHIVE_TEXTS, &data, &size));
    if (size > 0 && data[size - 1] != '\0')
        return fail_field(context, name, "has unfinished text");
    int64_t found = 0;
    for (int64_t i = 0; i < size; i++)
        found += data[i] == '\0';
    TRY(settle_count(context, name, found, count));
    const char **list;
    TRY(HOST_SCRATCH(context, list, found));
    for (int64_t i = 0; i < found; i++, data += strlen(data) + 1)
        list[i] = data;
    *texts = list;
    return RISQ_OK;
}

risq_status archive_get_child(risq_context *context, const archive *stored, const char *name,
                              const archive **child)
{
    const void *records;
    int64_t size = ANY_COUNT;
    TRY(archive_get(context, stored, name, ARCHIVE_CHILD, &records, &size));
    return parse(context, stored, records, size, stored->depth + 1, child);
}
