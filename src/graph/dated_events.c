#include "graph/dated_events.h"

#include <stdio.h>

#include "core/names.h"
#include "core/numbers.h"
#include "frame/call.h"
#include "frame/compute.h"
#include "frame/filter.h"

static const char *const feature_names[] = {[DEGREE] = "degree",
                                            [COMPONENTS] = "components",
                                            [PAGERANK] = "pagerank",
                                            [LOUVAIN] = "louvain",
                                            [CORES] = "cores",
                                            [TRIANGLES] = "triangles",
                                            NULL};

static const risq_graph_as_of_options as_of_defaults = {.size = sizeof as_of_defaults,
                                                        .time = "time",
                                                        .max_shared = 100,
                                                        .features = feature_names,
                                                        .feature_count = NODE_FEATURES,
                                                        .resolution = 1};

void risq_graph_as_of_defaults(risq_graph_as_of_options *options, size_t size)
{
    write_sized(options, size, &as_of_defaults, sizeof as_of_defaults);
}

static risq_status choose_features(risq_context *context, dated_events *d)
{
    const char *const *features = d->options.features;
    bool is_chosen[NODE_FEATURES] = {false};
    TRY(check_list(context, "features", features, d->options.feature_count));
    for (int64_t i = 0; i < d->options.feature_count; i++) {
        int chosen;
        REQUIRE(context, features[i]);
        TRY(choose_among(context, "a feature", features[i], feature_names, &chosen));
        if (!is_chosen[chosen])
            d->features[d->feature_count++] = (node_feature)chosen;
        is_chosen[chosen] = true;
    }
    return d->feature_count > 0 || d->options.fraud
               ? RISQ_OK
               : FAIL(context, RISQ_INVALID, "pass at least one feature");
}

static risq_status read_options(risq_context *context, const risq_graph_as_of_options *given,
                                dated_events *d)
{
    risq_graph_as_of_options *options = &d->options;
    *options = as_of_defaults;
    TRY(read_sized(context, given, options, sizeof *options));
    REQUIRE(context, options->time);
    TRY(check_list(context, "by", options->by, options->by_count));
    if (!options->node && (options->by_count || options->max_shared != as_of_defaults.max_shared))
        return FAIL(context, RISQ_INVALID, "a graph of shared values needs both node and by");
    if (options->node && options->edges)
        return FAIL(context, RISQ_INVALID,
                    "a graph is made from edges, or from node and by, and not from both");
    risq_graph_defaults(&d->edges, sizeof d->edges);
    TRY(read_sized(context, options->edges, &d->edges, sizeof d->edges));
    if (!options->fraud && (options->delay || options->fraud_node))
        return FAIL(context, RISQ_INVALID,
                    "delay and fraud_node describe fraud, which was not given");
    if (options->fraud && !options->delay)
        return FAIL(context, RISQ_INVALID,
                    "fraud needs delay: how long it takes to become known, such as \"7d\"");
    if (!options->fraud_node)
        options->fraud_node = options->node ? options->node : d->edges.source;
    REQUIRE(context, options->fraud_node);
    return choose_features(context, d);
}

/* The dates get the times' zone, and the type that holds both. */
static risq_status read_times(risq_context *context, const risq_column *dates, dated_events *d)
{
    const char *name = d->options.time;
    int64_t missing;
    TRY(frame_require(context, d->events, name, &d->times));
    risq_type type = d->times->view.type;
    if (type == RISQ_TEXT || type == RISQ_BOOL)
        return FAIL(context, RISQ_INVALID,
                    "\"%.200s\" holds %s, not times or numbers. Cast it first.", name,
                    type_name(type));
    TRY(column_count_missing(context, d->times, BIT_IS_NUMBER, &missing));
    if (missing > 0)
        return FAIL(context, RISQ_INVALID,
                    "\"%.200s\" is null in %lld rows. Fill or drop them first.", name,
                    (long long)missing);
    TRY(column_move(context, dates, context->device, &dates));
    TRY(column_count_missing(context, dates, BIT_IS_NUMBER, &missing));
    if (dates->rows == 0 || missing > 0)
        return FAIL(context, RISQ_INVALID, "pass at least one date, and none that is null");
    if (dates->view.type == RISQ_TEXT || type_is_time(dates->view.type) != type_is_time(type))
        return FAIL(context, RISQ_INVALID,
                    "\"%.200s\" holds %s. Pass dates of that kind, or cast the column.", name,
                    type_name(type));
    const risq_column *parts[] = {NULL, dates}, *both;
    TRY(column_slice(context, d->times, 0, MIN(d->times->rows, 1), &parts[0]));
    TRY(column_concatenate(context, parts, COUNT_OF(parts), &both));
    return column_slice(context, both, parts[0]->rows, dates->rows, &d->dates);
}

/* A negative delay would read the future, and so would 7 meant as days and taken as seconds. */
static risq_status check_span(risq_context *context, const dated_events *d, const char *name,
                              const char *text, bool *is_zero)
{
    bool is_time = type_is_time(d->times->view.type), is_valid;
    if (is_time) {
        duration length = 0;
        is_valid = *text && scan_duration(text, &length) == strlen(text);
        *is_zero = length == 0;
    } else {
        char *end;
        double length;
        TRY(parse_real(context, text, &end, &length));
        is_valid = *text >= '0' && *text <= '9' && !*end && !strpbrk(text, "xX");
        *is_zero = length == 0;
    }
    return is_valid
               ? RISQ_OK
               : FAIL(context, RISQ_INVALID, "%s must be %s, 0 or more, not \"%.80s\"", name,
                      is_time ? "a duration such as \"7d\"" : "a number, as the times are", text);
}

