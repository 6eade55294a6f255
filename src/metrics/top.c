/* Precision at k: of rows or of cards, in all or day by day. */
#include "frame/group.h"
#include "metrics/parts.h"
#include "primitives/primitives.h"

/* Rows with equal keys share a number. Numbers ascend with the keys. */
typedef struct numbering {
    int32_t *numbers; /* by row; not set for those that were left out */
    selection firsts; /* a row of each number */
} numbering;

typedef struct contest {
    targets_view targets;
    const risq_column *scores;
    selection weighed;
    const risq_column *dates; /* may be NULL */
    numbering days;
    numbering cards;
    numbering owners;
    daily_ranking daily;
} contest;

static risq_status number_rows(risq_context *context, const contest *c, const sort_key *keys,
                               int key_count, numbering *made)
{
    TRY(SCRATCH(context, made->numbers, c->scores->rows));
    return number_groups(context, keys, key_count, c->weighed, 0, made->numbers, &made->firsts);
}

static risq_status read_key(risq_context *context, const char *noun, int64_t rows,
                            const risq_column **key)
{
    if ((*key)->rows != rows)
        return FAIL(context, RISQ_INVALID, "there are %lld %s for %lld rows",
                    (long long)(*key)->rows, noun, (long long)rows);
    return move_present(context, key, noun);
}

static risq_status read_dates(risq_context *context, const risq_column *days, contest *c)
{
    TRY(read_key(context, "days", c->scores->rows, &days));
    c->dates = days;
    if (!type_is_time(days->view.type))
        return RISQ_OK;
    risq_column *dates;
    TRY(column_allocate(context, RISQ_DATE, days->rows, &dates));
    c->dates = dates;
    return RUN(context, curves, date_times, .times = days->view,
               .ticks_a_day = ticks_in_a_day(days->view.type), .dates = dates->values->memory,
               .count = days->rows);
}

static risq_status number_keys(risq_context *context, const risq_top_k *top, contest *c)
{
    int64_t rows = c->scores->rows;
    sort_key keys[2] = {{0}};
    int count = 0;
    int32_t *flags;
    TRY(SCRATCH(context, flags, rows + 1));
    TRY(RUN(context, curves, flag_weighed, .targets = c->targets, .flags = flags, .count = rows));
    TRY(select_rows(context, flags, rows, &c->weighed));
    if (top->days) {
        TRY(read_dates(context, top->days, c));
        TRY(rank_texts(context, c->dates, &keys[count++].column));
    }
    TRY(number_rows(context, c, keys, count, &c->days));
    c->owners.firsts.count = c->weighed.count;
    if (!top->cards)
        return RISQ_OK;
    keys[count].column = top->cards;
    TRY(read_key(context, "cards", rows, &keys[count].column));
    TRY(number_rows(context, c, &keys[count], 1, &c->cards));
    return number_rows(context, c, keys, count + 1, &c->owners);
}

static risq_status rank_candidates(risq_context *context, contest *c)
{
    int64_t count = c->owners.firsts.count;
    daily_ranking *daily = &c->daily;
    candidates *pooled = &daily->pooled;
    risq_column *days, *scores;
    TRY(column_allocate(context, RISQ_INT32, count, &days));
    TRY(column_allocate(context, RISQ_UINT64, count, &scores));
    pooled->days = days->values->memory;
    pooled->scores = scores->values->memory;
    TRY(fill_memory(context, pooled->scores, 0, count * (int64_t)sizeof *pooled->scores));
    TRY(ZEROED_SCRATCH(context, pooled->weights, count));
    TRY(ZEROED_SCRATCH(context, pooled->labels, count));
    TRY(SCRATCH(context, pooled->cards, count));
    TRY(RUN(context, curves, pool_candidates, .targets = c->targets, .scores = c->scores->view,
            .rows = c->weighed.rows, .days = c->days.numbers, .cards = c->cards.numbers,
            .owners = c->owners.numbers, .pooled = *pooled, .count = c->weighed.count));
    const sort_key keys[] = {{days, false}, {scores, true}};
    int32_t *order;
    TRY(arrange_rows(context, keys, COUNT_OF(keys), NULL, count, &order, NULL));
    daily->order = order;
    daily->ranked.count = count;
    TRY(SCRATCH(context, daily->ranked.keys, count));
    for (int label = 0; label < 2; label++)
        TRY(SCRATCH(context, daily->ranked.before[label], (count + 1) * WEIGHT_LIMBS));
    TRY(SCRATCH(context, daily->day_starts, c->days.firsts.count + 1));
    TRY(SCRATCH(context, daily->cuts, c->days.firsts.count));
    return RUN(context, curves, mark_days, .daily = *daily, .count = count);
}

