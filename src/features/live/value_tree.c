#include "features/live/value_tree.h"

#include "core/portable.h"

enum { LESSER, GREATER };
enum { NONE = 0, ROOM_WORTH_RETURNING = 16 };

typedef struct tally {
    int32_t own;
    int32_t subtree;
} tally;

typedef struct value_node {
    uint64_t value;
    int32_t children[2]; /* of a free node, the first is the next that is free */
    int32_t height;
    int32_t entries;
    tally tallies[];
} value_node;

static int64_t node_bytes(const value_tree *tree)
{
    return (int64_t)(sizeof(value_node) + sizeof(tally) * tree->users);
}

static int64_t tree_bytes(const value_tree *tree)
{
    return (tree->capacity + INT64_C(1)) * node_bytes(tree);
}

static value_node *node_at(const value_tree *tree, int32_t number)
{
    return (value_node *)((char *)tree->nodes + number * node_bytes(tree));
}

static value_node *child_of(const value_tree *tree, const value_node *parent, int side)
{
    return node_at(tree, parent->children[side]);
}

static int32_t copy_subtree(const value_tree *from, int32_t number, value_tree *to)
{
    if (number == NONE)
        return NONE;
    int32_t copy = ++to->used;
    value_node *made = memcpy(node_at(to, copy), node_at(from, number), (size_t)node_bytes(to));
    for (int side = LESSER; side <= GREATER; side++)
        made->children[side] = copy_subtree(from, made->children[side], to);
    return copy;
}

risq_status values_make_room(risq_context *context, heap *memory, value_tree *tree, int64_t more)
{
    int64_t count = tree->count + more;
    if (count <= tree->capacity && tree->capacity <= 4 * count + ROOM_WORTH_RETURNING)
        return RISQ_OK;
    value_tree moved = {.users = tree->users,
                        .count = tree->count,
                        .capacity = (int32_t)MIN(count + tree->count / 2, INT32_MAX)};
    TRY(heap_allocate(context, memory, tree_bytes(&moved), &moved.nodes));
    moved.root = copy_subtree(tree, tree->root, &moved);
    values_free(memory, tree);
    *tree = moved;
    return RISQ_OK;
}

void values_free(heap *memory, value_tree *tree)
{
    heap_free(memory, tree->nodes, tree_bytes(tree));
    *tree = (value_tree){.users = tree->users};
}

static void recount(const value_tree *tree, value_node *parent)
{
    const value_node *lesser = child_of(tree, parent, LESSER);
    const value_node *greater = child_of(tree, parent, GREATER);
    parent->height = 1 + MAX(lesser->height, greater->height);
    for (int32_t user = 0; user < tree->users; user++)
        parent->tallies[user].subtree = parent->tallies[user].own + lesser->tallies[user].subtree +
                                        greater->tallies[user].subtree;
}

/* Lifts the child on one side above its parent. This and the next few return the subtree's root. */
static int32_t rotate(const value_tree *tree, int32_t number, int side)
{
    value_node *parent = node_at(tree, number), *child = child_of(tree, parent, side);
    int32_t lifted = parent->children[side];
    parent->children[side] = child->children[!side];
    child->children[!side] = number;
    recount(tree, parent);
    recount(tree, child);
    return lifted;
}

/* How much taller it is on one side than on the other. */
static int lean(const value_tree *tree, const value_node *parent, int side)
{
    return child_of(tree, parent, side)->height - child_of(tree, parent, !side)->height;
}

static int32_t balance(const value_tree *tree, int32_t number)
{
    value_node *parent = node_at(tree, number);
    int side = lean(tree, parent, GREATER) > 0;
    if (lean(tree, parent, side) < 2) {
        recount(tree, parent);
        return number;
    }
    if (lean(tree, child_of(tree, parent, side), side) < 0)
        parent->children[side] = rotate(tree, parent->children[side], !side);
    return rotate(tree, number, side);
}

static int32_t add_node(value_tree *tree, uint64_t value)
{
    int32_t number = tree->first_free ? tree->first_free : ++tree->used;
    value_node *made = node_at(tree, number);
    tree->first_free = made->children[LESSER];
    tree->count++;
    memset(made, 0, (size_t)node_bytes(tree));
    made->value = value;
    made->height = made->entries = 1;
    return number;
}

