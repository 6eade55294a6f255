/* Passes are chosen from the last to the first, each taking all the windows that no window still
 * unplaced reads. So a window waits as long as it can, which is how most come to share a pass. */
#include "features/passes/plan.h"

#include "features/passes/excerpt.h"

/* More parts of a key would not spread its rows any better. */
enum { MOST_HASHED_KEYS = 4 };

typedef struct planner {
    risq_context *context;
    const risq_features *features;
    const node *nodes;
    int32_t node_count;
    task_run windows;
    int32_t *pass_of_node; /* counted from the last, until all are chosen */
    int32_t *leaders;      /* by pass: a window that has exactly its key */
    int32_t count;
    /* By node. */
    bool *is_awaited;  /* by a window that has no pass yet */
    int32_t *weights;  /* of a list of keys: the free windows that ask by it */
    int32_t *ready_in; /* the first pass in which it can be computed */
    bool *is_kept;
} planner;

static int32_t asking_keys(const node *window)
{
    int32_t of = window->operands[WINDOW_OF];
    return of == NO_OPERAND ? window->operands[WINDOW_KEYS] : of;
}

/* How far from the end of a list of keys one is, or -1. */
static int find_key(const node *nodes, int32_t list, int32_t key)
{
    for (int place = 0; list != NO_OPERAND; list = nodes[list].operands[0], place++)
        if (nodes[list].operands[1] == key)
            return place;
    return -1;
}

/* Windows with no key share only with each other, or they would stop the rest being grouped. */
static bool can_follow(const node *nodes, const node *leader, const node *window)
{
    int32_t list = asking_keys(leader), longer = asking_keys(window);
    if (leader->table != window->table || (list == NO_OPERAND) != (longer == NO_OPERAND))
        return false;
    for (; list != NO_OPERAND; list = nodes[list].operands[0])
        if (find_key(nodes, longer, nodes[list].operands[1]) < 0)
            return false;
    return true;
}

static bool is_free(const planner *p, const task *each)
{
    int32_t number = each->fields[TASK_NODE];
    return p->pass_of_node[number] == NO_PASS && !p->is_awaited[number];
}

static void mark_awaited(planner *p)
{
    memset(p->is_awaited, 0, (size_t)p->node_count * sizeof *p->is_awaited);
    for (int32_t number = p->node_count - 1; number >= 0; number--) {
        const node *each = &p->nodes[number];
        bool waits = each->operation == DO_WINDOW && p->pass_of_node[number] == NO_PASS;
        for (int i = 0; i < MOST_OPERANDS && (waits || p->is_awaited[number]); i++)
            if (each->operands[i] != NO_OPERAND)
                p->is_awaited[each->operands[i]] = true;
    }
}

/* A window over all of the past cannot be cut by time, so it keeps the whole of its key. */
static bool joins(const planner *p, const node *leader, const task *each)
{
    return is_free(p, each) && can_follow(p->nodes, leader, each->window) &&
           (!is_endless(p->features->graph, each) || can_follow(p->nodes, each->window, leader));
}

static int64_t count_followers(const planner *p, const node *leader)
{
    int64_t count = 0;
    for (int64_t i = 0; i < p->windows.count; i++)
        count += joins(p, leader, &p->windows.first[i]);
    return count;
}

/* The commonest key, or the shortest within it if that takes more. NULL if no window is left. */
static const node *choose_leader(planner *p)
{
    const node *commonest = NULL;
    int32_t most = 0;
    memset(p->weights, 0, (size_t)(p->node_count + 1) * sizeof *p->weights);
    for (int64_t i = 0; i < p->windows.count; i++) {
        const task *each = &p->windows.first[i];
        int32_t *weight = &p->weights[asking_keys(each->window) + 1];
        if (is_free(p, each) && ++*weight > most) {
            most = *weight;
            commonest = each->window;
        }
    }
    if (!commonest)
        return NULL;
    const node *shortest = commonest;
    for (int64_t i = 0; i < p->windows.count; i++) {
        const task *each = &p->windows.first[i];
        if (is_free(p, each) && can_follow(p->nodes, each->window, shortest))
            shortest = each->window;
    }
    return count_followers(p, shortest) > count_followers(p, commonest) ? shortest : commonest;
}

