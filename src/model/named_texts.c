#include "model/named_texts.h"

risq_status put_named_texts(risq_context *context, archive *stored, const char *name,
                            const risq_named_text *pairs, int64_t count)
{
    const char **list;
    TRY(HOST_SCRATCH(context, list, 2 * count));
    for (int64_t i = 0; i < count; i++) {
        list[2 * i] = pairs[i].name;
        list[2 * i + 1] = pairs[i].text;
    }
    return archive_put_texts(context, stored, name, list, 2 * count);
}

risq_status get_named_texts(risq_context *context, const archive *stored, const char *name,
                            const risq_named_text **pairs, int64_t *count)
{
    const char *const *list;
    int64_t length = ANY_COUNT;
    risq_named_text *read;
    TRY(archive_get_texts(context, stored, name, &list, &length));
    if (length % 2 != 0)
        return FAIL(context, RISQ_INVALID, "the field \"%s\" has a name with no text", name);
    *count = length / 2;
    TRY(HOST_SCRATCH(context, read, *count));
    for (int64_t i = 0; i < *count; i++)
        read[i] = (risq_named_text){list[2 * i], list[2 * i + 1]};
    *pairs = read;
    return RISQ_OK;
}
