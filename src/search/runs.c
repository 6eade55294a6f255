#include "search/runs.h"
#include "primitives/ranking.h"

/* NULL for a kind whose fits cannot be cut short. */
static const risq_option *rounds_option(const model_kind *kind)
{
    return kind == &boost_kind || kind == &forest_kind ? option_named(kind->options, "n_estimators")
                                                       : NULL;
}

/* The bits of an option's field; 0 for no option. */
static int64_t field_bits(const void *options, const risq_option *option)
{
    int64_t bits = 0;
    if (option)
        memcpy(&bits, (const char *)options + option->offset, sizeof bits);
    return bits;
}

/* Tells runs apart by their options' values, with each text as its number in `texts`. */
typedef struct run_finder {
    const risq_option_table *table;
    const risq_option *rounds;
    dictionary *texts;
    dictionary *keys;
    int64_t *key;
} run_finder;

static risq_status find_run(risq_context *context, const run_finder *finder, const void *options,
                            int32_t *run)
{
    const risq_option_table *table = finder->table;
    for (int64_t i = 0; i < table->count; i++) {
        const risq_option *option = &table->options[i];
        finder->key[i] = option == finder->rounds ? 0 : field_bits(options, option);
        if (option->type == RISQ_OPTION_TEXT && finder->key[i]) {
            const char *text = *(const char *const *)((const char *)options + option->offset);
            int32_t code;
            TRY(dictionary_add(context, finder->texts, text, (int64_t)strlen(text), &code));
            finder->key[i] = code + 1;
        }
    }
    return dictionary_add(context, finder->keys, finder->key,
                          table->count * (int64_t)sizeof *finder->key, run);
}

static int64_t find_binning(run_list *list, int max_bin)
{
    int64_t place = 0;
    while (place < list->binning_count && list->max_bins[place] != max_bin)
        place++;
    if (place == list->binning_count)
        list->max_bins[list->binning_count++] = max_bin;
    return place;
}

static risq_status gather_runs(risq_context *context, const model_kind *kind,
                               const risq_search_plan *plan, run_list *list)
{
    run_finder finder = {.table = kind->options, .rounds = rounds_option(kind)};
    TRY(dictionary_create(context, &finder.texts));
    TRY(dictionary_create(context, &finder.keys));
    TRY(HOST_SCRATCH(context, finder.key, finder.table->count));
    for (int64_t i = 0; i < plan->candidate_count; i++) {
        const void *options;
        int32_t place;
        TRY(locate(context,
                   options_copy(context, scope_owner(context), kind->options, plan->candidates[i],
                                &options),
                   "candidate %lld", (long long)i));
        TRY(find_run(context, &finder, options, &place));
        fit_run *run = &list->runs[place];
        if (place == list->count) {
            *run = (fit_run){.candidate = NO_CANDIDATE, .binning = NO_BINS};
            if (kind->max_bin)
                run->binning = find_binning(list, (int)kind->max_bin(options));
            list->count++;
        }
        list->rounds[i] = field_bits(options, finder.rounds);
        if (list->rounds[i] >= run->rounds) {
            run->options = options;
            run->rounds = list->rounds[i];
        }
        list->next_candidate[i] = run->candidate;
        run->candidate = i;
    }
    return RISQ_OK;
}

static risq_status order_by_cost(risq_context *context, const model_kind *kind,
                                 const risq_frame *features, run_list *list)
{
    const fit_run *unordered = list->runs;
    ranked_item *ranked;
    TRY(HOST_SCRATCH(context, ranked, list->count));
    TRY(HOST_SCRATCH(context, list->runs, list->count));
    for (int64_t i = 0; i < list->count; i++) {
        double seconds = kind->fit_seconds(unordered[i].options, features->rows, features->width);
        ranked[i] = (ranked_item){.key = -seconds, .item = i};
        list->seconds += seconds;
    }
    sort_items(ranked, list->count);
    for (int64_t i = 0; i < list->count; i++)
        list->runs[i] = unordered[ranked[i].item];
    return RISQ_OK;
}

risq_status list_runs(risq_context *context, const model_kind *kind, const risq_search_plan *plan,
                      const risq_frame *features, run_list *list)
{
    *list = (run_list){0};
    TRY(HOST_SCRATCH(context, list->runs, plan->candidate_count));
    TRY(HOST_SCRATCH(context, list->next_candidate, plan->candidate_count));
    TRY(HOST_SCRATCH(context, list->rounds, plan->candidate_count));
    TRY(HOST_SCRATCH(context, list->max_bins, plan->candidate_count));
    TRY(gather_runs(context, kind, plan, list));
    return order_by_cost(context, kind, features, list);
}