static void choose_passes(planner *p)
{
    for (int32_t number = 0; number < p->node_count; number++)
        p->pass_of_node[number] = NO_PASS;
    for (;; p->count++) {
        mark_awaited(p);
        const node *leader = choose_leader(p);
        if (!leader)
            break;
        p->leaders[p->count] = (int32_t)(leader - p->nodes);
        for (int64_t i = 0; i < p->windows.count; i++) {
            const task *each = &p->windows.first[i];
            if (joins(p, leader, each))
                p->pass_of_node[each->fields[TASK_NODE]] = p->count;
        }
    }
    for (int64_t i = 0; i < p->windows.count; i++) {
        int32_t *home = &p->pass_of_node[p->windows.first[i].fields[TASK_NODE]];
        *home = p->count - 1 - *home;
    }
}

static int32_t pass_of_feature(const planner *p, int32_t feature)
{
    int32_t ready = p->ready_in[p->features->graph->expressions[feature].root];
    return ready == NO_PASS ? MAX(p->count - 1, 0) : ready;
}

/* A window is kept if the last pass that reads it is not its own. */
static risq_status find_kept(planner *p)
{
    const graph *parsed = p->features->graph;
    int32_t *last_read;
    TRY(HOST_SCRATCH(p->context, last_read, p->node_count));
    for (int32_t number = 0; number < p->node_count; number++) {
        const int32_t *operands = p->nodes[number].operands;
        p->ready_in[number] = p->pass_of_node[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (operands[i] != NO_OPERAND)
                p->ready_in[number] = MAX(p->ready_in[number], p->ready_in[operands[i]]);
    }
    for (int32_t i = 0; i < parsed->expression_count; i++)
        last_read[parsed->expressions[i].root] = pass_of_feature(p, i);
    for (int32_t number = p->node_count - 1; number >= 0; number--) {
        const int32_t *operands = p->nodes[number].operands;
        int32_t home = p->pass_of_node[number];
        int32_t reads_in = home == NO_PASS ? last_read[number] : home;
        p->is_kept[number] = home != NO_PASS && last_read[number] > home;
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (operands[i] != NO_OPERAND)
                last_read[operands[i]] = MAX(last_read[operands[i]], reads_in);
    }
    return RISQ_OK;
}

/* A window that is kept must not be narrowed to the features' type, so it counts as read. */
static risq_status schedule_pass(risq_context *context, pass *made)
{
    const graph *parsed = made->outputs->graph;
    bool *is_kept;
    TRY(schedule_windows(context, parsed, all_expressions(parsed), &made->order));
    TRY(HOST_SCRATCH(context, is_kept, parsed->node_count));
    for (int32_t i = made->feature_count; i < parsed->expression_count; i++)
        is_kept[parsed->expressions[i].root] = true;
    for (int64_t i = 0; i < made->order.tasks.count; i++) {
        task *each = (task *)&made->order.tasks.first[i];
        each->is_read |= is_kept[each->fields[TASK_NODE]];
    }
    return RISQ_OK;
}

static risq_status make_outputs(const planner *p, int32_t number, const pass_plan *plan, pass *made)
{
    risq_context *context = p->context;
    const graph *parsed = p->features->graph;
    int32_t *roots;
    const char **names;
    int32_t count = 0;
    TRY(HOST_SCRATCH(context, roots, parsed->expression_count + p->windows.count));
    TRY(HOST_SCRATCH(context, names, parsed->expression_count + p->windows.count));
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        if (pass_of_feature(p, i) == number) {
            names[count] = plan->kept_names[i];
            roots[count++] = parsed->expressions[i].root;
        }
    }
    made->feature_count = count;
    for (int32_t window = 0; window < p->node_count; window++) {
        if (p->is_kept[window] && p->pass_of_node[window] == number) {
            TRY(name_kept(context, true, window, &names[count]));
            roots[count++] = window;
        }
    }
    excerpt part;
    TRY(make_excerpt(context,
                     &(excerpt_request){p->features, p->pass_of_node, number, roots, names, count},
                     &part));
    made->outputs = part.features;
    made->tables = part.tables;
    made->table_count = (int32_t)part.features->source_count + 1;
    return schedule_pass(context, made);
}

/* The keys of `list` that stand where the leader's do among those that `window` asks by. */
static risq_status add_route(const planner *p, const node *leader, const node *window, int32_t list,
                             dictionary *seen, pass *made)
{
    const node *nodes = p->nodes;
    int32_t keys[MOST_HASHED_KEYS];
    int32_t count = 0, code;
    for (int32_t part = asking_keys(leader); part != NO_OPERAND && count < MOST_HASHED_KEYS;
         part = nodes[part].operands[0]) {
        int32_t at = list;
        for (int place = find_key(nodes, asking_keys(window), nodes[part].operands[1]); place--;)
            at = nodes[at].operands[0];
        keys[count++] = nodes[at].operands[1];
    }
    TRY(dictionary_add(p->context, seen, keys, count * (int64_t)sizeof *keys, &code));
    if (code < made->route_count)
        return RISQ_OK;
    excerpt part;
    TRY(make_excerpt(p->context,
                     &(excerpt_request){p->features, p->pass_of_node, NO_PASS, keys, NULL, count},
                     &part));
    route *added = &made->routes[made->route_count++];
    added->keys = part.features->graph;
    while (made->tables[added->table] != part.tables[EVENTS_TABLE])
        added->table++;
    return RISQ_OK;
}

