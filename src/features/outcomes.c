/* The leak guard: an outcome may reach a feature only through a window that ends before the outcome
 * could have been known. */
#include "features/features.h"

static bool waits_long_enough(const graph *parsed, const node *window, duration delay)
{
    window_extent extent = graph_extent(parsed, graph_shape(parsed, window).extent);
    return extent.delay >= delay && !extent.with_self;
}

/* A window's keys, and the value that is_new and rank ask about, are those of the row being scored,
 * so no delay hides them. */
static bool is_of_asker(const graph *parsed, const node *window, int operand)
{
    return operand == WINDOW_KEYS || operand == WINDOW_OF ||
           (operand == WINDOW_SECOND &&
            IS_AMONG(graph_shape(parsed, window).function, PROBING_WINDOWS));
}

/* The outcome's column node that shows through this node, or NULL. */
static const node *leak_through(const graph *parsed, const node *reader, const node *const *leaks,
                                duration delay)
{
    bool hides = reader->operation == DO_WINDOW && waits_long_enough(parsed, reader, delay);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        int32_t operand = reader->operands[i];
        if (operand != NO_OPERAND && leaks[operand] && (!hides || is_of_asker(parsed, reader, i)))
            return leaks[operand];
    }
    return NULL;
}

static risq_status refuse(risq_context *context, const char *title, const char *outcome,
                          duration delay)
{
    char text[DURATION_TEXT_SIZE];
    return FAIL(context, RISQ_INVALID,
                "%s would leak the outcome \"%s\", which is not known when a row is scored. Read "
                "it only inside a window with %s%s%s, and not as a key or in is_new or rank.",
                title, outcome, delay ? "delay=" : "self=false",
                delay ? format_duration(delay, text) : "", delay ? " or more" : "");
}

risq_status features_guard_outcomes(risq_context *context, const risq_features *features,
                                    const char *const *outcomes, int64_t count, duration delay)
{
    const graph *parsed = features->graph;
    const node **leaks;
    TRY(HOST_SCRATCH(context, leaks, parsed->node_count));
    for (int32_t number = 0; number < parsed->node_count; number++) {
        const node *each = &parsed->nodes[number];
        leaks[number] = leak_through(parsed, each, leaks, delay);
        bool may_be_outcome = each->operation == DO_COLUMN && each->table == EVENTS_TABLE;
        for (int64_t i = 0; i < count && may_be_outcome; i++)
            if (strcmp(graph_name(parsed, each), outcomes[i]) == 0)
                leaks[number] = each;
    }
    for (int32_t i = 0; i < parsed->expression_count; i++) {
        const expression *feature = &parsed->expressions[i];
        if (leaks[feature->root])
            return refuse(context, feature->title, graph_name(parsed, leaks[feature->root]), delay);
    }
    return RISQ_OK;
}
