/* An input is a letter that says what the expressions are for, and then one of them a line. */
#include "jobs.h"
#include "live_jobs.h"
#include "use.h"

enum { MOST_LINES = 8, DRAWN_SEEDS = 24 };

static const char *const seeds[] = {
    "F\nif(amount > 2, 'big', 'it''s')\ncoalesce(rate, `loss`, 0) / -(1.5e1 - close)",
    "F\nweekday(time) >= 5 and not country in ('NL', 'BE') or is_null(note)",
    "F\nleast(big, serial, 3) + greatest(close, flag) * clip(amount, 0, 10)",
    "F\nabs(floor(ceil(round(sqrt(amount))))) + sign(exp(log(log1p(rate))))",
    "F\nminute(opened + 8h) + hour(time - 1h30m) + day(due) + month(due) + year(seen)",
    "F\ntime - opened > 1.5d\nopened < '2025-01-31 18:30:00.5+01:00'\ndue == '2024-10-05'",
    "F\ndelta(close, 2, by=user) + zscore(amount, over=3, min_periods=2)\nuser == '7'",
    "F\nsum(amount, by=shop, of=user, over=1h, where=true, delay=10s)\nlag(due, 3, over=all)",
    "S\nbig + 1\ntime + 250ms\nif(flag, opened, time)\ncoalesce(country, home)\nflag or null",
    "S\nfirst(serial, by=(user, flag), over=2)\nquantile(close, 0.25, over=90000us)\n'a'\nnull",
    "W\namount > 100 and country != home",
    "W\nflag",
    "O\nshop\n-amount\ntime - opened",
    "G\ncountry\nsum(amount, where=fraud) / count()\ndistinct(shop)\nmedian(close)\ncountry",
    "G\nfloor(close / 2)\nmin(amount) + max(big)\nfirst(time)\nlast(note)\nchanges(user)",
    "G\nuser > 0\nmean(rate) + var(close) * std(loss)\nskew(close)\nquantile(amount, 0.9)",
    "G\nhour(time)\ncov(close, loss) + corr(close, rate) + slope(close, time)\ncount(note)",
    "P\ncs_rank(delta(close)) - cs_zscore(amount, by=flag)\nmax(close, over=3) / lag(close, 2)",
    "P\nargmax(close, over=3) + argmin(loss, over=2)\ndecay_linear(close, over=4, min_periods=2)",
    "P\nema(close, span=3) + ema(loss, halflife=2) + ema(amount, alpha=0.5)",
    "P\ncs_sum(close) + cs_mean(loss) / cs_std(rate)\ncs_min(close, by=(flag, country))",
    "P\ncs_max(close) + cs_median(loss)\ncs_quantile(close, 0.9) * cs_winsorize(amount, 0.01)",
    "P\ncs_neutralize(close, loss, rate, by=flag)\ncs_neutralize(mean(close, over=2))",
    "P\ncorr(close, loss, over=3) + rank(close, over=4)\nstd(close, over=all) + skew(loss, over=5)",
    "P\nif(country == 'NL', median(close, over=3), sum(loss, over=2, where=flag))\nyear(time)",
    "J\nfraud == 1 or loss > 90\ntime < '2025-01-01 00:20:00'\nmean(fraud, over=1h, self=false)",
};

void make_seeds(const fuzzing *f)
{
    add_text_seeds(f, seeds, COUNT_OF(seeds));
    for (uint64_t i = 0; i < DRAWN_SEEDS; i++) {
        source from = {.random = i};
        drawn_features drawn = {0};
        char text[EXPRESSION_SIZE + 32];
        draw_features(&from, &drawn);
        snprintf(text, sizeof text, "%s\n%s", i % 3 ? "F" : "J\nfraud\ntrue", drawn.texts[0]);
        add_text_seeds(f, &(const char *){text}, 1);
    }
}

static bool try_features(const fuzzing *f, const risq_named_text *lines, int count)
{
    const risq_features_options options = {sizeof options, .time = "time", .type = RISQ_FLOAT64};
    const risq_frame *events = f->samples->payments;
    risq_features *features;
    risq_bytes *plan;
    risq_frame *result;
    int64_t source_count;
    if (!MAKES(features, risq_features_create(f->caller, lines, count, &options, &features)))
        return false;
    const risq_source_inputs *read = risq_features_sources(features, &source_count);
    const risq_source *sources = sources_for(f, read, source_count);
    TRY_MAKING(plan, risq_features_explain(f->caller, features, NULL, NULL, 0, &plan));
    if (!MAKES(result, risq_features_transform_with(f->caller, features, events, sources,
                                                    source_count, &result)))
        return false;
    read_frame(f, result);
    return true;
}

/* A label, the rows that train, and features, which are then computed live too. */
static bool try_job(const fuzzing *f, const risq_named_text *lines, int count)
{
    if (count < 3)
        return false;
    risq_scorer_options job = sample_job(f, lines + 2, count - 2);
    job.label = lines[0].text;
    job.train_where = lines[1].text;
    const risq_scorer *scorer = fit_job(f, &job);
    risq_live *live = scorer ? start_live(f, scorer, "5s") : NULL;
    if (live)
        use_live(f, live);
    return live;
}

static risq_status compute(const fuzzing *f, char purpose, const risq_named_text *lines, int count,
                           risq_frame **result)
{
    const risq_frame *table = f->samples->payments;
    risq_sort_key keys[MOST_LINES];
    risq_frame *inputs;
    switch (purpose) {
    case 'W':
        return risq_frame_filter(f->caller, table, lines[0].text, result);
    case 'G':
        return risq_frame_aggregate(f->caller, table, lines, 1, lines + 1, count - 1, result);
    case 'P':
        TRY_READING(inputs, risq_factors_inputs(f->caller, lines[0].text, "symbol", &inputs));
        return risq_factors_compute(
            f->caller, f->samples->panel, lines, count,
            &(risq_factors_options){sizeof(risq_factors_options), .full_windows = count % 2},
            result);
    case 'O':
        for (int i = 0; i < count; i++)
            keys[i] = (risq_sort_key){lines[i].text, i % 2};
        return risq_frame_sort(f->caller, table, keys, count, result);
    default:
        return risq_frame_select(f->caller, table, lines, count, "time", result);
    }
}

bool try_input(const fuzzing *f, char *data, int64_t size)
{
    (void)size;
    static const char *const names[MOST_LINES] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    risq_named_text lines[MOST_LINES];
    risq_frame *result;
    int count = 0;
    char purpose = *cut_at(&data, '\n');
    for (; data && count < MOST_LINES; count++) {
        lines[count].name = names[count]; /* each is copied, so that a read past its end shows */
        MUST(owned_text(f->context, scope_owner(f->context), cut_at(&data, '\n'),
                        &lines[count].text));
    }
    if (count == 0)
        return false;
    if (purpose == 'F' || purpose == 'J')
        return (purpose == 'F' ? try_features : try_job)(f, lines, count);
    if (!MAKES(result, compute(f, purpose, lines, count, &result)))
        return false;
    read_frame(f, result);
    return true;
}