static risq_status spell_condition(risq_context *context, const char *before, const char *span,
                                   const char *after, const char **condition)
{
    char *text;
    size_t size = strlen(before) + strlen(span) + strlen(after) + 1;
    TRY(HOST_SCRATCH(context, text, (int64_t)size));
    snprintf(text, size, "%s%s%s", before, span, after);
    *condition = text;
    return RISQ_OK;
}

/* Sets `reads` for the column named `text`, or else for each that the expression reads. */
static risq_status find_reads(risq_context *context, const risq_frame *events, const char *title,
                              const char *text, bool **reads)
{
    int64_t place;
    graph *parsed;
    TRY(HOST_SCRATCH(context, *reads, events->width));
    if (frame_find(events, text))
        TRY(quote_name(context, text, &text));
    TRY(graph_create(context, &parsed));
    TRY(graph_parse(context, parsed, title, text));
    for (const node *each = parsed->nodes; each < parsed->nodes + parsed->node_count; each++) {
        if (each->operation != DO_COLUMN)
            continue;
        TRY(locate(context, frame_place(context, events, graph_name(parsed, each), &place), "%s",
                   title));
        (*reads)[place] = true;
    }
    return RISQ_OK;
}

/* An edge is there at once, so it must not read what is known only after the delay. */
static risq_status refuse_early_reads(risq_context *context, const dated_events *d)
{
    const risq_graph_as_of_options *options = &d->options;
    const char *argument = options->node ? "by" : "weight";
    const char *const *texts = options->node ? options->by : &d->edges.weight;
    int64_t count = options->node ? options->by_count : d->edges.weight != NULL;
    bool *outcomes, *reads;
    TRY(find_reads(context, d->events, "fraud", options->fraud, &outcomes));
    for (int64_t i = 0; i < count && texts[i]; i++) {
        TRY(find_reads(context, d->events, argument, texts[i], &reads));
        for (int64_t place = 0; place < d->events->width; place++)
            if (reads[place] && outcomes[place] &&
                strcmp(d->events->names[place], options->time) != 0)
                return FAIL(context, RISQ_INVALID,
                            "%s reads \"%.200s\", which fraud says is known only after the delay. "
                            "Leave it out of %s.",
                            argument, d->events->names[place], argument);
    }
    return RISQ_OK;
}

risq_status keep_rows_where(risq_context *context, const risq_frame *subject, const char *title,
                            const char *condition, const risq_frame **frame)
{
    const risq_column *holds;
    selection chosen;
    TRY(compute_column(context, subject, title, condition, &holds));
    if (!type_is_number(holds->view.type))
        return FAIL(context, RISQ_INVALID,
                    "%s: a condition is needed, and \"%.200s\" is %s. Compare it with something.",
                    title, condition, type_name(holds->view.type));
    TRY(list_true_rows(context, &holds->view, subject->rows, &chosen));
    return chosen.count < subject->rows
               ? frame_take_ascending(context, *frame, chosen.rows, chosen.count, frame)
               : RISQ_OK;
}

static risq_status find_frauds(risq_context *context, dated_events *d)
{
    const risq_graph_as_of_options *options = &d->options;
    bool is_known_at_once;
    risq_frame *all;
    const risq_column *ids;
    TRY(check_span(context, d, "delay", options->delay, &is_known_at_once));
    TRY(spell_condition(context, "time + ", options->delay, " < as_of", &d->is_known));
    if (!is_known_at_once)
        TRY(refuse_early_reads(context, d));
    TRY(frame_require(context, d->events, options->fraud_node, &ids));
    TRY(frame_create(context, d->events->rows, context->device, &all));
    TRY(frame_add(context, all, "time", d->times));
    TRY(frame_add(context, all, "node", ids));
    d->frauds = all;
    return keep_rows_where(context, d->events, "fraud", options->fraud, &d->frauds);
}

risq_status start_dated_frame(risq_context *context, const char *name, const risq_column *column,
                              const risq_column *date, risq_frame **dated)
{
    int32_t *zeros;
    TRY(column_move(context, date, context->device, &date));
    TRY(ZEROED_SCRATCH(context, zeros, column->rows));
    TRY(column_take(context, date, zeros, column->rows, &date));
    TRY(frame_create(context, column->rows, context->device, dated));
    TRY(frame_add(context, *dated, name, column));
    return frame_add(context, *dated, "as_of", date);
}

risq_status keep_rows_before(risq_context *context, const risq_column *times,
                             const risq_column *date, const char *condition,
                             const risq_frame **frame)
{
    scope_mark mark = scope_open(context);
    risq_frame *dated;
    const risq_frame *all = *frame;
    TRY(start_dated_frame(context, "time", times, date, &dated));
    TRY(keep_rows_where(context, dated, "the dates", condition, frame));
    if (*frame != all)
        return scope_close_around(context, mark, *frame);
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status read_dated_events(risq_context *context, const risq_frame *events,
                              const risq_column *dates, const risq_graph_as_of_options *given,
                              dated_events *d)
{
    *d = (dated_events){.events = events, .is_edge = "time < as_of"};
    REQUIRE(context, events);
    REQUIRE(context, dates);
    TRY(read_options(context, given, d));
    TRY(start_frame_call(context, &d->events, 0, &d->home));
    TRY(read_times(context, dates, d));
    if (d->options.window) {
        TRY(check_span(context, d, "window", d->options.window, &(bool){false}));
        TRY(spell_condition(context, "time < as_of and time + ", d->options.window, " >= as_of",
                            &d->is_edge));
    }
    return d->options.fraud ? find_frauds(context, d) : RISQ_OK;
}
