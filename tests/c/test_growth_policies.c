/* Limits on leaves, samples of features and dropped rows, against the trees grown without them. */
#include "growing.h"

enum { MOST_QUEUED = 4096 };

/* Cuts a whole tree back to the splits that taking one at a time would make. */
static void keep_first_splits(problem *whole, int32_t root, int32_t splits, bool best_first)
{
    int32_t queue[MOST_QUEUED] = {root};
    int count = 1;
    for (; splits > 0; splits--) {
        int next = -1;
        for (int i = 0; i < count; i++)
            if (whole->branches[queue[i]].left &&
                (next < 0 || (best_first && whole->gains[queue[i]] > whole->gains[queue[next]])))
                next = i;
        if (next < 0)
            break;
        int32_t left = whole->branches[queue[next]].left;
        memmove(queue + next, queue + next + 1, (size_t)(count - next - 1) * sizeof *queue);
        queue[count - 1] = left;
        queue[count++] = left + 1;
    }
    for (int i = 0; i < count; i++)
        whole->branches[queue[i]].left = 0;
}

static risq_status a_limit_on_leaves_gives_the_tree_of_one_split_at_a_time(risq_context *context,
                                                                           risq_context *caller)
{
    (void)caller;
    const int32_t limits[] = {1, 2, 7, 31, 200, 1000};
    for (int i = 0; i < 8 * COUNT_OF(limits); i += trial_step()) {
        problem whole = usual;
        whole.rows = 700;
        whole.is_category[1] = true;
        whole.directions[2] = 1;
        whole.plan.trees = 2;
        whole.plan.small_rows = 100;
        whole.plan.is_best_first = i % 2;
        whole.plan.max_depth = i / 2 % 2 * 7;
        whole.plan.histogram_bytes = i / 4 % 2;
        TRY(grow(context, &whole));
        problem limited = whole;
        limited.plan.max_leaves = limits[i / 8];
        TRY(grow(context, &limited));
        for (int32_t tree = 0; tree < whole.plan.trees; tree++) {
            keep_first_splits(&whole, tree, limits[i / 8] - 1, whole.plan.is_best_first);
            CHECK(digest_of(&limited, tree) == digest_of(&whole, tree));
        }
    }
    return RISQ_OK;
}

static risq_status a_shuffle_is_a_fair_permutation(risq_context *context, risq_context *caller)
{
    (void)caller;
    enum { COUNT = 7, DRAWS = 42000 };
    for (int32_t count = 1; count <= 300; count++) {
        bool seen[300] = {false};
        for (int32_t place = 0; place < count; place++) {
            int32_t item = shuffled(place, count, derived_key(1, (uint64_t)count));
            CHECK(item >= 0 && item < count && !seen[item]);
            seen[item] = true;
        }
    }
    /* Each ordered pair is expected 1,000 times, with a standard deviation of 31. */
    int pairs[COUNT][COUNT] = {{0}};
    for (uint64_t draw = 0; draw < DRAWS; draw++)
        pairs[shuffled(0, COUNT, derived_key(2, draw))][shuffled(1, COUNT, derived_key(2, draw))]++;
    for (int first = 0; first < COUNT; first++)
        for (int second = 0; second < COUNT; second++)
            CHECK(first == second || fabs(pairs[first][second] - 1000.0) < 150);
    return RISQ_OK;
}

enum { SAMPLED_DEPTH = 7 };

static void note_features(const problem *p, int32_t node, uint64_t *by_depth)
{
    branch split = p->branches[node];
    if (!split.left)
        return;
    *by_depth |= UINT64_C(1) << split.feature;
    note_features(p, split.left, by_depth + 1);
    note_features(p, split.left + 1, by_depth + 1);
}

static risq_status trees_and_levels_keep_to_samples_of_their_own(risq_context *context,
                                                                 risq_context *caller)
{
    (void)caller;
    problem p = usual;
    p.features = 14;
    p.bins = 256;
    p.plan.trees = 6;
    p.plan.max_depth = SAMPLED_DEPTH;
    p.plan.sample = (feature_sample){.by_tree = 6, .by_level = 3, .by_node = 2, .seed = 5};
    TRY(grow(context, &p));
    uint64_t by_forest = 0;
    int most_by_level = 0;
    int most_by_tree = 0;
    for (int32_t tree = 0; tree < p.plan.trees; tree++) {
        uint64_t by_depth[SAMPLED_DEPTH] = {0};
        uint64_t by_tree = 0;
        note_features(&p, tree, by_depth);
        for (int depth = 0; depth < SAMPLED_DEPTH; depth++) {
            most_by_level = MAX(most_by_level, __builtin_popcountll(by_depth[depth]));
            by_tree |= by_depth[depth];
        }
        most_by_tree = MAX(most_by_tree, __builtin_popcountll(by_tree));
        by_forest |= by_tree;
    }
    CHECK(most_by_level == 3 && most_by_tree == 6 && __builtin_popcountll(by_forest) > 6);
    return RISQ_OK;
}

/* Only the first feature varies. */
static risq_status a_node_looks_past_constant_features_if_asked(risq_context *context,
                                                                risq_context *caller)
{
    (void)caller;
    problem all = usual;
    TRY(draw_rows(context, &all));
    for (int64_t i = 0; i < all.rows * all.features; i++)
        all.cells[i] = i % all.features ? 1 : all.cells[i];
    TRY(grow(context, &all));
    problem sampled = all;
    sampled.plan.sample.by_node = 1;
    sampled.plan.small_rows = 100;
    TRY(grow(context, &sampled));
    CHECK(digest_of(&sampled, 0) != digest_of(&all, 0));
    sampled.plan.sample.looks_further = true;
    TRY(grow(context, &sampled));
    CHECK(digest_of(&sampled, 0) == digest_of(&all, 0));
    return RISQ_OK;
}

/* The widest levels have more splits than a batch holds. */
static risq_status how_the_work_is_arranged_does_not_change_the_trees(risq_context *context,
                                                                      risq_context *caller)
{
    (void)caller;
    problem first = usual;
    first.rows = 2500;
    first.features = 6;
    first.bins = 64;
    first.absent_share = 4;
    first.is_category[0] = first.is_category[3] = true;
    first.plan = (grower_plan){.trees = MAX(70 / trial_step(), 2),
                               .channels = 1,
                               .parts = 1,
                               .rules.max_cat_threshold = 5,
                               .sample = {.by_tree = 5, .by_node = 2, .looks_further = true}};
    TRY(grow(context, &first));
    problem other = first;
    other.plan.drops_rows = true;
    other.plan.small_rows = 30;
    other.plan.histogram_bytes = 1;
    TRY(grow(context, &other));
    for (int32_t tree = 0; tree < first.plan.trees; tree++)
        CHECK(digest_of(&first, tree) && digest_of(&other, tree) == digest_of(&first, tree));
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_limit_on_leaves_gives_the_tree_of_one_split_at_a_time),
        TEST(a_shuffle_is_a_fair_permutation),
        TEST(trees_and_levels_keep_to_samples_of_their_own),
        TEST(a_node_looks_past_constant_features_if_asked),
        TEST(how_the_work_is_arranged_does_not_change_the_trees),
    };
    return run_tests(tests, COUNT_OF(tests));
}
