/* A file is taken apart into its records, which are changed by their types and put together again.
 * This reads docs/formats.md's layout by itself, since it must also write what risq would not. */
#include <float.h>

#include "core/archive.h"
#include "damaging.h"
#include "mutate.h"

enum { MOST_RECORDS = 4096, MOST_DEPTH = 20, ROOM = 1 << 20, SLACK = 1024, SIZE_AT = 16 };

typedef struct head {
    uint32_t type;
    uint32_t name_size;
    uint64_t data_size;
} head;

typedef struct record record;
struct record {
    head head;
    const uint8_t *name;
    uint8_t *data;
    record *first; /* of its children */
    record *parent;
    record *next;
    bool is_removed;
};

typedef struct records {
    record all[MOST_RECORDS]; /* the first is the file */
    size_t count;
    uint8_t bytes[ROOM];
    size_t used;
} records;

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

/* A child that is not whole stays as bytes. */
static bool read_children(records *file, record *parent, int depth)
{
    record **link = &parent->first;
    size_t before = file->count, size = parent->head.data_size, at = 0;
    while (size - at >= sizeof(head) && file->count < MOST_RECORDS - 1 && depth < MOST_DEPTH) {
        head found;
        memcpy(&found, parent->data + at, sizeof found);
        size_t start = at + sizeof found + padded(found.name_size);
        if (found.data_size > size || start + padded(found.data_size) > size)
            break;
        record *one = *link = &file->all[file->count++];
        *one = (record){found, parent->data + at + sizeof found, parent->data + start,
                        .parent = parent};
        link = &one->next;
        at = start + padded(found.data_size);
        if (found.type == ARCHIVE_CHILD)
            read_children(file, one, depth + 1);
    }
    if (at != size) {
        parent->first = NULL;
        file->count = before;
    }
    return parent->first;
}

static bool read_records(records *file, const uint8_t *data, size_t size)
{
    if (size <= HEADER_SIZE || size > ROOM / 4)
        return false;
    memcpy(file->bytes, data + HEADER_SIZE, size - HEADER_SIZE);
    file->used = size;
    file->count = 1;
    file->all[0] = (record){{ARCHIVE_CHILD, 0, size - HEADER_SIZE}, .data = file->bytes};
    return read_children(file, file->all, 0);
}

/* `out` is zeros, or NULL to measure. */
static size_t write_data(const record *one, uint8_t *out)
{
    size_t size = 0;
    if (!one->first && out)
        memcpy(out, one->data, one->head.data_size);
    for (const record *child = one->first; child; child = child->next) {
        if (child->is_removed)
            continue;
        head written = child->head;
        size_t start = size + sizeof written + padded(written.name_size);
        written.data_size = write_data(child, out ? out + start : NULL);
        if (out) {
            memcpy(out + size, &written, sizeof written);
            memcpy(out + size + sizeof written, child->name, written.name_size);
        }
        size = start + padded(written.data_size);
    }
    return one->first ? size : one->head.data_size;
}

static size_t item_size(const record *one)
{
    uint32_t type = one->head.type;
    if (type == ARCHIVE_INT32 || type == ARCHIVE_FLOAT32)
        return 4;
    return type == ARCHIVE_INT64 || type == ARCHIVE_FLOAT64 ? 8 : 1;
}

static size_t count_items(const record *one)
{
    size_t texts = 0;
    if (one->head.type != ARCHIVE_TEXTS)
        return one->head.data_size / item_size(one);
    for (size_t at = 0; at < one->head.data_size; at++)
        texts += one->data[at] == 0;
    return texts;
}

/* Where an item starts, or for the count of items where the last ends. */
static size_t place_of(const record *one, size_t item)
{
    size_t at = 0;
    if (one->head.type != ARCHIVE_TEXTS)
        return item * item_size(one);
    while (item > 0)
        item -= one->data[at++] == 0;
    return at;
}

