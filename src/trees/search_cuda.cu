/* Searching for splits on the card. A block takes one feature of one node, and a thread one place,
 * whose running sum comes from a scan. Each warp offers its best key to the node. A small node's
 * rows are first summed into the bins of that one feature, in shared memory. */
#include "core/cuda.cuh"
#include "trees/ops.h"

enum { ROWS_IN_FLIGHT = 4, LEAST_THREADS = 128, NARROW_THREADS = MOST_NARROW_BINS };
enum { NARROW_BLOCKS = RESIDENT_BLOCKS(NARROW_THREADS, 6) };

/* The block's shared memory has this much for each thread, as three arrays. */
enum { THREAD_BYTES = sizeof(pair_sum) + sizeof(double) + 2 * sizeof(uint32_t) };

/* A counted node visits all its tree's features, since its children may need their histograms. */
PORTABLE int64_t search_items(const frontier *front, int32_t open, int32_t counted)
{
    return (int64_t)counted * front->sample.by_tree +
           (int64_t)(open - counted) * front->sample.by_node;
}

typedef struct search_item {
    open_node *node;
    int32_t place; /* see sampled_feature */
} search_item;

/* The batch is small enough for an item's number to fit in 32 bits. */
PORTABLE search_item item_at(const frontier *front, int32_t counted, uint32_t index)
{
    uint32_t places = (uint32_t)front->sample.by_tree;
    open_node *nodes = front->open;
    if (index >= counted * places) {
        index -= counted * places;
        places = (uint32_t)front->sample.by_node;
        nodes += counted;
    }
    search_item item = {nodes + index / places, (int32_t)(index % places)};
    return item;
}

static __device__ pair_sum warp_running_sum(pair_sum sum)
{
    UNROLL
    for (int distance = 1; distance < WARP; distance *= 2) {
        pair_sum below = {__shfl_up_sync(FULL_WARP, sum.gradient, distance),
                          __shfl_up_sync(FULL_WARP, sum.hessian, distance)};
        if (threadIdx.x % WARP >= distance)
            sum = add_pairs(sum, below);
    }
    return sum;
}

static __device__ split_key warp_best(unsigned long long key)
{
    UNROLL
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        key = fold_max(key, __shfl_xor_sync(FULL_WARP, key, distance));
    return key;
}

