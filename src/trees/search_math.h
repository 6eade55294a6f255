/* Searching one feature of one node: what the backends share.
 *
 * A feature's bins are put in *places*, the missing one first, and a candidate is a place. A
 * number's bins keep their order, and those up to the place go left. Few categories also keep their
 * order, and the one at the place goes left alone. More are ranked by their weights, which puts the
 * best division of them between two places (Fisher, 1958); those with no rows come last, and follow
 * the missing values. */
#ifndef TREES_SEARCH_MATH_H
#define TREES_SEARCH_MATH_H

#include "trees/frontier.h"

/* For both search_splits and settle_splits. */
typedef struct search_args {
    frontier front;
    bin_page page;
    const coarse_pair *pairs; /* see pairs_offset */
    int32_t most_open;
    int32_t most_counted; /* of those */
} search_args;

/* Whether anything is asked for beyond one channel of dense numbers with free weights. */
PORTABLE bool search_is_general(const search_args *args)
{
    const frontier *front = &args->front;
    return args->page.sparse.spans || front->channels > 1 || front->sets.words || front->ranges ||
           front->rules.max_delta_step > 0 || front->rules.criterion != CRITERION_SECOND_ORDER;
}

PORTABLE int feature_at(const frontier *front, const node_rows *rows, int32_t place)
{
    if (front->sample.by_node == front->layout.features)
        return place;
    return sampled_feature(&front->sample, front->layout.features, front->tree_keys[rows->tree],
                           rows->depth, rows->key, place);
}

/* Whether the feature is on the node's path already, or in one group with all that are. */
PORTABLE bool may_interact(const frontier *front, const node_rows *rows, int feature)
{
    const constraints *limits = &front->limits;
    if (!limits->groups || rows->depth == 0)
        return true;
    for (int64_t word = 0; word < limits->group_words; word++) {
        const uint64_t *groups = limits->groups + word;
        uint64_t shared = groups[(int64_t)feature * limits->group_words];
        for (int32_t node = rows->node; node >= front->trees;) {
            node = front->parents[node];
            int64_t earlier = front->branches[node].feature;
            if (earlier == feature)
                return true;
            shared &= groups[earlier * limits->group_words];
        }
        if (shared)
            return true;
    }
    return false;
}

/* Where one feature of one channel of a counted node's histogram comes from and goes to. */
typedef struct histogram_source {
    const pair_sum *counted;
    const pair_sum *parent; /* or NULL */
    pair_sum *kept;         /* NULL if no child will need it */
} histogram_source;

PORTABLE histogram_source source_of(const frontier *front, const open_node *node, int channel,
                                    int feature)
{
    int64_t size = histogram_size(front);
    int64_t offset = (int64_t)channel * front->layout.total_bins + front->layout.offsets[feature];
    histogram_source source = {front->counts + node->counted * size + offset, NULL, NULL};
    if (node->parent_slot != NO_SLOT)
        source.parent = front->slots + node->parent_slot * size + offset;
    if (node->kept_slot != NO_SLOT)
        source.kept = front->slots + node->kept_slot * size + offset;
    return source;
}

PORTABLE pair_sum take_bin(const histogram_source *source, int64_t bin)
{
    pair_sum sum = source->counted[bin];
    if (source->parent)
        sum = subtract_pairs(source->parent[bin], sum);
    if (source->kept)
        source->kept[bin] = sum;
    return sum;
}

/* One feature of a dense page, in whichever copy has a node's rows in the fewest cache lines. */
typedef struct bin_column {
    const uint8_t *bins;
    int64_t stride; /* in bytes */
} bin_column;

PORTABLE bin_column column_for(const bin_page *page, const node_rows *rows, int feature)
{
    enum { CLOSE_ROWS = 64 };
    bin_column none = {NULL, 0};
    if (page->sparse.spans)
        return none;
    bin_column by_row = {(const uint8_t *)page->by_row + (feature << page->wide),
                         (int64_t)page->row_stride << page->wide};
    bin_column by_feature = {
        (const uint8_t *)page->by_feature + (feature * page->rows << page->wide), 1 << page->wide};
    return (int64_t)(rows->end - rows->begin) * CLOSE_ROWS < page->rows ? by_row : by_feature;
}

