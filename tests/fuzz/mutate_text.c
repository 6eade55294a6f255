/* Text is changed a phrase at a time: a word, a quotation, a sign, or brackets with the word before
 * them. */
#include <ctype.h>

#include "mutate.h"

typedef struct phrase {
    size_t begin;
    size_t size;
} phrase;

// clang-format off
static const char *const odd_phrases[] = {
    "0", "1", "-1", "2", "-0.0", "0.5", "1.0", "64", "65", "65536", "2147483647", "2147483648",
    "4294967296", "9007199254740993", "9223372036854775807", "9223372036854775808",
    "-9223372036854775808", "18446744073709551615", "1e-320", "1e-40", "1e19", "3e38", "1e308",
    "-1e308", "1e999", "nan", "inf", "null", "true", "false", "all", "0s", "1ns", "1h30m", "106751d",
    "106752d", "9223372036854775807ns", "9999999999999999999d", "''", "'0000-01-01'",
    "'9999-12-31 23:59:59.999999999-23:59'", "'1677-09-21 00:12:44'", "'2262-04-11 23:47:16'", "é", ""};
// clang-format on

static bool is_in_word(uint8_t letter)
{
    return isalnum(letter) || letter == '_' || letter == '.' || letter > 127;
}

static size_t end_of_brackets(const uint8_t *text, size_t size, size_t at)
{
    int depth = 0;
    do
        depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
    while (++at < size && depth > 0);
    return at;
}

static phrase draw_phrase(uint64_t *random, const uint8_t *text, size_t size)
{
    size_t begin = draw(random, size), end = begin;
    while (begin > 0 && is_in_word(text[begin]) && is_in_word(text[begin - 1]))
        begin--;
    while (end < size && is_in_word(text[end]))
        end++;
    if (end < size && (text[end] == '(' || text[end] == '[') && draw(random, 2))
        return (phrase){begin, end_of_brackets(text, size, end) - begin};
    if (end == begin && end < size) {
        const uint8_t *quote = memchr(text + end + 1, '\'', size - end - 1);
        end = text[end] == '\'' && quote ? (size_t)(quote - text) + 1 : end + 1;
    }
    return (phrase){begin, end - begin};
}

/* A line with the break before it, or an argument with the comma before it. */
static phrase draw_item(uint64_t *random, const uint8_t *text, size_t size, uint8_t mark)
{
    size_t begin = draw(random, size);
    while (begin < size && text[begin] != mark && !(mark == ',' && text[begin] == ')'))
        begin++;
    size_t end = begin + (begin < size && text[begin] == mark);
    while (end < size && text[end] != mark && !(mark == ',' && text[end] == ')'))
        end = text[end] == '(' ? end_of_brackets(text, size, end) : end + 1;
    return (phrase){begin, end - begin};
}

static size_t replace(uint8_t *text, size_t size, size_t most, phrase old, const void *fresh,
                      size_t fresh_size)
{
    uint8_t copy[1024];
    if (fresh_size > sizeof copy || size - old.size + fresh_size > most)
        return size;
    memcpy(copy, fresh, fresh_size);
    memmove(text + old.begin + fresh_size, text + old.begin + old.size,
            size - old.begin - old.size);
    memcpy(text + old.begin, copy, fresh_size);
    return size - old.size + fresh_size;
}

static size_t graft_item(uint64_t *random, uint8_t *text, size_t size, size_t most, byte_run donor)
{
    uint8_t mark = draw(random, 2) ? ',' : '\n';
    phrase old = draw_item(random, text, size, mark);
    phrase fresh = draw_item(random, donor.data, donor.size, mark);
    old.size *= draw(random, 2);
    return replace(text, size, most, old, donor.data + fresh.begin, fresh.size);
}

/* Repeats what comes before a phrase, and what comes after, which nests or chains it deeply. */
static size_t repeat_around(uint64_t *random, uint8_t *text, size_t size, size_t most, phrase old)
{
    static const char *const sides[][2] = {
        {"(", ")"},  {"-", ""},     {"not ", ""},  {"", " + 1"},
        {"", ", 1"}, {"abs(", ")"}, {"lag(", ")"}, {"zscore(", ", over=2)"}};
    const char *const *side = DRAW_FROM(random, sides);
    for (size_t times = 1 + draw(random, draw(random, 8) ? 3 : 120); times > 0; times--) {
        size_t before = strlen(side[0]), after = strlen(side[1]);
        if (size + before + after > most)
            break;
        size = replace(text, size, most, (phrase){old.begin + old.size, 0}, side[1], after);
        size = replace(text, size, most, (phrase){old.begin, 0}, side[0], before);
        old.size += before + after;
    }
    return size;
}

size_t mutate_text(uint64_t *random, uint8_t *data, size_t size, size_t most, byte_run donor)
{
    size_t way = draw(random, 16);
    if (way < 3)
        return LLVMFuzzerMutate(data, size, most);
    if (way < 6)
        return graft_item(random, data, size, most, donor);
    phrase old = draw_phrase(random, data, size);
    if (way < 7)
        return repeat_around(random, data, size, most, old);
    if (way < 11) {
        const char *odd = DRAW_FROM(random, odd_phrases);
        return replace(data, size, most, old, odd, strlen(odd));
    }
    if (way < 12)
        donor = (byte_run){data, size};
    phrase fresh = draw_phrase(random, donor.data, donor.size);
    return replace(data, size, most, old, donor.data + fresh.begin, fresh.size);
}
