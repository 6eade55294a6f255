#include "trees/leaf_limit.h"

#include "trees/ops.h"

enum {
    GUESSES_PER_SPLIT = 3,
    /* A step looks ahead by this fraction of the splits that are not yet certain. A card pays more
     * for a step than for a wrong guess, and the host the other way round. */
    CARD_FORESIGHT = 1,
    HOST_FORESIGHT = 4
};

typedef struct known_node {
    open_node open;
    int32_t left; /* 0 until it is closed */
    bool is_kept; /* the latest rehearsal split it */
} known_node;

/* A node's turn comes sooner with a higher gain, then with an earlier arrival. */
typedef struct turn {
    double gain;
    int32_t arrival;
    int32_t node;
} turn;

struct leaf_limit {
    known_node *known;
    turn *heap;
    open_node *listed; /* on their way to or from the device */
    int32_t *pruned;
    int32_t nodes;
    int32_t heap_size;
    int32_t arrivals;
    int64_t guesses_left;
};

static int64_t most_guesses(const grower_plan *plan)
{
    return (int64_t)plan->trees * (plan->max_leaves - 1) * GUESSES_PER_SPLIT;
}

int64_t most_limited_nodes(const grower_plan *plan)
{
    return plan->trees * (INT64_C(2) * plan->max_leaves - 1) + 2 * most_guesses(plan);
}

risq_status leaf_limit_create(risq_context *context, const grower *g, leaf_limit **created)
{
    TRY(HOST_SCRATCH(context, *created, 1));
    TRY(HOST_SCRATCH(context, (*created)->known, g->most_nodes));
    TRY(HOST_SCRATCH(context, (*created)->pruned, g->most_nodes));
    TRY(HOST_SCRATCH(context, (*created)->heap, g->plan.max_leaves));
    return HOST_SCRATCH(context, (*created)->listed, INT64_C(2) * g->front.most_batch);
}

void forget_nodes(const grower *g)
{
    leaf_limit *limit = g->limit;
    memset(limit->known, 0, (size_t)limit->nodes * sizeof *limit->known);
    limit->nodes = g->plan.trees;
    limit->guesses_left = most_guesses(&g->plan);
}

risq_status note_open_nodes(risq_context *context, const grower *g, int32_t count)
{
    leaf_limit *limit = g->limit;
    TRY(DOWNLOAD(context, limit->listed, g->front.open, count));
    for (int32_t i = 0; i < count; i++)
        limit->known[limit->listed[i].rows.node].open = limit->listed[i];
    return RISQ_OK;
}

static bool is_sooner(turn a, turn b)
{
    return a.gain != b.gain ? a.gain > b.gain : a.arrival < b.arrival;
}

static void join_queue(const grower *g, int32_t node)
{
    leaf_limit *limit = g->limit;
    split_key best = limit->known[node].open.best;
    if (!key_splits(best))
        return;
    turn added = {g->plan.is_best_first ? key_gain(best) : 0, limit->arrivals++, node};
    int32_t place = limit->heap_size++;
    for (; place > 0 && is_sooner(added, limit->heap[(place - 1) / 2]); place = (place - 1) / 2)
        limit->heap[place] = limit->heap[(place - 1) / 2];
    limit->heap[place] = added;
}

static known_node *next_in_queue(leaf_limit *limit)
{
    turn *heap = limit->heap;
    known_node *next = &limit->known[heap[0].node];
    turn moved = heap[--limit->heap_size];
    int64_t place = 0;
    for (int64_t child = 1; child < limit->heap_size; place = child, child = 2 * child + 1) {
        child += child + 1 < limit->heap_size && is_sooner(heap[child + 1], heap[child]);
        if (!is_sooner(heap[child], moved))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moved;
    return next;
}

/* False if the step has no room for it. */
static bool add_to_step(const grower *g, const known_node *node, limited_step *step)
{
    const frontier *front = &g->front;
    bool waits = will_wait(front, &node->open);
    bool is_large = waits && size_of(front, &node->open.rows) == LARGE;
    if (step->closed == front->most_batch ||
        step->large_splits + is_large > front->most_large_batch)
        return false;
    g->limit->listed[step->closed++] = node->open;
    step->splits += waits;
    step->large_splits += is_large;
    return true;
}

/* Splits one tree a node at a time, as far as is known. The first node that is not closed yet is
 * certain to be split. Later ones are guesses, since its descendants may take their turns. */
static void rehearse(const grower *g, int32_t tree, int foresight, limited_step *step)
{
    leaf_limit *limit = g->limit;
    int32_t turns = g->plan.max_leaves - 1;
    bool is_guessing = false;
    limit->heap_size = limit->arrivals = 0;
    join_queue(g, tree);
    for (; turns > 0 && limit->heap_size > 0; turns--) {
        known_node *node = next_in_queue(limit);
        node->is_kept = true;
        if (node->left) {
            join_queue(g, node->left);
            join_queue(g, node->left + 1);
            continue;
        }
        if ((is_guessing && limit->guesses_left == 0) || !add_to_step(g, node, step))
            return;
        if (is_guessing)
            limit->guesses_left--;
        else
            turns = (int32_t)ceiling_division(turns, foresight);
        is_guessing = true;
    }
}

risq_status close_promising_nodes(risq_context *context, const grower *g, limited_step *step)
{
    leaf_limit *limit = g->limit;
    *step = (limited_step){0};
    for (int32_t node = 0; node < limit->nodes; node++)
        limit->known[node].is_kept = false;
    for (int32_t tree = 0; tree < g->plan.trees; tree++)
        rehearse(g, tree, context->device == RISQ_HOST ? HOST_FORESIGHT : CARD_FORESIGHT, step);
    if (step->closed == 0)
        return RISQ_OK;
    for (int32_t i = 0; i < step->closed; i++, limit->nodes += 2)
        limit->known[limit->listed[i].rows.node].left = limit->nodes;
    scope_mark mark = scope_open(context);
    const open_node *chosen;
    TRY(UPLOAD(context, chosen, limit->listed, step->closed));
    TRY(RUN(context, trees, select_splits, .front = g->front, .chosen = chosen,
            .most_closed = step->closed));
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status prune_to_limit(risq_context *context, const grower *g)
{
    const leaf_limit *limit = g->limit;
    int32_t count = 0;
    for (int32_t node = 0; node < limit->nodes; node++)
        if (limit->known[node].left && !limit->known[node].is_kept)
            limit->pruned[count++] = node;
    scope_mark mark = scope_open(context);
    const int32_t *nodes;
    TRY(UPLOAD(context, nodes, limit->pruned, count));
    TRY(RUN(context, trees, prune_nodes, .branches = g->front.branches, .nodes = nodes,
            .count = count));
    scope_close(context, mark);
    return RISQ_OK;
}
