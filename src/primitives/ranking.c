#include "primitives/ranking.h"

#include <stdlib.h>

static int compare_items(const void *left, const void *right)
{
    const ranked_item *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->tie != b->tie)
        return a->tie < b->tie ? -1 : 1;
    return (a->item > b->item) - (a->item < b->item);
}

ranked_item highest_first(double score, int64_t item)
{
    return is_nan(score) ? (ranked_item){INFINITY, 1, item} : (ranked_item){-score, 0, item};
}

void sort_items(ranked_item *items, int64_t count)
{
    qsort(items, (size_t)count, sizeof *items, compare_items);
}