/* A new node counts nothing, so once a subtree keeps its height, nothing above it changes. */
static int32_t hold(value_tree *tree, int32_t number, uint64_t value)
{
    if (number == NONE)
        return add_node(tree, value);
    value_node *parent = node_at(tree, number);
    if (value == parent->value) {
        parent->entries++;
        return number;
    }
    int side = value > parent->value;
    int32_t height = child_of(tree, parent, side)->height;
    parent->children[side] = hold(tree, parent->children[side], value);
    return child_of(tree, parent, side)->height == height ? number : balance(tree, number);
}

void values_hold(value_tree *tree, uint64_t value)
{
    tree->root = hold(tree, tree->root, value);
}

static int32_t detach_least(const value_tree *tree, int32_t number, int32_t *least)
{
    value_node *parent = node_at(tree, number);
    if (parent->children[LESSER] == NONE) {
        *least = number;
        return parent->children[GREATER];
    }
    parent->children[LESSER] = detach_least(tree, parent->children[LESSER], least);
    return balance(tree, number);
}

static int32_t remove_node(value_tree *tree, int32_t number)
{
    value_node *gone = node_at(tree, number);
    int32_t lesser = gone->children[LESSER], greater = gone->children[GREATER], heir;
    gone->children[LESSER] = tree->first_free;
    tree->first_free = number;
    tree->count--;
    if (greater == NONE)
        return lesser;
    greater = detach_least(tree, greater, &heir);
    node_at(tree, heir)->children[LESSER] = lesser;
    node_at(tree, heir)->children[GREATER] = greater;
    return balance(tree, heir);
}

static bool is_used(const value_tree *tree, const value_node *held)
{
    int64_t uses = held->entries;
    for (int32_t user = 0; user < tree->users; user++)
        uses += held->tallies[user].own;
    return uses > 0;
}

static int32_t drop(value_tree *tree, int32_t number, uint64_t value)
{
    value_node *parent = node_at(tree, number);
    if (value == parent->value) {
        parent->entries--;
        return is_used(tree, parent) ? number : remove_node(tree, number);
    }
    int side = value > parent->value;
    int32_t height = child_of(tree, parent, side)->height;
    parent->children[side] = drop(tree, parent->children[side], value);
    return child_of(tree, parent, side)->height == height ? number : balance(tree, number);
}

void values_drop(value_tree *tree, uint64_t value)
{
    tree->root = drop(tree, tree->root, value);
}

void values_count(value_tree *tree, int32_t user, uint64_t value, int32_t step)
{
    value_node *at = node_at(tree, tree->root);
    for (; at->value != value; at = child_of(tree, at, value > at->value))
        at->tallies[user].subtree += step;
    at->tallies[user].subtree += step;
    at->tallies[user].own += step;
}

int64_t values_size(const value_tree *tree, int32_t user)
{
    return tree->root == NONE ? 0 : node_at(tree, tree->root)->tallies[user].subtree;
}

value_place values_find(const value_tree *tree, int32_t user, uint64_t value)
{
    value_place place = {.value = value};
    for (int32_t number = tree->root; number != NONE;) {
        const value_node *at = node_at(tree, number);
        if (value == at->value) {
            place.below += child_of(tree, at, LESSER)->tallies[user].subtree;
            place.equal = at->tallies[user].own;
            break;
        }
        number = at->children[value > at->value];
        if (value > at->value)
            place.below += at->tallies[user].subtree - node_at(tree, number)->tallies[user].subtree;
    }
    return place;
}

value_place values_select(const value_tree *tree, int32_t user, int64_t before)
{
    const value_node *at = node_at(tree, tree->root);
    for (int64_t passed = 0;;) {
        value_place place = {at->value, passed + child_of(tree, at, LESSER)->tallies[user].subtree,
                             at->tallies[user].own};
        int side = before >= place.below;
        if (side == GREATER && before < place.below + place.equal)
            return place;
        if (side == GREATER)
            passed = place.below + place.equal;
        at = child_of(tree, at, side);
    }
}
