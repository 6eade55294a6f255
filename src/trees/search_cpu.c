/* Searching for splits on the CPU, one feature of one node at a time. Only the bins that hold rows
 * are given places: an empty one would tie with the one before it, and lose. */
#include <stdlib.h>

#include "core/cpu.h"
#include "trees/ops.h"

enum { MASK_WORDS = MOST_BINS / 64, LEAST_PIECE = 4, KEPT_PIECE = 32768, BLOCK_ROWS = 256 };

typedef struct feature_search {
    const search_args *args;
    const open_node *node;
    int feature;
    int bins;
    bin_order order;
    int places;
    int32_t block_rows[BLOCK_ROWS]; /* the latest that were read of a node that is not counted */
    uint16_t block_bins[BLOCK_ROWS];
    uint16_t bin_at[MOST_BINS];
    pair_sum sums[MOST_BINS]; /* by bin, of one channel; set only for those that have places */
} feature_search;

/* With several channels a bin may be empty in one alone, so all get places. */
static void place_summed_bins(feature_search *search)
{
    bool takes_all = search->args->front.channels > 1;
    int places = 0;
    for (int bin = 0; bin < search->bins; bin++) {
        search->bin_at[places] = (uint16_t)bin;
        places += takes_all | (bin == MISSING_BIN) | !pair_is_zero(search->sums[bin]);
    }
    search->places = places;
}

static void place_block_bins(feature_search *search, int count)
{
    uint64_t seen[MASK_WORDS] = {UINT64_C(1) << MISSING_BIN};
    for (int i = 0; i < count; i++)
        seen[search->block_bins[i] / 64] |= UINT64_C(1) << search->block_bins[i] % 64;
    int places = 0;
    for (int word = 0; word * 64 < search->bins; word++)
        for (uint64_t bits = seen[word]; bits; bits &= bits - 1)
            search->bin_at[places++] = (uint16_t)(word * 64 + __builtin_ctzll(bits));
    search->places = places;
}

static void read_histogram(feature_search *search, int channel)
{
    histogram_source source =
        source_of(&search->args->front, search->node, channel, search->feature);
    if (source.kept)
        source = (histogram_source){.counted = source.kept};
    for (int bin = 0; bin < search->bins; bin++)
        search->sums[bin] = take_bin(&source, bin);
    if (channel == 0)
        place_summed_bins(search);
}

/* Scattered memory is read in loops of its own, where the cache misses overlap. */
static void fetch_block(feature_search *search, int32_t begin, int count)
{
    const bin_page page = search->args->page;
    const node_rows *rows = &search->node->rows;
    const int32_t *order = row_order(&search->args->front, &page, rows->tree, rows->depth);
    bin_column column = column_for(&page, rows, search->feature);
    for (int i = 0, feature = search->feature; i < count; i++) {
        int32_t row = search->block_rows[i] = order ? order[begin + i] : begin + i;
        search->block_bins[i] = (uint16_t)column_bin(&page, column, feature, row);
    }
}

static void add_block(feature_search *search, int channel, int count)
{
    const search_args *args = search->args;
    coarse_pair fetched[BLOCK_ROWS];
    for (int part = 0; part < args->front.parts; part++) {
        const coarse_pair *pairs =
            args->pairs +
            pairs_offset(&args->front, &args->page, search->node->rows.tree, channel, part);
        for (int i = 0; i < count; i++)
            fetched[i] = pairs[search->block_rows[i]];
        for (int i = 0; i < count; i++) {
            pair_sum *sum = &search->sums[search->block_bins[i]];
            *sum = add_pairs(*sum, part_sum(fetched[i], part));
        }
    }
}

static void read_many_rows(feature_search *search, int channel)
{
    const node_rows *rows = &search->node->rows;
    memset(search->sums, 0, (size_t)search->bins * sizeof *search->sums);
    for (int64_t begin = rows->begin; begin < rows->end; begin += BLOCK_ROWS) {
        int count = (int)MIN(BLOCK_ROWS, rows->end - begin);
        fetch_block(search, (int32_t)begin, count);
        add_block(search, channel, count);
    }
    if (channel == 0)
        place_summed_bins(search);
}

/* One block serves all channels, and only its bins are cleared: a few rows cost a few steps. */
static void read_rows(feature_search *search, int channel)
{
    int count = search->node->rows.end - search->node->rows.begin;
    if (count > BLOCK_ROWS) {
        read_many_rows(search, channel);
        return;
    }
    if (channel == 0) {
        fetch_block(search, search->node->rows.begin, count);
        place_block_bins(search, count);
    }
    for (int place = 0; place < search->places; place++)
        search->sums[search->bin_at[place]] = (pair_sum){0, 0};
    add_block(search, channel, count);
}