/* Cuts so many days, whose candidates are at the places from `begin` up to `end`. */
static risq_status cut_some_days(risq_context *context, const contest *c, double k, int64_t first,
                                 int64_t days, int64_t begin, int64_t end)
{
    TRY(RUN(context, curves, weigh_candidates, .daily = c->daily, .first = begin,
            .count = end - begin));
    for (int label = 0; label < 2; label++)
        TRY(wide_prefix_sums(context, c->daily.ranked.before[label] + begin * WEIGHT_LIMBS,
                             end - begin, WEIGHT_LIMBS));
    return RUN(context, curves, cut_days, .daily = c->daily, .weight = k * c->targets.weight_scale,
               .first = first, .count = days);
}

static risq_status cut_day_after_day(risq_context *context, contest *c, double k)
{
    int32_t *starts;
    TRY(HOST_SCRATCH(context, starts, c->days.firsts.count + 1));
    TRY(DOWNLOAD(context, starts, c->daily.day_starts, c->days.firsts.count + 1));
    TRY(ZEROED_SCRATCH(context, c->daily.caught, c->cards.firsts.count));
    for (int64_t day = 0; day < c->days.firsts.count; day++) {
        TRY(cut_some_days(context, c, k, day, 1, starts[day], starts[day + 1]));
        TRY(RUN(context, curves, catch_cards, .daily = c->daily, .day = day,
                .count = starts[day + 1] - starts[day]));
    }
    return RISQ_OK;
}

static risq_status list_days(risq_context *context, const contest *c, double k, double *value,
                             const risq_frame **by_day)
{
    int64_t days = c->days.firsts.count;
    ranking_cut *cuts;
    risq_frame *table, *dated;
    double *precisions, total = 0;
    TRY(HOST_SCRATCH(context, cuts, days));
    TRY(DOWNLOAD(context, cuts, c->daily.cuts, days));
    TRY(table_create(context, RISQ_HOST, (const char *[]){"precision"}, 1, days, &table,
                     &precisions));
    for (int64_t day = 0; day < days; day++) {
        precisions[day] = cuts[day].weights[1] / c->targets.weight_scale / k;
        total += precisions[day];
    }
    *value = total / (double)days;
    *by_day = table;
    if (!c->dates)
        return RISQ_OK;
    const risq_column *dates;
    TRY(column_take(context, c->dates, c->days.firsts.rows, days, &dates));
    TRY(column_move(context, dates, RISQ_HOST, &dates));
    TRY(frame_create(context, days, RISQ_HOST, &dated));
    TRY(frame_add(context, dated, "day", dates));
    return frame_overlay(context, dated, table, by_day);
}

static risq_status precision_at_k(risq_context *context, const risq_column *labels,
                                  const risq_column *scores, const risq_column *weights,
                                  const risq_top_k *top, double *value, risq_frame **by_day)
{
    REQUIRE(context, scores);
    REQUIRE(context, top);
    REQUIRE(context, value);
    risq_top_k whole = {.size = sizeof whole};
    TRY(read_sized(context, top, &whole, sizeof whole));
    top = &whole;
    TRY(place_metric(context, scores->device, scores->rows));
    if (!(top->k > 0 && is_finite(top->k)))
        return FAIL(context, RISQ_INVALID, "k must be a finite number above 0, not %g", top->k);
    if (top->skips_caught && !(top->days && top->cards))
        return FAIL(context, RISQ_INVALID, "to leave out caught cards, give both days and cards");
    contest c = {.scores = scores};
    const risq_frame *table;
    TRY(prepare_scores(context, labels, weights, &ordered_scores, &c.scores, &c.targets));
    TRY(number_keys(context, top, &c));
    TRY(rank_candidates(context, &c));
    TRY(top->skips_caught
            ? cut_day_after_day(context, &c, top->k)
            : cut_some_days(context, &c, top->k, 0, c.days.firsts.count, 0, c.owners.firsts.count));
    TRY(list_days(context, &c, top->k, value, &table));
    return by_day ? hand_over_on(context, table, scores->device, by_day) : RISQ_OK;
}

risq_status risq_precision_at_k(risq_context *context, const risq_column *labels,
                                const risq_column *scores, const risq_column *weights,
                                const risq_top_k *top, double *value, risq_frame **by_day)
{
    return PUBLIC_CALL(context,
                       precision_at_k(context, labels, scores, weights, top, value, by_day));
}