/* Every thread of the block calls each of these. */
template <bool GENERAL> struct feature_search {
    const search_args &args;
    const open_node &node;
    int feature;
    int bins;
    bin_order order;
    int places;
    int own_place; /* of this thread's bin */
    bool is_empty; /* this thread's place, in the latest channel */

    __device__ feature_search(const search_args &given, const open_node &open, int chosen)
        : args(given), node(open), feature(chosen), bins(feature_bins(&given.front.layout, chosen)),
          order(GENERAL ? order_of(&given.front, chosen) : BY_VALUE), places(bins),
          own_place(threadIdx.x)
    {
    }

    static __device__ pair_sum *ranked_sums()
    {
        extern __shared__ pair_sum shared[];
        return shared;
    }

    static __device__ double *rank_weights()
    {
        return (double *)(ranked_sums() + blockDim.x);
    }

    /* [gradient or hessian][bin]. A small node has too few rows to overflow it. */
    static __device__ uint32_t *table()
    {
        return (uint32_t *)(rank_weights() + blockDim.x);
    }

    /* Each thread has several rows in flight. Past the end it reads the last again. */
    __device__ void add_rows(const coarse_pair *pairs) const
    {
        bin_page page = args.page;
        if (!GENERAL)
            page.sparse.spans = NULL;
        const int32_t *in_order = row_order(&args.front, &page, node.rows.tree, node.rows.depth);
        bin_column column = column_for(&page, &node.rows, feature);
        uint32_t end = node.rows.end;
        for (uint32_t first = node.rows.begin + threadIdx.x; first < end;
             first += ROWS_IN_FLIGHT * blockDim.x) {
            int32_t rows[ROWS_IN_FLIGHT];
            coarse_pair pair[ROWS_IN_FLIGHT];
            int bin[ROWS_IN_FLIGHT];
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
                uint32_t place = MIN(first + i * blockDim.x, end - 1);
                rows[i] = in_order ? in_order[place] : place;
            }
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
                pair[i] = pairs[rows[i]];
                bin[i] = column_bin(&page, column, feature, rows[i]);
            }
            UNROLL
            for (int i = 0; i < ROWS_IN_FLIGHT; i++) {
                if (first + i * blockDim.x < end) {
                    atomicAdd(table() + bin[i], (uint32_t)coarse_gradient(pair[i]));
                    atomicAdd(table() + blockDim.x + bin[i], coarse_hessian(pair[i]));
                }
            }
        }
    }

    __device__ pair_sum own_bin(int channel) const
    {
        pair_sum sum = {0, 0};
        if (node.counted != NOT_COUNTED) {
            histogram_source source = source_of(&args.front, &node, channel, feature);
            return threadIdx.x < bins ? take_bin(&source, threadIdx.x) : sum;
        }
        uint32_t *own = table() + threadIdx.x;
        for (int part = 0; part < args.front.parts; part++) {
            own[0] = own[blockDim.x] = 0;
            __syncthreads();
            add_rows(args.pairs +
                     pairs_offset(&args.front, &args.page, node.rows.tree, channel, part));
            __syncthreads();
            sum.gradient += part_unit(part) * (int32_t)own[0];
            sum.hessian += part_unit(part) * own[blockDim.x];
        }
        return sum;
    }

    /* A bin's place is the number of bins that come before it. */
    __device__ void rank_bins(pair_sum own)
    {
        judge by = judge_of(&args.front, true, node.rows.node, feature, 0);
        double weight = rank_weights()[threadIdx.x] = rank_weight(&by, threadIdx.x, own);
        places = __syncthreads_count(weight < INFINITY);
        if (threadIdx.x >= bins)
            return;
        own_place = 0;
        for (int bin = 0; bin < bins; bin++) {
            double other = rank_weights()[bin];
            own_place += other < weight || (other == weight && bin < threadIdx.x);
        }
    }

    /* The sums at this thread's place. */
    __device__ candidate_sums read_channel(int channel)
    {
        __shared__ pair_sum warp_sums[MOST_BINS / WARP];
        __shared__ pair_sum missing;
        pair_sum own = own_bin(channel);
        if (order == BY_WEIGHT) {
            if (channel == 0)
                rank_bins(own);
            ranked_sums()[own_place] = own;
            __syncthreads();
            own = ranked_sums()[threadIdx.x];
        }
        is_empty = pair_is_zero(own);
        pair_sum through = warp_running_sum(own);
        if (GENERAL)
            __syncthreads(); /* the channel or the feature before has been read */
        if (threadIdx.x == MISSING_BIN)
            missing = own;
        if (threadIdx.x % WARP == WARP - 1)
            warp_sums[threadIdx.x / WARP] = through;
        __syncthreads();
        candidate_sums sums = {missing, through, {0, 0}};
        for (int warp = 0; warp * WARP < bins; warp++) {
            if (warp == threadIdx.x / WARP)
                sums.through = add_pairs(through, sums.total);
            sums.total = add_pairs(sums.total, warp_sums[warp]);
        }
        if (order == ONE_APART && threadIdx.x != MISSING_BIN)
            sums.through = add_pairs(sums.missing, own);
        return sums;
    }

    /* Of this thread's warp. */
    __device__ split_key best_split()
    {
        const frontier *front = &args.front;
        candidate splits = {};
        double parent_score = 0;
        judge by;
        for (int channel = 0; channel < (GENERAL ? front->channels : 1); channel++) {
            by = judge_of(front, GENERAL, node.rows.node, feature, channel);
            candidate_sums sums = read_channel(channel);
            /* An empty bin ties with the one before it, and loses. */
            if (!is_candidate(&front->rules, order, threadIdx.x, places) || (!GENERAL && is_empty))
                continue;
            if (GENERAL && is_tally(front, channel)) {
                tally_candidate(&splits, front->rules.min_child_rows, &sums);
            } else {
                parent_score += judge_leaf(&by, sums.total).score;
                add_to_candidate(&splits, &by, &sums);
            }
        }
        return warp_best(candidate_key(&splits, &by, parent_score,
                                       tie_rank(front, &node.rows, feature), threadIdx.x));
    }

    __device__ int count_ties(int place, int64_t own_hessian) const
    {
        __shared__ int64_t left_hessian;
        if (threadIdx.x == place)
            left_hessian = own_hessian;
        __syncthreads();
        return __syncthreads_count(threadIdx.x >= place && threadIdx.x < bins &&
                                   own_hessian == left_hessian);
    }

    /* `best` is the node's, which may be no split. */
    __device__ void describe(int rule, split_key best, split_key *centred)
    {
        const frontier *front = &args.front;
        for (int channel = 0; channel < front->channels; channel++) {
            candidate_sums sums = read_channel(channel);
            if (threadIdx.x == rule / 2)
                describe_channel(front, node.rows.node, channel, rule, &sums);
            if (channel == 0 && should_centre(front, order, best)) {
                int ties = count_ties(rule / 2, sums.through.hessian);
                if (threadIdx.x == 0)
                    *centred = centred_key(&node.rows, best, ties, bins);
            }
        }
        if (order == BY_VALUE)
            return;
        uint32_t word = __ballot_sync(
            FULL_WARP, threadIdx.x < bins && category_goes_right(order, rule, own_place, places));
        if (threadIdx.x % WARP == 0 && threadIdx.x / WARP < front->sets.words)
            set_of(&front->sets, node.rows.node)[threadIdx.x / WARP] = word;
    }
};

