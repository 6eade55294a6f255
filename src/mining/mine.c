#include "mining/mine.h"

#include "core/options.h"
#include "frame/call.h"
#include "mining/breed.h"

enum { MOST_POPULATION = 100000, MOST_FORMULAS = 10000000, MOST_FINDS = 100, LEAST_BARS = 2 };

static const risq_option mining_options[] = {
    TEXT_OPTION(risq_mining_options, price),
    INTEGER_OPTION(risq_mining_options, horizon, 1, 1, INT32_MAX),
    INTEGER_OPTION(risq_mining_options, delay, 0, 0, INT32_MAX),
    INTEGER_OPTION(risq_mining_options, min_symbols, 5, 2, RISQ_MOST_COMPARED_SYMBOLS),
    TEXT_OPTION(risq_mining_options, test_from),
    REAL_OPTION(risq_mining_options, test_share, 0.3, 0, 1),
    INTEGER_OPTION(risq_mining_options, population, 500, 1, MOST_POPULATION),
    INTEGER_OPTION(risq_mining_options, generations, 20, 1, MOST_FORMULAS),
    INTEGER_OPTION(risq_mining_options, max_size, 12, 1, MOST_GENES),
    REAL_OPTION(risq_mining_options, size_penalty, 0.002, 0, 1),
    REAL_OPTION(risq_mining_options, max_correlation, 0.7, 0, 1),
    INTEGER_OPTION(risq_mining_options, finds, 10, 1, MOST_FINDS),
};

static const risq_option_table mining_table = {sizeof(risq_mining_options),
                                               COUNT_OF(mining_options), mining_options};

void risq_mining_defaults(risq_mining_options *options, size_t size)
{
    risq_options_defaults(&mining_table, options, size);
}

static risq_status split_periods(risq_context *context, mine *m)
{
    const risq_mining_options *options = m->options;
    int64_t bars = m->panel->info.times, ahead = options->delay + options->horizon;
    m->later = bars - (int64_t)rint(options->test_share * (double)bars);
    if (options->test_from)
        TRY(count_bars_before(context, m->panel, "test_from", options->test_from, &m->later));
    m->searched = m->later - ahead;
    if (MIN(m->later, bars - m->later) < ahead + LEAST_BARS)
        return FAIL(context, RISQ_INVALID,
                    "%s leaves %lld bars to search and %lld later ones, and with this horizon and "
                    "delay each part needs %lld",
                    options->test_from ? "test_from" : "test_share", (long long)m->later,
                    (long long)(bars - m->later), (long long)ahead + LEAST_BARS);
    if (bars - m->later - ahead < LEAST_HORIZONS * options->horizon)
        warn(context,
             "the later period has returns for %lld bars, and confirming a find needs %lld at this "
             "horizon",
             (long long)(bars - m->later - ahead), (long long)(LEAST_HORIZONS * options->horizon));
    return RISQ_OK;
}

/* The fitter of two: the survivors are in order of fitness. */
static const formula *choose_parent(breeder *b, const pool *living)
{
    int32_t first = draw_below(b, living->count), second = draw_below(b, living->count);
    return &living->members[MIN(first, second)]->tree;
}

/* Puts formulas that were never tried after the living, and their texts in the request. They are
 * fewer than the population only if few are left to try. */
static risq_status breed(risq_context *context, const mine *m, breeder *b, dictionary *tried,
                         factor_request *request)
{
    enum { TRIES_A_CHILD = 20, CHILDREN_A_STRANGER = 5 };
    const pool *living = &m->living;
    int64_t population = m->options->population;
    const char **texts;
    TRY(HOST_SCRATCH(context, texts, population));
    request->texts = texts;
    request->count = 0;
    for (int64_t tries = TRIES_A_CHILD * population; tries > 0 && request->count < population;
         tries--) {
        candidate *child = living->members[living->count + request->count];
        if (living->count == 0 || draw_below(b, CHILDREN_A_STRANGER) == 0) {
            child->tree = random_formula(b);
        } else {
            const formula *parent = choose_parent(b, living);
            child->tree = child_of(b, parent, choose_parent(b, living));
        }
        if (!can_live(&m->rules, &child->tree))
            continue;
        const char **text = &texts[request->count];
        int32_t code;
        child->birth = tried->count;
        TRY(spell_formula(context, &m->rules, &child->tree, false, text));
        TRY(dictionary_add(context, tried, *text, (int64_t)strlen(*text), &code));
        request->count += code == child->birth;
    }
    return RISQ_OK;
}

/* A generation's figures, on the device. */
typedef struct scoring {
    const mine *m;
    double *means;
    int64_t *counts;
    int8_t *prints;
} scoring;