typedef struct ranked_bin {
    double weight;
    int bin;
} ranked_bin;

static int compare_ranks(const void *first, const void *second)
{
    const ranked_bin *a = first;
    const ranked_bin *b = second;
    return a->weight != b->weight ? (a->weight > b->weight) - (a->weight < b->weight)
                                  : a->bin - b->bin;
}

/* Returns how many places are the missing bin's or hold rows. */
static int rank_bins(feature_search *search)
{
    judge by = judge_of(&search->args->front, true, search->node->rows.node, search->feature, 0);
    ranked_bin ranked[MOST_BINS];
    int held = 0;
    for (int place = 0; place < search->places; place++) {
        int bin = search->bin_at[place];
        ranked[place] = (ranked_bin){rank_weight(&by, bin, search->sums[bin]), bin};
        held += ranked[place].weight < INFINITY;
    }
    qsort(ranked, (size_t)search->places, sizeof *ranked, compare_ranks);
    for (int place = 0; place < search->places; place++)
        search->bin_at[place] = (uint16_t)ranked[place].bin;
    return held;
}

/* Reads a channel, and returns its sums before the first place. The first sets `all_places`, the
 * number that is_candidate takes. */
static candidate_sums read_channel(feature_search *search, int channel, int *all_places)
{
    if (search->node->counted == NOT_COUNTED)
        read_rows(search, channel);
    else
        read_histogram(search, channel);
    if (channel == 0)
        *all_places = search->order == BY_WEIGHT ? rank_bins(search) : search->bins;
    candidate_sums sums = {.missing = search->sums[MISSING_BIN]};
    for (int place = 0; place < search->places; place++)
        sums.total = add_pairs(sums.total, search->sums[search->bin_at[place]]);
    return sums;
}

/* Moves the sums on to the `index`th place that is listed, and returns its number among all. */
PORTABLE int advance(const feature_search *search, bin_order order, int index, candidate_sums *sums)
{
    int bin = search->bin_at[index];
    sums->through =
        add_pairs(order == ONE_APART && index ? sums->missing : sums->through, search->sums[bin]);
    return order == BY_WEIGHT ? index : bin;
}

static void begin_search(feature_search *search, const search_args *args, const open_node *node,
                         int feature)
{
    search->args = args;
    search->node = node;
    search->feature = feature;
    search->bins = feature_bins(&args->front.layout, feature);
    search->order = order_of(&args->front, feature);
    search->places = 0;
}

/* For a channel with free weights that is neither first nor last: most of a forest's classes. */
static void add_free_channel(const feature_search *search, judge by, candidate_sums sums,
                             int all_places, candidate *earlier)
{
    const split_rules rules = *by.rules;
    by.rules = &rules;
    by.is_general = false;
    bin_order order = search->order;
    for (int index = 0, places = search->places; index < places; index++)
        if (is_candidate(&rules, order, advance(search, order, index, &sums), all_places))
            add_to_candidate(&earlier[index], &by, &sums);
}

/* The candidates of earlier channels wait in memory; the last channel, usually the only one,
 * finishes each in registers. */
PORTABLE split_key best_split(feature_search *search, bool is_general)
{
    const frontier *front = &search->args->front;
    const split_rules rules = front->rules;
    bin_order order = is_general ? search->order : BY_VALUE;
    int channels = is_general ? front->channels : 1;
    candidate earlier[MOST_BINS];
    double parent_score = 0;
    split_key best = KEY_CONSTANT;
    int all_places = 0;
    int rank = tie_rank(front, &search->node->rows, search->feature);
    for (int channel = 0; channel < channels; channel++) {
        candidate_sums sums = read_channel(search, channel, &all_places);
        judge by = judge_of(front, is_general, search->node->rows.node, search->feature, channel);
        by.rules = &rules;
        bool tallies = is_general && is_tally(front, channel);
        parent_score += tallies ? 0 : judge_leaf(&by, sums.total).score;
        if (channel > 0 && channel + 1 < channels && rules.criterion == CRITERION_SECOND_ORDER &&
            rules.max_delta_step == 0) {
            add_free_channel(search, by, sums, all_places, earlier);
            continue;
        }
        for (int index = 0; index < search->places; index++) {
            int place = advance(search, order, index, &sums);
            if (!is_candidate(&rules, order, place, all_places))
                continue;
            candidate splits = channel ? earlier[index] : (candidate){0};
            if (tallies)
                tally_candidate(&splits, rules.min_child_rows, &sums);
            else
                add_to_candidate(&splits, &by, &sums);
            if (channel + 1 < channels)
                earlier[index] = splits;
            else
                best = fold_max(best, candidate_key(&splits, &by, parent_score, rank, place));
        }
    }
    return best;
}