/* A block mostly waits for memory, so small ones are held to the registers that let many run. */
template <bool GENERAL, int MOST_THREADS>
static __global__
__launch_bounds__(MOST_THREADS,
                  MOST_THREADS == NARROW_THREADS
                      ? NARROW_BLOCKS
                      : 1) void search_kernel(const __grid_constant__ search_args args)
{
    const frontier *front = &args.front;
    int32_t counted = front->sizes->counted;
    if (blockIdx.x >= search_items(front, front->sizes->open, counted))
        return;
    search_item item = item_at(front, counted, blockIdx.x);
    const open_node &node = *item.node;
    if (node.rows.has_too_few)
        return;
    feature_search<GENERAL> search(args, node, feature_at(front, &node.rows, item.place));
    if (item.place < front->sample.by_node && may_interact(front, &node.rows, search.feature)) {
        split_key best = search.best_split();
        if (threadIdx.x % WARP == 0 && best != KEY_CONSTANT)
            atomicMax((unsigned long long *)&item.node->best, best);
    } else if (node.kept_slot != NO_SLOT) {
        for (int channel = 0; channel < front->channels; channel++)
            search.own_bin(channel);
    }
}

static __global__
__launch_bounds__(MOST_BINS) void settle_kernel(const __grid_constant__ search_args args)
{
    __shared__ split_key warp_keys[WARP];
    const frontier *front = &args.front;
    if (blockIdx.x >= front->sizes->open)
        return;
    open_node &node = front->open[blockIdx.x];
    split_key best = node.best;
    for (int32_t place = front->sample.by_node; should_look_further(front, &node.rows, best, place);
         place++) {
        feature_search<true> search(args, node, feature_at(front, &node.rows, place));
        if (!may_interact(front, &node.rows, search.feature))
            continue;
        best = search.best_split();
        if (threadIdx.x % WARP == 0)
            warp_keys[threadIdx.x / WARP] = best;
        __syncthreads();
        unsigned lane = threadIdx.x % WARP;
        best = warp_best(lane < blockDim.x / WARP ? warp_keys[lane] : KEY_CONSTANT);
        if (threadIdx.x == 0)
            node.best = best;
    }
    split_key key = key_to_describe(front, &node.rows, best);
    if (key != KEY_CONSTANT)
        feature_search<true>(args, node, key_feature(front, &node.rows, key))
            .describe(key_rule(key), best, &node.best);
}

/* A thread a bin, or more to read rows with while there are too few blocks to fill the card. */
static int block_threads(const executor *on, const search_args *args, int64_t blocks)
{
    int threads = (int)ceiling_division(args->front.layout.most_bins, WARP) * WARP;
    if (args->most_counted == args->most_open)
        return threads;
    int readers = MOST_BINS;
    while (readers > LEAST_THREADS && blocks * readers > on->multiprocessors * MOST_BINS)
        readers /= 2;
    return MAX(threads, readers);
}

risq_status search_splits_cuda(const executor *on, const search_splits_args *args)
{
    int64_t blocks = search_items(&args->front, args->most_open, args->most_counted);
    int threads = block_threads(on, args, blocks);
    auto kernel = search_is_general(args)    ? search_kernel<true, MOST_BINS>
                  : threads > NARROW_THREADS ? search_kernel<false, MOST_BINS>
                                             : search_kernel<false, NARROW_THREADS>;
    kernel<<<(unsigned)blocks, threads, threads * THREAD_BYTES, stream_of(on)>>>(*args);
    return RISQ_OK;
}

risq_status settle_splits_cuda(const executor *on, const settle_splits_args *args)
{
    int threads = block_threads(on, args, args->most_open);
    settle_kernel<<<args->most_open, threads, threads * THREAD_BYTES, stream_of(on)>>>(*args);
    return RISQ_OK;
}
