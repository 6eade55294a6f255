#include "trees/constraints.h"

#include <stdlib.h>

#define SPACES " \t\r\n"

enum { GROUP_WORD_BITS = 64, MOST_GROUPS = 4096 };

typedef struct reader {
    risq_context *context;
    const training_set *set;
    const char *next;
    char *word; /* the latest; as long as the whole text */
    bool is_quoted;
} reader;

static risq_status start_reading(risq_context *context, const training_set *set, const char *text,
                                 reader *r)
{
    *r = (reader){context, set, text, NULL, false};
    return HOST_SCRATCH(context, r->word, (int64_t)strlen(text) + 1);
}

static char peek(reader *r)
{
    r->next += strspn(r->next, SPACES);
    return *r->next;
}

static bool accept(reader *r, char symbol)
{
    bool is_there = peek(r) == symbol;
    r->next += is_there && symbol;
    return is_there;
}

static risq_status expected(reader *r, const char *what)
{
    return peek(r) ? FAIL(r->context, RISQ_INVALID, "expected %s at \"%.40s\"", what, r->next)
                   : FAIL(r->context, RISQ_INVALID, "expected %s at the end", what);
}

/* Takes an opening bracket if there is one, and gives the one that closes it, or 0. */
static char open_list(reader *r)
{
    return (char)(accept(r, '(') ? ')' : accept(r, '[') ? ']' : accept(r, '{') ? '}' : 0);
}

/* After an item of a list. */
static risq_status pass_comma(reader *r, char closer)
{
    if (accept(r, ',') || peek(r) == closer)
        return RISQ_OK;
    return expected(r, closer ? "a comma or a closing bracket" : "a comma");
}

static risq_status read_word(reader *r, const char *what)
{
    char quote = peek(r);
    size_t size = 0;
    r->is_quoted = quote && strchr("`'\"", quote);
    if (r->is_quoted) {
        for (r->next++; *r->next != quote || *++r->next == quote; r->next++) {
            if (!*r->next)
                return expected(r, "a closing quote");
            r->word[size++] = *r->next;
        }
    } else {
        size = strcspn(r->next, SPACES ",:()[]{}`'\"");
        if (size == 0)
            return expected(r, what);
        memcpy(r->word, r->next, size);
        r->next += size;
    }
    r->word[size] = '\0';
    return RISQ_OK;
}

static bool word_is_integer(const reader *r, long long *value)
{
    char *end;
    *value = strtoll(r->word, &end, 10);
    return !r->is_quoted && *end == '\0';
}

static risq_status word_as_feature(const reader *r, int64_t *feature)
{
    const risq_frame *features = r->set->features;
    long long place;
    if (!word_is_integer(r, &place))
        return frame_place(r->context, features, r->word, feature);
    if (place < 0 || place >= features->width)
        return FAIL(r->context, RISQ_INVALID, "there is no feature %.40s. They are 0 to %lld.",
                    r->word, (long long)features->width - 1);
    *feature = place;
    return RISQ_OK;
}

static risq_status set_direction(const reader *r, int64_t feature, int8_t *directions)
{
    long long direction;
    const char *name = r->set->features->names[feature];
    if (!word_is_integer(r, &direction) || direction < -1 || direction > 1)
        return FAIL(r->context, RISQ_INVALID,
                    "\"%.200s\" must have 1 (rising), -1 (falling) or 0 (free), not \"%.40s\"",
                    name, r->word);
    if (direction && r->set->category_counts && r->set->category_counts[feature])
        return FAIL(r->context, RISQ_INVALID,
                    "\"%.200s\" is categorical, so it has no order to follow. Leave it free, or "
                    "give it as numbers.",
                    name);
    if (directions[feature] && directions[feature] != direction)
        return FAIL(r->context, RISQ_INVALID, "\"%.200s\" is given two directions", name);
    directions[feature] = (int8_t)direction;
    return RISQ_OK;
}

/* As in XGBoost, a list may stop short of the last features, which are then free. */
static risq_status read_directions(reader *r, int8_t *directions)
{
    int64_t width = r->set->features->width;
    bool has_names = false;
    char closer = open_list(r);
    for (int64_t item = 0; !accept(r, closer); item++) {
        int64_t feature = item;
        TRY(read_word(r, has_names ? "a feature" : "1, -1 or 0"));
        has_names = item == 0 ? peek(r) == ':' : has_names;
        if (has_names) {
            TRY(word_as_feature(r, &feature));
            if (!accept(r, ':'))
                return expected(r, "a colon");
            TRY(read_word(r, "1, -1 or 0"));
        } else if (item >= width) {
            return FAIL(r->context, RISQ_INVALID,
                        "there are more directions than the %lld features", (long long)width);
        }
        TRY(set_direction(r, feature, directions));
        TRY(pass_comma(r, closer));
    }
    return peek(r) ? expected(r, "nothing more") : RISQ_OK;
}

risq_status parse_monotone(risq_context *context, const char *text, const training_set *set,
                           constraints *parsed)
{
    int64_t width = set->features->width;
    reader r;
    int8_t *directions;
    TRY(start_reading(context, set, text, &r));
    TRY(HOST_SCRATCH(context, directions, width));
    TRY(read_directions(&r, directions));
    for (int64_t feature = 0; feature < width; feature++)
        if (directions[feature])
            return UPLOAD(context, parsed->directions, directions, width);
    return RISQ_OK;
}

/* Counts the groups, and marks their members in `groups` unless it is NULL. */
static risq_status read_groups(reader r, uint64_t *groups, int32_t words, int32_t *count)
{
    char closer = open_list(&r);
    for (*count = 0; !accept(&r, closer); ++*count) {
        char inner = open_list(&r);
        if (!inner)
            return expected(&r, "a group, as in [[0, 1], [2, 3]],");
        if (*count == MOST_GROUPS)
            return FAIL(r.context, RISQ_INVALID, "there can be at most %d groups", MOST_GROUPS);
        while (!accept(&r, inner)) {
            int64_t feature;
            TRY(read_word(&r, "a feature"));
            TRY(word_as_feature(&r, &feature));
            if (groups)
                groups[feature * words + *count / GROUP_WORD_BITS] |= UINT64_C(1)
                                                                      << *count % GROUP_WORD_BITS;
            TRY(pass_comma(&r, inner));
        }
        TRY(pass_comma(&r, closer));
    }
    return peek(&r) ? expected(&r, "nothing more") : RISQ_OK;
}

static risq_status parse_interaction(risq_context *context, const char *text,
                                     const training_set *set, constraints *parsed)
{
    reader r;
    int32_t count;
    uint64_t *groups;
    TRY(start_reading(context, set, text, &r));
    TRY(read_groups(r, NULL, 0, &count));
    if (count == 0)
        return RISQ_OK;
    parsed->group_words = (int32_t)ceiling_division(count, GROUP_WORD_BITS);
    int64_t size = set->features->width * parsed->group_words;
    TRY(HOST_SCRATCH(context, groups, size));
    TRY(read_groups(r, groups, parsed->group_words, &count));
    return UPLOAD(context, parsed->groups, groups, size);
}

risq_status parse_constraints(risq_context *context, const char *monotone, const char *interaction,
                              const training_set *set, constraints *parsed)
{
    *parsed = (constraints){0};
    if (monotone)
        TRY(locate(context, parse_monotone(context, monotone, set, parsed),
                   "monotone_constraints"));
    if (interaction)
        TRY(locate(context, parse_interaction(context, interaction, set, parsed),
                   "interaction_constraints"));
    return RISQ_OK;
}
