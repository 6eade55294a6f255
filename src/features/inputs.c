/* Which columns a set of features reads, and as what. This goes by the text alone, because a file
 * must be converted before there are types to go by. */
#include "features/features.h"

static int32_t use_of_comparand(const graph *parsed, const node *comparison, int operand)
{
    const node *facing = &parsed->nodes[comparison->operands[!operand]];
    operation other = facing->operation;
    if (other == DO_TEXT)
        return RISQ_USE_TEXT;
    bool only_equality = comparison->operation == DO_EQUAL || comparison->operation == DO_NOT_EQUAL;
    bool may_be_anything =
        other == DO_COLUMN || other == DO_IF || other == DO_COALESCE || other == DO_NULL ||
        (other == DO_WINDOW && IS_AMONG(graph_shape(parsed, facing).function, PICKING_WINDOWS));
    return only_equality && may_be_anything ? RISQ_USE_MATCHED : RISQ_USE_NUMBER;
}

/* `own` is how the reader itself is used. */
static int32_t use_of_operand(const graph *parsed, const node *reader, int operand, int32_t own)
{
    operation what = reader->operation;
    if (what >= DO_EQUAL && what <= DO_LESS_OR_EQUAL)
        return use_of_comparand(parsed, reader, operand);
    if (what >= DO_MINUTE && what <= DO_YEAR)
        return RISQ_USE_TIME;
    if (what == DO_COALESCE || (what == DO_IF && operand > 0))
        return own;
    if (what == DO_IS_NULL)
        return 0;
    if (what == DO_KEYS)
        return RISQ_USE_KEY;
    if (what != DO_WINDOW || (operand != WINDOW_ARGUMENT && operand != WINDOW_SECOND))
        return RISQ_USE_NUMBER;
    window_function function = graph_shape(parsed, reader).function;
    if (IS_AMONG(function, PICKING_WINDOWS))
        return own;
    return IS_AMONG(function, MATCHING_WINDOWS) ? RISQ_USE_KEY
           : function == WINDOW_COUNT           ? 0
                                                : RISQ_USE_NUMBER;
}

risq_status list_table_inputs(risq_context *context, const risq_features *features, int32_t table,
                              const int32_t *value_uses, void *owner, risq_input **inputs,
                              int64_t *count)
{
    const char *time = features_time(features, table);
    const graph *parsed = features->graph;
    int32_t open_use = features->may_be_text ? RISQ_USE_FEATURE : RISQ_USE_NUMBER;
    int32_t *uses;
    TRY(HOST_SCRATCH(context, uses, parsed->node_count));
    for (int32_t i = 0; i < parsed->expression_count; i++)
        uses[parsed->expressions[i].root] |= value_uses ? value_uses[i] : open_use;
    for (int32_t number = parsed->node_count - 1; number >= 0; number--) {
        const node *reader = &parsed->nodes[number];
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (reader->operands[i] != NO_OPERAND)
                uses[reader->operands[i]] |= use_of_operand(parsed, reader, i, uses[number]);
    }
    TRY(OWNED_ARRAY(context, owner, *inputs, parsed->names->count + 1));
    *count = 0;
    if (features->has_windows)
        (*inputs)[(*count)++] = (risq_input){time, RISQ_USE_TIME};
    for (int32_t number = 0; number < parsed->node_count; number++) {
        if (parsed->nodes[number].operation != DO_COLUMN || parsed->nodes[number].table != table)
            continue;
        const char *name = graph_name(parsed, &parsed->nodes[number]);
        if (features->has_windows && strcmp(name, time) == 0)
            (*inputs)[0].uses |= uses[number];
        else
            (*inputs)[(*count)++] = (risq_input){name, uses[number]};
    }
    return RISQ_OK;
}

risq_status list_inputs(risq_context *context, const risq_features *features,
                        const int32_t *value_uses, void *owner, risq_input **inputs, int64_t *count)
{
    return list_table_inputs(context, features, EVENTS_TABLE, value_uses, owner, inputs, count);
}

risq_status describe_inputs(risq_context *context, risq_features *features)
{
    for (int32_t i = 0; i < features->source_count; i++) {
        risq_input *inputs;
        TRY(list_table_inputs(context, features, i + 1, NULL, features, &inputs,
                              &features->sources[i].input_count));
        features->sources[i].inputs = inputs;
    }
    return list_inputs(context, features, NULL, features, &features->inputs,
                       &features->input_count);
}
