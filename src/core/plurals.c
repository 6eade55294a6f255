#include "core/plurals.h"

#include <ctype.h>
#include <stdio.h>

/* Those that only drop their "s", with a space on either side of each. */
static const char NOUNS[] =
    " assets bars candidates clusters columns components dates dimensions events features fields "
    "folds ids iterations keys labels loans neighbours nodes outputs predictions rounds rows "
    "samples scenarios steps sweeps symbols terms times trees values weights ";

/* No singular is longer than its plural. */
typedef struct wording {
    const char *plural;
    const char *singular;
} wording;

static const wording ODD_NOUNS[] = {
    {"categories", "category"}, {"classes", "class"}, {"passes", "pass"}};
static const wording AFTER_A_NOUN[] = {{" are", " is"}, {" have", " has"}, {" were", " was"}};
static const wording BEFORE_A_COUNT[] = {{"there are 1", "there is 1"},
                                         {"there are only 1", "there is only 1"}};

/* If the plural is at `at`, and ends a word. */
static bool make_singular(kept_notice *kept, size_t at, wording words)
{
    size_t before = strlen(words.plural), after = strlen(words.singular);
    char *text = kept->text + at;
    if (strncmp(text, words.plural, before) != 0 || isalnum((unsigned char)text[before]))
        return false;
    memcpy(text, words.singular, after);
    memmove(text + after, text + before, strlen(text + before) + 1);
    if (kept->notice.row_offset > (int64_t)at)
        kept->notice.row_offset -= (int64_t)(before - after);
    return true;
}

static size_t word_length(const char *text)
{
    return strspn(text, "abcdefghijklmnopqrstuvwxyz");
}

static bool make_noun_singular(kept_notice *kept, size_t at)
{
    char spaced[32];
    size_t length = word_length(kept->text + at);
    snprintf(spaced, sizeof spaced, " %.*s ", (int)length, kept->text + at);
    if (strstr(NOUNS, spaced))
        return make_singular(kept, at + length - 1, (wording){"s", ""});
    for (int i = 0; i < COUNT_OF(ODD_NOUNS); i++)
        if (make_singular(kept, at, ODD_NOUNS[i]))
            return true;
    return false;
}

/* A count of 1 ends before `end`. */
static void fit_words(kept_notice *kept, size_t end)
{
    if (kept->text[end] == ' ' && make_noun_singular(kept, end + 1))
        for (int i = 0; i < COUNT_OF(AFTER_A_NOUN); i++)
            make_singular(kept, end + 1 + word_length(kept->text + end + 1), AFTER_A_NOUN[i]);
    for (int i = 0; i < COUNT_OF(BEFORE_A_COUNT); i++)
        if (end >= strlen(BEFORE_A_COUNT[i].plural))
            make_singular(kept, end - strlen(BEFORE_A_COUNT[i].plural), BEFORE_A_COUNT[i]);
}

/* From the last count to the first, so that a change moves none that is still to be found. */
void fit_words_to_counts(kept_notice *kept, const char *format, va_list values)
{
    char lead[MESSAGE_SIZE], text[MESSAGE_SIZE];
    for (size_t at = strlen(format); at-- > 0;) {
        int size = strncmp(format + at, "%d", 2) == 0     ? 2
                   : strncmp(format + at, "%lld", 4) == 0 ? 4
                                                          : 0;
        if (size == 0)
            continue;
        va_list again;
        snprintf(lead, sizeof lead, "%.*s", (int)at + size, format);
        va_copy(again, values);
        size_t end = (size_t)vsnprintf(text, sizeof text, lead, again);
        va_end(again);
        if (end < sizeof text && text[end - 1] == '1' && (end == 1 || text[end - 2] == ' '))
            fit_words(kept, end);
    }
}
