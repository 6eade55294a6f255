#include "expr/graph.h"

#include <stddef.h>
#include <stdio.h>

risq_status graph_create(risq_context *context, graph **created)
{
    graph *made;
    TRY(NEW_OBJECT(context, made));
    dictionary **parts[] = {&made->node_index, &made->names, &made->extents, &made->shapes,
                            &made->sources};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        TRY(dictionary_create(context, parts[i]));
        TRY(adopt(context, made, *parts[i]));
    }
    *created = made;
    return RISQ_OK;
}

risq_status graph_add(risq_context *context, graph *parsed, const node *wanted, int32_t *number)
{
    TRY(dictionary_add(context, parsed->node_index, wanted, offsetof(node, expression), number));
    if (*number == parsed->node_count) {
        TRY(GROW_ARRAY(context, parsed, parsed->nodes, parsed->node_count));
        parsed->nodes[parsed->node_count++] = *wanted;
    }
    return RISQ_OK;
}

risq_status graph_add_shape(risq_context *context, graph *parsed, window_shape shape,
                            const window_extent *extent, int32_t *number)
{
    TRY(dictionary_add(context, parsed->extents, extent, sizeof *extent, &shape.extent));
    return dictionary_add(context, parsed->shapes, &shape, sizeof shape, number);
}

const char *graph_name(const graph *parsed, const node *leaf)
{
    int64_t size;
    return dictionary_entry(parsed->names, (int32_t)leaf->value, &size);
}

const char *graph_source_name(const graph *parsed, int32_t table)
{
    int64_t size;
    return dictionary_entry(parsed->sources, table - 1, &size);
}

window_shape graph_shape(const graph *parsed, const node *window)
{
    int64_t size;
    window_shape shape;
    memcpy(&shape, dictionary_entry(parsed->shapes, (int32_t)window->value, &size), sizeof shape);
    return shape;
}

bool is_factor_window(const graph *parsed, const node *each)
{
    return each->operation == DO_WINDOW &&
           IS_AMONG(graph_shape(parsed, each).function, FACTOR_WINDOWS);
}

window_extent graph_extent(const graph *parsed, int32_t extent)
{
    int64_t size;
    window_extent found;
    memcpy(&found, dictionary_entry(parsed->extents, extent, &size), sizeof found);
    return found;
}

int count_keys(const graph *parsed, int32_t keys)
{
    int count = 0;
    for (; keys != NO_OPERAND; keys = parsed->nodes[keys].operands[0])
        count++;
    return count;
}

static bool continues_letter(char byte)
{
    return (byte & 0xC0) == 0x80;
}

risq_status point_at(risq_context *context, risq_status status, const graph *parsed,
                     const node *place)
{
    enum { REACH = 50 }; /* bytes shown on either side */
    if (status != RISQ_INVALID)
        return status;
    const expression *written = &parsed->expressions[place->expression];
    const char *at = written->text + place->offset;
    const char *begin = at;
    const char *end = at;
    int column = 0;
    while (begin > written->text && begin[-1] != '\n' &&
           (at - begin < REACH || continues_letter(*begin)))
        column += !continues_letter(*--begin);
    while (*end && *end != '\n' && (end - at < REACH || continues_letter(*end)))
        end++;
    size_t used = strlen(context->failure.text);
    snprintf(context->failure.text + used, MESSAGE_SIZE - used, "\n    %.*s\n    %*s^",
             (int)(end - begin), begin, column, "");
    return locate(context, status, "%s", written->title);
}

risq_status quote_name(risq_context *context, const char *name, const char **quoted)
{
    char *at;
    TRY(HOST_SCRATCH(context, at, 2 * (int64_t)strlen(name) + 3));
    *quoted = at;
    *at++ = '`';
    for (; *name; name++) {
        if (*name == '`')
            *at++ = '`';
        *at++ = *name;
    }
    *at = '`';
    return RISQ_OK;
}