static split_key search_feature(const search_args *args, const open_node *node, int feature)
{
    feature_search search;
    begin_search(&search, args, node, feature);
    return search_is_general(args) ? best_split(&search, true) : best_split(&search, false);
}

/* Children may use other features than their parent, so its histogram is kept whole. */
static void keep_histograms(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const frontier *front = opaque;
    int64_t size = histogram_size(front);
    for (int64_t index = begin / size; index * size < end; index++) {
        histogram_source source = source_of(front, &front->open[index], 0, 0);
        int64_t last = source.kept ? MIN(end - index * size, size) : 0;
        for (int64_t bin = MAX(begin - index * size, 0); bin < last; bin++)
            take_bin(&source, bin);
    }
}

static void search_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const search_args *args = opaque;
    const frontier *front = &args->front;
    for (int64_t index = begin; index < end; index++) {
        open_node *node = &front->open[index / front->sample.by_node];
        if (node->rows.has_too_few)
            continue;
        int feature = feature_at(front, &node->rows, (int32_t)(index % front->sample.by_node));
        if (may_interact(front, &node->rows, feature))
            fold_atomically(&node->best, search_feature(args, node, feature), fold_max);
    }
}

risq_status search_splits_cpu(const executor *on, const search_splits_args *args)
{
    const frontier *front = &args->front;
    int64_t bins = front->sizes->counted * histogram_size(front);
    int64_t items = (int64_t)front->sizes->open * front->sample.by_node;
    parallel_for(on, bins, even_grain(on, bins, KEPT_PIECE), keep_histograms, front);
    parallel_for(on, items, even_grain(on, items, LEAST_PIECE), search_piece, args);
    return RISQ_OK;
}

static void write_set(const feature_search *search, int rule, int all_places)
{
    const bin_sets *sets = &search->args->front.sets;
    uint16_t place_of[MOST_BINS];
    for (int bin = 0; bin < search->bins; bin++)
        place_of[bin] = (uint16_t)(search->order == BY_WEIGHT ? all_places : bin);
    for (int place = 0; search->order == BY_WEIGHT && place < search->places; place++)
        place_of[search->bin_at[place]] = (uint16_t)place;
    uint32_t *set = set_of(sets, search->node->rows.node);
    memset(set, 0, (size_t)sets->words * sizeof *set);
    for (int bin = 0; bin < search->bins; bin++)
        set[bin / SET_WORD_BITS] |=
            (uint32_t)category_goes_right(search->order, rule, place_of[bin], all_places)
            << bin % SET_WORD_BITS;
}

static int count_ties(const feature_search *search, int place)
{
    for (int index = 0; index < search->places; index++)
        if (search->bin_at[index] > place && search->sums[search->bin_at[index]].hessian)
            return search->bin_at[index] - place;
    return search->bins - place;
}

static void describe_split(const search_args *args, open_node *node, split_key key)
{
    feature_search search;
    begin_search(&search, args, node, key_feature(&args->front, &node->rows, key));
    int rule = key_rule(key);
    int all_places = 0;
    for (int channel = 0; channel < args->front.channels; channel++) {
        candidate_sums sums = read_channel(&search, channel, &all_places);
        for (int index = 0; index < search.places; index++)
            if (advance(&search, search.order, index, &sums) == rule / 2)
                describe_channel(&args->front, node->rows.node, channel, rule, &sums);
        if (channel == 0 && should_centre(&args->front, search.order, node->best))
            node->best = centred_key(&node->rows, key, count_ties(&search, rule / 2), search.bins);
    }
    if (search.order != BY_VALUE)
        write_set(&search, rule, all_places);
}

static void settle_piece(const void *opaque, int64_t begin, int64_t end, int thread)
{
    (void)thread;
    const search_args *args = opaque;
    const frontier *front = &args->front;
    for (open_node *node = front->open + begin; node < front->open + end; node++) {
        for (int32_t place = front->sample.by_node;
             should_look_further(front, &node->rows, node->best, place); place++) {
            int feature = feature_at(front, &node->rows, place);
            if (may_interact(front, &node->rows, feature))
                node->best = search_feature(args, node, feature);
        }
        split_key key = key_to_describe(front, &node->rows, node->best);
        if (key != KEY_CONSTANT)
            describe_split(args, node, key);
    }
}

risq_status settle_splits_cpu(const executor *on, const settle_splits_args *args)
{
    int32_t open = args->front.sizes->open;
    parallel_for(on, open, even_grain(on, open, LEAST_PIECE), settle_piece, args);
    return RISQ_OK;
}
