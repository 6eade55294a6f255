/* A tree as text or JSON, in the layouts of XGBoost's get_dump. */
#include "core/container.h"
#include "core/numbers.h"
#include "model/trees.h"

#include <stdio.h>

/* A tree is written twice: with no `text`, to learn its size, and then into that much room. */
typedef struct dumper {
    const risq_model *model;
    const fitted_tree *tree;
    const char *const *names;
    int32_t leaf_size;
    bool is_json;
    bool with_stats;
    int32_t *path; /* room for the nodes from the root to a leaf */
    char *text;
    int64_t size;
} dumper;

static void put(dumper *d, const char *piece)
{
    size_t size = strlen(piece);
    if (d->text)
        memcpy(d->text + d->size, piece, size);
    d->size += (int64_t)size;
}

static void put_integer(dumper *d, const char *before, int64_t value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", (long long)value);
    put(d, before);
    put(d, digits);
}

/* Nine digits tell any two float32 apart. JSON has no infinity, but 1e999 is read as one. */
static void put_real(dumper *d, const char *before, float value)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%.9g", value);
    put(d, before);
    put(d, d->is_json && isinf(value) ? (value > 0 ? "1e999" : "-1e999") : digits);
}

/* Escaped as in JSON, which also keeps a node of the text form on one line. */
static void put_name(dumper *d, const char *name)
{
    put(d, d->is_json ? "\"" : "");
    for (; *name; name++) {
        char spelled[8] = {*name};
        if ((unsigned char)*name < ' ')
            snprintf(spelled, sizeof spelled, "\\u%04x", *name);
        else if (*name == '\\' || (*name == '"' && d->is_json))
            put(d, "\\");
        put(d, spelled);
    }
    put(d, d->is_json ? "\"" : "");
}

static void put_indent(dumper *d, int32_t depth)
{
    for (int32_t i = 0; i < depth + d->is_json; i++)
        put(d, d->is_json ? "  " : "\t");
}

static bool is_code(const char *category)
{
    size_t digits = strspn(category, "0123456789");
    return digits > 0 && !category[digits] && (digits == 1 || *category != '0');
}

static void put_categories(dumper *d, const tree_node *node)
{
    int64_t count;
    const char *const *categories = risq_model_categories(d->model, node->feature, &count);
    const char *separator = "";
    for (int64_t i = 0; i < count; i++) {
        if (!category_goes_right(d->tree, node, i))
            continue;
        put(d, separator);
        if (is_code(categories[i]))
            put(d, categories[i]);
        else
            put_name(d, categories[i]);
        separator = d->is_json ? ", " : ",";
    }
}

static void put_leaf(dumper *d, int32_t at)
{
    const float *values = d->tree->values + (int64_t)at * d->leaf_size;
    put(d, d->is_json ? ", \"leaf\": " : ":leaf=");
    put(d, d->leaf_size > 1 ? "[" : "");
    for (int32_t i = 0; i < d->leaf_size; i++)
        put_real(d, i ? ", " : "", values[i]);
    put(d, d->leaf_size > 1 ? "]" : "");
}

/* "Yes" is below the threshold, or among the categories. */
static void put_split(dumper *d, const tree_node *node, int32_t depth)
{
    bool json = d->is_json;
    bool has_set = node->category_set != NO_CATEGORY_SET;
    if (json)
        put_integer(d, ", \"depth\": ", depth);
    put(d, json ? ", \"split\": " : ":[");
    put_name(d, d->names[node->feature]);
    put(d, json ? ", \"split_condition\": " : "");
    if (has_set) {
        put(d, json ? "[" : ":{");
        put_categories(d, node);
        put(d, json ? "]" : "}");
    } else {
        put_real(d, json ? "" : "<", node->threshold);
    }
    put_integer(d, json ? ", \"yes\": " : "] yes=", node->left + has_set);
    put_integer(d, json ? ", \"no\": " : ",no=", node->left + !has_set);
    put_integer(d, json ? ", \"missing\": " : ",missing=", node->left + !node->missing_left);
}

static void put_node(dumper *d, int32_t at, int32_t depth)
{
    const tree_node *node = &d->tree->nodes[at];
    bool json = d->is_json;
    put_indent(d, depth);
    put_integer(d, json ? "{ \"nodeid\": " : "", at);
    if (node->left)
        put_split(d, node, depth);
    else
        put_leaf(d, at);
    put(d, json ? " " : "");
    if (d->with_stats && node->left)
        put_real(d, json ? ", \"gain\": " : ",gain=", node->gain);
    if (d->with_stats)
        put_real(d, json ? ", \"cover\": " : ",cover=", node->cover);
    if (json)
        put(d, node->left ? ", \"children\": [\n" : d->with_stats ? " }" : "}");
    else
        put(d, "\n");
}

/* Depth first, by a path and not by recursion, since a tree may be as deep as it is large. */
static void put_tree(void *opaque)
{
    dumper *d = opaque;
    int32_t *path = d->path;
    const tree_node *nodes = d->tree->nodes;
    int32_t depth = 0;
    path[0] = 0;
    for (;;) {
        put_node(d, path[depth], depth);
        if (nodes[path[depth]].left) {
            path[depth + 1] = nodes[path[depth]].left;
            depth++;
            continue;
        }
        while (depth > 0 && path[depth] != nodes[path[depth - 1]].left) {
            depth--;
            if (d->is_json) {
                put(d, "\n");
                put_indent(d, depth);
                put(d, "]}");
            }
        }
        if (depth == 0)
            return;
        put(d, d->is_json ? ", \n" : "");
        path[depth]++;
    }
}

static risq_status dump(risq_context *context, const risq_model *model, int64_t tree,
                        risq_dump_format format, bool with_stats, const char *const *names,
                        risq_bytes **text)
{
    const ensemble *trees;
    TRY(require_trees(context, model, &trees));
    if (tree < 0 || tree >= trees->tree_count)
        return FAIL(context, RISQ_INVALID, "there is no tree %lld among the model's %lld",
                    (long long)tree, (long long)trees->tree_count);
    if ((unsigned)format > RISQ_DUMP_JSON)
        return FAIL(context, RISQ_INVALID, "%d is not a risq_dump_format", (int)format);
    for (int64_t i = 0; names && i < model->width; i++)
        REQUIRE(context, names[i]);
    dumper d = {.model = model,
                .tree = &trees->trees[tree],
                .names = names ? names : model->names,
                .leaf_size = trees->shape.leaf_size,
                .is_json = format == RISQ_DUMP_JSON,
                .with_stats = with_stats};
    risq_bytes *bytes;
    TRY(HOST_SCRATCH(context, d.path, d.tree->size));
    TRY(with_plain_numbers(context, put_tree, &d));
    TRY(bytes_create(context, d.size, &bytes));
    d.text = bytes->data;
    d.size = 0;
    TRY(with_plain_numbers(context, put_tree, &d));
    return hand_over(context, bytes, text);
}

risq_status risq_trees_dump(risq_context *context, const risq_model *model, int64_t tree,
                            risq_dump_format format, bool with_stats, const char *const *names,
                            risq_bytes **text)
{
    return PUBLIC_CALL(context, dump(context, model, tree, format, with_stats, names, text));
}