/* Puts `size` bytes in place of the items [begin, end). */
static void splice(records *file, record *one, size_t begin, size_t end, const void *fresh,
                   size_t size)
{
    size_t from = place_of(one, begin), to = place_of(one, end), rest = one->head.data_size - to;
    uint8_t *joined = file->bytes + file->used;
    if (file->used + from + size + rest > ROOM)
        return;
    memcpy(joined, one->data, from);
    memcpy(joined + from, fresh, size);
    memcpy(joined + from + size, one->data + to, rest);
    one->data = joined;
    one->head.data_size = from + size + rest;
    file->used += one->head.data_size;
}

static uint64_t draw_integer(uint64_t *random, uint64_t old, uint64_t other, size_t size)
{
    uint64_t sign = UINT64_C(1) << (8 * size - 1), power = sign >> draw(random, 8 * size);
    const uint64_t odd[] = {0,
                            1,
                            UINT64_MAX,
                            old + 1,
                            old - 1,
                            0 - old,
                            other,
                            other + 1,
                            sign,
                            sign - 1,
                            draw(random, 40),
                            old ^ power,
                            power,
                            power - 1,
                            INT32_MAX,
                            sign + draw(random, 8),
                            INT32_MAX - 1};
    return DRAW_FROM(random, odd);
}

static double draw_real(uint64_t *random, double other, double least, double most)
{
    const double odd[] = {0,       1,        0.5,   2,     other,  other + 1,
                          least,   most,     1e-20, 1e20,  0x1p31, 0x1p63,
                          FLT_MAX, INFINITY, NAN,   1e150, 1e-150, (double)draw(random, 40)};
    return DRAW_FROM(random, odd) * (draw(random, 4) ? 1 : -1);
}

static void change_number(uint64_t *random, record *one, size_t item)
{
    size_t size = item_size(one);
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {0}, other = {0};
    memcpy(&value, one->data + item * size, size);
    memcpy(&other, one->data + draw(random, count_items(one)) * size, size);
    if (one->head.type == ARCHIVE_FLOAT32) {
        double real = draw_real(random, other.narrow, FLT_TRUE_MIN, FLT_MAX);
        value.narrow = (float)(fabs(real) > FLT_MAX ? real * INFINITY : real);
    } else if (one->head.type == ARCHIVE_FLOAT64 || (size == 8 && !draw(random, 8))) {
        value.wide = draw_real(random, other.wide, DBL_TRUE_MIN, DBL_MAX);
    } else {
        value.bits = draw_integer(random, value.bits, other.bits, size);
    }
    size_t end = draw(random, 16) ? item + 1 : count_items(one);
    for (size_t i = end == item + 1 ? item : 0; i < end; i++)
        memcpy(one->data + i * size, &value, size);
}

static byte_run item_of(const record *one, size_t item)
{
    size_t begin = place_of(one, item);
    return (byte_run){one->data + begin, place_of(one, item + 1) - begin};
}

static void change_text(uint64_t *random, records *file, record *one, size_t item,
                        const record *like)
{
    uint8_t text[SLACK + 1];
    like = like && like->head.type == ARCHIVE_TEXTS && count_items(like) > 0 ? like : one;
    byte_run old = item_of(one, item), donor = item_of(like, draw(random, count_items(like)));
    if (old.size > SLACK || !draw(random, 3)) {
        splice(file, one, item, item + 1, donor.data, donor.size);
        return;
    }
    memcpy(text, old.data, old.size);
    donor.size--;
    size_t size = mutate_text(random, text, old.size - 1, SLACK, donor);
    text[size] = 0;
    splice(file, one, item, item + 1, text, size + 1);
}

/* Drops or repeats a run of items. Arrays of one length must often agree, so they may all change.
 */