static risq_status make_routes(const planner *p, int32_t number, pass *made)
{
    const node *leader = p->count ? &p->nodes[p->leaders[p->count - 1 - number]] : NULL;
    if (!leader || asking_keys(leader) == NO_OPERAND)
        return RISQ_OK;
    dictionary *seen;
    TRY(dictionary_create(p->context, &seen));
    TRY(HOST_SCRATCH(p->context, made->routes, made->order.tasks.count + 1));
    TRY(add_route(p, leader, leader, asking_keys(leader), seen, made));
    for (int64_t i = 0; i < p->windows.count; i++) {
        const task *each = &p->windows.first[i];
        if (p->pass_of_node[each->fields[TASK_NODE]] == number)
            TRY(add_route(p, leader, each->window, each->window->operands[WINDOW_KEYS], seen,
                          made));
    }
    return RISQ_OK;
}

static risq_status start_planner(risq_context *context, const risq_features *features, planner *p)
{
    const graph *parsed = features->graph;
    schedule whole;
    TRY(schedule_windows(context, parsed, all_expressions(parsed), &whole));
    *p = (planner){context, features, parsed->nodes, parsed->node_count, .windows = whole.tasks};
    TRY(HOST_SCRATCH(context, p->pass_of_node, p->node_count));
    TRY(HOST_SCRATCH(context, p->leaders, p->windows.count));
    TRY(HOST_SCRATCH(context, p->is_awaited, p->node_count));
    TRY(HOST_SCRATCH(context, p->weights, p->node_count + 1));
    TRY(HOST_SCRATCH(context, p->ready_in, p->node_count));
    return HOST_SCRATCH(context, p->is_kept, p->node_count);
}

risq_status plan_passes(risq_context *context, const risq_features *features,
                        const pass_plan **plan)
{
    pass_plan *made;
    planner p;
    TRY(NEW_OBJECT(context, made));
    TRY(adopt(context, made, features));
    scope_mark mark = scope_open(context);
    TRY(start_planner(context, features, &p));
    choose_passes(&p);
    TRY(find_kept(&p));
    made->features = features;
    made->count = MAX(p.count, 1);
    TRY(HOST_SCRATCH(context, made->passes, made->count));
    TRY(HOST_SCRATCH(context, made->kept_names, features->count));
    for (int32_t i = 0; i < features->count; i++)
        TRY(name_kept(context, false, i, &made->kept_names[i]));
    for (int32_t i = 0; i < made->count; i++) {
        TRY(make_outputs(&p, i, made, &made->passes[i]));
        TRY(make_routes(&p, i, &made->passes[i]));
    }
    scope_hand_to(context, mark, made);
    *plan = made;
    return RISQ_OK;
}

risq_status narrow_table(risq_context *context, const pass *step, int32_t table,
                         const risq_frame *given, risq_frame **narrow)
{
    const risq_features *outputs = step->outputs;
    const risq_source_inputs *source = table ? &outputs->sources[table - 1] : NULL;
    const risq_input *inputs = source ? source->inputs : outputs->inputs;
    TRY(frame_create(context, given->rows, given->device, narrow));
    for (int64_t i = 0; i < (source ? source->input_count : outputs->input_count); i++) {
        const risq_column *column;
        TRY(frame_require(context, given, inputs[i].name, &column));
        TRY(frame_add(context, *narrow, inputs[i].name, column));
    }
    return RISQ_OK;
}

risq_status name_features(risq_context *context, const pass_plan *plan, const risq_frame *kept,
                          const risq_frame **features)
{
    risq_frame *named;
    TRY(frame_create(context, kept->rows, kept->device, &named));
    for (int64_t i = 0; i < plan->features->count; i++) {
        const risq_column *column = frame_find(kept, plan->kept_names[i]);
        if (!column)
            return FAIL(context, RISQ_INVALID, "these rows have not been through every pass");
        TRY(frame_add(context, named, plan->features->names[i], column));
    }
    *features = named;
    return RISQ_OK;
}