static risq_status score_batch(risq_context *context, void *state, const factor_batch *batch)
{
    const scoring *s = state;
    const mine *m = s->m;
    compare_bars_args args = {
        .other = m->returns, .pitch = m->searched, .scales_by_coverage = true};
    TRY(rank_batch(context, m->panel, batch, 0, m->searched, m->options->min_symbols, &args.own));
    TRY(plan_teams(context, &args.own, &args.team));
    TRY(SCRATCH(context, args.rank_ic, args.team.items));
    TRY(RUN_WITH(context, mining, compare_bars, &args));
    TRY(RUN(context, mining, summarize_series, .values = args.rank_ic, .length = m->searched,
            .means = s->means + batch->first, .counts = s->counts + batch->first,
            .count = batch->count));
    return RUN(context, mining, take_prints, .ranks = args.own.cells.ranks,
               .pitch = m->panel->cells, .cells = m->searched * args.own.symbols,
               .seed = m->options->seed, .prints = s->prints + batch->first * PRINT_CELLS,
               .count = batch->count * PRINT_CELLS);
}

/* Bars and symbols with no value count as 0, or a formula could shine on a handful. */
static risq_status score_generation(risq_context *context, mine *m, factor_request request)
{
    scoring there = {.m = m}, here;
    int64_t count = request.count;
    TRY(SCRATCH(context, there.means, count));
    TRY(SCRATCH(context, there.counts, count));
    TRY(SCRATCH(context, there.prints, count * PRINT_CELLS));
    request.consume = score_batch;
    request.state = &there;
    request.most_in_batch = factors_at_once(context, m->panel, 1);
    TRY(compute_factors(context, m->panel, &request));
    TRY(HOST_SCRATCH(context, here.means, count));
    TRY(HOST_SCRATCH(context, here.counts, count));
    TRY(HOST_SCRATCH(context, here.prints, count * PRINT_CELLS));
    TRY(DOWNLOAD(context, here.means, there.means, count));
    TRY(DOWNLOAD(context, here.counts, there.counts, count));
    TRY(DOWNLOAD(context, here.prints, there.prints, count * PRINT_CELLS));
    for (int64_t i = 0; i < count; i++) {
        candidate *child = m->living.members[m->living.count++];
        child->is_negated = here.means[i] < 0;
        child->fitness = fabs(here.means[i]) * (double)here.counts[i] / (double)m->searched -
                         m->options->size_penalty * size_of(&child->tree);
        memcpy(child->print, here.prints + i * PRINT_CELLS, PRINT_CELLS);
    }
    return RISQ_OK;
}

static risq_status evolve(risq_context *context, mine *m)
{
    int64_t generations = m->options->generations;
    breeder b = {&m->rules, m->options->seed, 0};
    dictionary *tried;
    TRY(dictionary_create(context, &tried));
    for (int64_t done = 0; done < generations; done++) {
        scope_mark mark = scope_open(context);
        factor_request request = {0};
        TRY(report_progress(context, "generations", done, generations));
        TRY(breed(context, m, &b, tried, &request));
        if (request.count > 0)
            TRY(score_generation(context, m, request));
        TRY(select_survivors(context, &m->living));
        scope_close(context, mark);
    }
    return report_progress(context, "generations", generations, generations);
}

static risq_status run(risq_context *context, const risq_panel *panel,
                       const risq_mining_options *given, risq_frame **finds)
{
    mine m = {.panel = panel};
    const void *checked;
    risq_frame *table;
    TRY(enter_panel(context, panel));
    TRY(options_copy(context, scope_owner(context), &mining_table, given, &checked));
    const risq_mining_options *options = m.options = checked;
    if (options->population * options->generations > MOST_FORMULAS)
        return FAIL(context, RISQ_INVALID, "population * generations may be at most %d",
                    MOST_FORMULAS);
    TRY(check_symbols(context, panel, options->min_symbols));
    TRY(spread_prices(context, panel, price_column(options->price), &m.prices));
    TRY(make_grammar(context, panel, options, &m.rules));
    TRY(split_periods(context, &m));
    TRY(rank_returns(context, panel, m.prices, options->delay, options->horizon, m.later, 0,
                     &m.returns));
    TRY(make_pool(context, options, &m.living));
    TRY(evolve(context, &m));
    TRY(report_finds(context, &m, &table));
    return finish_frame_call(context, table, panel->home, finds);
}

risq_status risq_mining_run(risq_context *context, const risq_panel *panel,
                            const risq_mining_options *options, risq_frame **finds)
{
    return PUBLIC_CALL(context, run(context, panel, options, finds));
}