static void change_length(uint64_t *random, records *file, record *one)
{
    size_t count = count_items(one), begin = draw(random, 4) ? draw(random, count) : 0;
    size_t end = draw(random, 2) ? MIN(begin + 1 + draw(random, 2), count) : count;
    bool drops = draw(random, 2), is_alone = draw(random, 2);
    for (record *each = one->parent->first->next; each; each = each->next) {
        if (each->first || (is_alone ? each != one : count_items(each) != count))
            continue;
        size_t from = place_of(each, begin);
        splice(file, each, drops ? begin : end, end, each->data + from,
               drops ? 0 : place_of(each, end) - from);
    }
}

static bool share_name(const record *a, const record *b)
{
    return a->head.name_size == b->head.name_size && !memcmp(a->name, b->name, a->head.name_size);
}

/* NULL if there is none. */
static record *draw_namesake(uint64_t *random, records *file, const record *one)
{
    size_t start = draw(random, file->count);
    for (size_t i = 0; i < file->count; i++) {
        record *other = &file->all[(start + i) % file->count];
        if (other->parent && one->parent && share_name(other, one))
            return other;
    }
    return NULL;
}

/* Last in its archive, where the sanitizer may see a read past its end. */
static void append_copy(records *file, record *parent, const record *one)
{
    record *last = parent->first, *copy = &file->all[file->count];
    for (; last->next; last = last->next)
        last->is_removed |= share_name(last, one);
    last->is_removed |= share_name(last, one);
    *copy = *one;
    copy->next = NULL;
    copy->is_removed = false;
    last->next = copy;
}

static void graft(uint64_t *random, records *file, records *donor)
{
    const record *given = &donor->all[1 + draw(random, donor->count - 1)];
    record *parent = draw_namesake(random, file, given->parent);
    if (given != given->parent->first)
        append_copy(file, parent && parent->first ? parent : file->all, given);
}

/* Options are many and few of them matter once a model is fitted, so they are drawn less. */
static record *draw_record(uint64_t *random, records *file)
{
    record *one = NULL;
    for (int tries = 0; tries < 4; tries++) {
        one = &file->all[1 + draw(random, file->count - 1)];
        const record *kind = one->parent->first;
        bool is_option = kind->head.name_size == sizeof "options" &&
                         !memcmp(kind->name, "options", sizeof "options");
        if (!is_option && one != kind && !one->first && count_items(one) > draw(random, 8))
            break;
    }
    return one;
}

static void change(uint64_t *random, records *file, records *donor)
{
    record *one = draw_record(random, file), *like = draw_namesake(random, donor, one);
    size_t way = draw(random, 32), count = count_items(one);
    if (way < 1)
        one->is_removed = true;
    else if (way < 2)
        append_copy(file, one->parent, one);
    else if (way < 5 || one->first || count == 0)
        graft(random, file, donor);
    else if (way < 9)
        change_length(random, file, one);
    else if (way < 12)
        LLVMFuzzerMutate(one->data, one->head.data_size, one->head.data_size);
    else if (one->head.type == ARCHIVE_TEXTS)
        change_text(random, file, one, draw(random, count), like);
    else
        change_number(random, one, draw(random, count));
}

size_t mutate_archive(uint64_t *random, uint8_t *data, size_t size, size_t most, byte_run donor)
{
    static records file, other;
    if (!draw(random, 256))
        return LLVMFuzzerMutate(data, size, most);
    if (draw(random, 32) && read_records(&file, data, size) &&
        read_records(&other, donor.data, donor.size)) {
        change(random, &file, &other);
        size_t changed = HEADER_SIZE + write_data(file.all, NULL);
        if (changed <= most) {
            size = changed;
            memset(data + HEADER_SIZE, 0, size - HEADER_SIZE);
            write_data(file.all, data + HEADER_SIZE);
        }
    } else {
        size = LLVMFuzzerMutate(data, size, most);
    }
    if (size >= HEADER_SIZE) {
        memcpy(data, donor.data, CHECKSUM_AT);
        memcpy(data + SIZE_AT, &(uint64_t){size - HEADER_SIZE}, sizeof(uint64_t));
        seal(data, (int64_t)size);
    }
    return size;
}
