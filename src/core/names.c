#include "core/names.h"

#include <stdio.h>

enum { LONGEST_COMPARED = 64 };

static bool same_letter(char a, char b)
{
    bool is_letter = (a | 32) >= 'a' && (a | 32) <= 'z';
    return a == b || (is_letter && (a ^ b) == 32);
}

/* Insertions, deletions, substitutions and swaps of neighbours; letter case is free. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int table[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
                best = MIN(best, table[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void suggestion_offer(suggestion *search, const char *candidate)
{
    int wrong_length = (int)strnlen(search->wrong, LONGEST_COMPARED);
    int length = (int)strnlen(candidate, LONGEST_COMPARED);
    int distance = edit_distance(search->wrong, wrong_length, candidate, length);
    bool near_enough = distance <= (MAX(wrong_length, length) + 1) / 3;
    if (near_enough && (!search->nearest || distance < search->distance)) {
        search->nearest = candidate;
        search->distance = distance;
    }
}

risq_status fail_unknown_name(risq_context *context, const char *noun, const suggestion *search)
{
    if (!search->nearest)
        return FAIL(context, RISQ_INVALID, "no %s \"%.200s\"", noun, search->wrong);
    return FAIL(context, RISQ_INVALID, "no %s \"%.200s\". Did you mean \"%.200s\"?", noun,
                search->wrong, search->nearest);
}

bool texts_agree(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

int find_choice(const char *given, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (texts_agree(given, choices[i]))
            return i;
    return -1;
}

risq_status refuse_choice(risq_context *context, const char *name, const char *given,
                          const char *const *choices)
{
    char listed[MESSAGE_SIZE / 2] = "";
    for (int i = 0; choices[i]; i++) {
        const char *joint = i == 0 ? "" : choices[i + 1] ? ", " : " or ";
        size_t used = strlen(listed);
        snprintf(listed + used, sizeof listed - used, "%s\"%s\"", joint, choices[i]);
    }
    return FAIL(context, RISQ_INVALID, "%s must be %s, not \"%.100s\"", name, listed,
                given ? given : "");
}

risq_status choose_among(risq_context *context, const char *name, const char *given,
                         const char *const *choices, int *chosen)
{
    *chosen = find_choice(given, choices);
    return *chosen < 0 ? refuse_choice(context, name, given, choices) : RISQ_OK;
}
