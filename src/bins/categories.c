#include "bins/categories.h"

#include <stdlib.h>

#include "core/workers.h"
#include "frame/distinct.h"
#include "frame/known_values.h"

risq_status tally_create(risq_context *context, text_tally **created)
{
    TRY(NEW_OBJECT(context, *created));
    TRY(dictionary_create(context, &(*created)->texts));
    return adopt(context, *created, (*created)->texts);
}

static risq_status add_text(risq_context *context, text_tally *tally, text_count text)
{
    int32_t before = tally->texts->count;
    int32_t place;
    TRY(dictionary_add(context, tally->texts, text.bytes, text.size, &place));
    if (place == before) {
        TRY(GROW_ARRAY(context, tally, tally->rows, place));
        tally->rows[place] = 0;
    }
    tally->rows[place] += text.rows;
    return RISQ_OK;
}

risq_status tally_column(risq_context *context, text_tally *tally, const risq_column *column,
                         const risq_column *weights, int32_t most)
{
    scope_mark mark = scope_open(context);
    text_count *texts;
    int32_t count;
    TRY(column_as_text(context, column, &column));
    TRY(count_texts(context, column, weights, most, &texts, &count));
    for (int32_t i = 0; i < count; i++)
        TRY(add_text(context, tally, texts[i]));
    scope_close(context, mark);
    return RISQ_OK;
}

static text_count text_at(const text_tally *tally, int32_t place)
{
    text_count text = {.rows = tally->rows[place]};
    text.bytes = dictionary_entry(tally->texts, place, &text.size);
    return text;
}

/* The workers exchange their texts end to end, and the size and rows of each. */
risq_status tally_over_workers(risq_context *context, text_tally **tally)
{
    if (!has_workers(context))
        return RISQ_OK;
    const text_tally *own = *tally;
    int64_t size = 0;
    int64_t(*counts)[2];
    char *bytes;
    TRY(HOST_SCRATCH(context, counts, own->texts->count));
    for (int32_t i = 0; i < own->texts->count; i++) {
        size += counts[i][0] = text_at(own, i).size;
        counts[i][1] = own->rows[i];
    }
    TRY(HOST_SCRATCH(context, bytes, size));
    for (int64_t i = 0, at = 0; i < own->texts->count; at += counts[i++][0])
        if (counts[i][0])
            memcpy(bytes + at, text_at(own, (int32_t)i).bytes, (size_t)counts[i][0]);
    const void *all_bytes, *all_counts;
    TRY(gather_bytes(context, bytes, size, &all_bytes, &size));
    TRY(gather_bytes(context, counts, own->texts->count * (int64_t)sizeof *counts, &all_counts,
                     &size));
    TRY(tally_create(context, tally));
    const int64_t *each = all_counts;
    for (const char *at = all_bytes; size > 0; size -= sizeof *counts, at += each[0], each += 2)
        TRY(add_text(context, *tally, (text_count){at, each[0], each[1]}));
    return RISQ_OK;
}

static int compare_categories(const void *a, const void *b)
{
    const text_count *left = a, *right = b;
    bool is_integer = is_plain_integer(left->bytes, left->size);
    if (is_integer != is_plain_integer(right->bytes, right->size))
        return is_integer ? -1 : 1;
    if (!is_integer)
        return compare_bytes(a, b);
    int sign = left->bytes[0] == '-' ? -1 : 1;
    if ((left->bytes[0] == '-') != (right->bytes[0] == '-'))
        return sign;
    return sign *
           (left->size == right->size ? compare_bytes(a, b) : (left->size > right->size ? 1 : -1));
}

static int compare_commonness(const void *a, const void *b)
{
    int64_t left = ((const text_count *)a)->rows, right = ((const text_count *)b)->rows;
    return left == right ? compare_bytes(a, b) : (left < right ? 1 : -1);
}

risq_status choose_categories(risq_context *context, const char *name, const text_tally *tally,
                              const dictionary *known, const char ***texts, int32_t *count)
{
    int32_t room = MOST_CATEGORIES - (known ? known->count : 0);
    text_count *unseen;
    TRY(HOST_SCRATCH(context, unseen, tally->texts->count));
    *count = 0;
    for (int32_t i = 0; i < tally->texts->count; i++) {
        text_count text = text_at(tally, i);
        if (!known || dictionary_find(known, text.bytes, text.size) < 0)
            unseen[(*count)++] = text;
    }
    if (*count > room) {
        warn(context,
             "column \"%.200s\" has %d categories, and a feature can have %d. The rarest are "
             "treated as missing. If it is an id, leave it out.",
             name, MOST_CATEGORIES - room + *count, MOST_CATEGORIES);
        qsort(unseen, (size_t)*count, sizeof *unseen, compare_commonness);
        *count = room;
    }
    qsort(unseen, (size_t)*count, sizeof *unseen, compare_categories);
    TRY(HOST_SCRATCH(context, *texts, *count));
    for (int32_t i = 0; i < *count; i++)
        TRY(locate(context, text_of_bytes(context, unseen[i].bytes, unseen[i].size, &(*texts)[i]),
                   "column \"%.200s\"", name));
    return RISQ_OK;
}
