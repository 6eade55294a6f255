/* A node of a growing tree, and which way it sends a bin. */
#ifndef TREES_BRANCH_H
#define TREES_BRANCH_H

#include "bins/page.h"
#include "bins/sets.h"

enum { BY_CATEGORY = 1 << 15 };

typedef struct __attribute__((aligned(8))) branch {
    int32_t left;     /* the right child follows it; 0 in a leaf */
    uint16_t feature; /* no model has more */
    /* Twice the last bin that goes left, plus 1 if missing values go left. Or BY_CATEGORY. */
    uint16_t rule;
} branch;

/* For each node that splits by category, a bit for each bin that goes right, MISSING_BIN too. */
typedef struct bin_sets {
    uint32_t *bits; /* [node][words] */
    int32_t words;  /* 0 if no feature is a category */
} bin_sets;

PORTABLE uint32_t *set_of(const bin_sets *sets, int64_t node)
{
    return sets->bits + node * sets->words;
}

/* What it takes to send a page's rows through splits. */
typedef struct router {
    bin_page page;
    bin_sets sets;
} router;

/* The usual case: dense bins of a byte, kept twice, and no categories. */
PORTABLE bool is_plain(const router *rows)
{
    return !rows->page.sparse.spans && !rows->page.wide && !rows->page.is_lean && !rows->sets.words;
}

/* A copy. With `plain` a constant true, code that uses it has no tests for the other cases. */
PORTABLE router specialised(router rows, bool plain)
{
    if (plain) {
        rows.page.sparse.spans = NULL;
        rows.page.wide = rows.page.is_lean = false;
        rows.sets.words = 0;
    }
    return rows;
}

/* If missing values go right, their bin wraps around to the top: a number needs no test for it. */
PORTABLE bool goes_right(const router *rows, int32_t node, branch split, int bin)
{
    if (rows->sets.words && split.rule == BY_CATEGORY)
        return set_holds(set_of(&rows->sets, node), bin);
    unsigned shift = !(split.rule & 1);
    return bin - shift >= (split.rule >> 1) + 1 - shift;
}

#endif