PORTABLE int column_bin(const bin_page *page, bin_column column, int feature, int32_t row)
{
    if (page->sparse.spans)
        return sparse_bin(&page->sparse, feature, row);
    const uint8_t *bin = column.bins + row * column.stride;
    return page->wide ? *(const uint16_t *)bin : *bin;
}

typedef enum bin_order { BY_VALUE, ONE_APART, BY_WEIGHT } bin_order;

PORTABLE bin_order order_of(const frontier *front, int feature)
{
    if (!is_category(front, feature))
        return BY_VALUE;
    int categories = feature_bins(&front->layout, feature) - 1;
    return categories < front->rules.max_cat_to_onehot ? ONE_APART : BY_WEIGHT;
}

/* What BY_WEIGHT sorts by, from the first channel. Ties go by bin. */
PORTABLE double rank_weight(const judge *by, int bin, pair_sum sum)
{
    if (bin == MISSING_BIN)
        return -INFINITY;
    if (pair_is_zero(sum))
        return INFINITY;
    real_pair real = to_real(sum, by->steps);
    return real.hessian < by->rules->min_ranked_weight ? 0 : free_weight(by->rules, real);
}

/* `places` counts all the bins, or for BY_WEIGHT the missing one and those with rows. */
PORTABLE bool is_candidate(const split_rules *rules, bin_order order, int place, int places)
{
    int beyond = places - 1 - place;
    if (order == ONE_APART)
        return beyond >= 0;
    return beyond > 0 && (order == BY_VALUE || rules->max_cat_threshold == 0 ||
                          MIN(place, beyond) <= rules->max_cat_threshold);
}

/* Where the split with `rule` sends the category at `place`. */
PORTABLE bool category_goes_right(bin_order order, int rule, int place, int places)
{
    if (place == MISSING_BIN || place >= places)
        return !(rule & 1);
    return order == ONE_APART ? place != rule / 2 : place > rule / 2;
}

PORTABLE judge judge_of(const frontier *front, bool is_general, int32_t node, int feature,
                        int channel)
{
    judge by = {&front->rules, coarse_steps(front->largest, front->parts, 1), is_general,
                any_value(), 0};
    if (is_general && channel == 0 && front->ranges) {
        by.range = front->ranges[node];
        by.direction = (int)front->limits.directions[feature];
    }
    return by;
}

PORTABLE bool is_tally(const frontier *front, int channel)
{
    return front->has_tally && channel == front->channels - 1;
}

PORTABLE void describe_channel(const frontier *front, int64_t node, int channel, int rule,
                               const candidate_sums *sums)
{
    if (!front->sums)
        return;
    front->sums[node * front->channels + channel] = sums->total;
    front->left_sums[node * front->channels + channel] = left_sum(sums, rule & 1);
}

PORTABLE bool should_look_further(const frontier *front, const node_rows *rows, split_key best,
                                  int32_t place)
{
    return front->sample.looks_further && !rows->has_too_few && best == KEY_CONSTANT &&
           place < front->sample.by_level;
}

/* The split to describe, or KEY_CONSTANT for none. A root's sums come from no parent, so one that
 * stays a leaf describes the first split of feature 0. */
PORTABLE split_key key_to_describe(const frontier *front, const node_rows *rows, split_key best)
{
    if (key_splits(best))
        return front->sums || is_category(front, key_feature(front, rows, best)) ? best
                                                                                 : KEY_CONSTANT;
    split_key first = PLACE_MASK ^ (split_key)tie_rank(front, rows, 0) << RULE_BITS;
    return front->sums && rows->depth == 0 ? SIGN_BIT | first : KEY_CONSTANT;
}

PORTABLE bool should_centre(const frontier *front, bin_order order, split_key best)
{
    return front->rules.shares_ties && order == BY_VALUE && key_splits(best) && key_rule(best) > 1;
}

/* Moves a split to the middle of the `ties` places, from its own on, that divide the rows alike. */
PORTABLE split_key centred_key(const node_rows *rows, split_key key, int ties, int bins)
{
    int step = MIN((ties - (int)(rows->key & 1)) / 2, bins - 2 - key_rule(key) / 2);
    return key - 2 * (split_key)step;
}

#endif
