#include "scorer/piecewise.h"

#include "bins/unseen.h"
#include "features/footprint.h"
#include "features/passes/collector.h"
#include "features/passes/deal.h"

/* One part in this many of the room is left for the model itself. */
enum { MODEL_SHARE = 16 };

static risq_status predict_rows(risq_context *context, const scoring_step *step,
                                const risq_frame *features, const risq_frame **result)
{
    const risq_column *scores;
    risq_frame *made;
    TRY(model_predict(context, step->model, features, &scores));
    TRY(frame_create(context, features->rows, context->device, &made));
    *result = made;
    return frame_add(context, made, "score", scores);
}

/* Trees read numbers where they lie, and other kinds may copy them into a matrix. */
scoring_step predicting(const risq_model *model)
{
    scoring_step step = {predict_rows, model, .row_bytes = SCORE_BYTES};
    for (int64_t i = 0; i < model->width; i++)
        step.row_bytes += COLUMN_BYTES * (int64_t)((model->schema->categories[i].numbers != NULL) +
                                                   (model->kind->methods != &tree_methods));
    return step;
}

risq_status locate_in_log(risq_context *context, risq_status status, const scored_rows *rows)
{
    if (rows->earlier == 0)
        return status;
    return locate(context, status, "in the %lld rows of history followed by the events",
                  (long long)rows->earlier);
}

risq_status needs_pieces(risq_context *context, const risq_scorer *scorer, const risq_frame *events,
                         int64_t earlier, const risq_source *sources, const scoring_step *step,
                         bool *is_needed)
{
    const int64_t few_cells = 1 << 20; /* not worth asking a card about */
    const risq_features *features = scorer->plan->features;
    int64_t rows = earlier + events->rows, all_rows = rows, room;
    int64_t held = rows * scorer->read_count * COLUMN_BYTES * (earlier ? 2 : 1);
    for (int64_t i = 0; i < scorer->source_count; i++) {
        all_rows += sources[i].rows->rows;
        held += sources[i].rows->rows * sources[i].rows->width * COLUMN_BYTES;
    }
    *is_needed = false;
    if (!context->options.memory_limit && all_rows * scorer->model->width < few_cells)
        return RISQ_OK;
    TRY(memory_room(context, &room));
    room -= room / MODEL_SHARE + held;
    int64_t outputs = features ? rows * features->count * type_width(features->type) : 0;
    bool fits = outputs + events->rows * step->row_bytes <= room;
    if (fits && features) {
        risq_frame *log; /* as it will be once it is there */
        TRY(frame_create(context, rows, context->device, &log));
        TRY(features_fit_in(context, features, log, sources, scorer->source_count, room, &fits));
    }
    *is_needed = !fits;
    return RISQ_OK;
}

typedef struct piece_scorer {
    risq_context *context;
    const scoring_step *step;
    sweep_visitor *beside;
    void *state;
    collector *parts;
    bool has_failed; /* in the step, and not in the features */
    int64_t earlier; /* rows of history */
    bool has_refused;
    kept_notice refusal; /* of the first event that the model has refused so far */
    /* A model warns only of unseen categories, whose counts are added up over the runs. */
    dictionary *messages;
    struct warning_total {
        risq_notice sum;
        /* Those of the run at hand, which may read a column twice, or fail and be tried again. */
        int64_t unseen;
        int64_t surplus;
    } * totals;
    risq_status noted;
} piece_scorer;

static risq_status note_counts(piece_scorer *p, const risq_notice *warning)
{
    int32_t code, known = p->messages->count;
    TRY(GROW_ARRAY(p->context, p->messages, p->totals, known));
    TRY(dictionary_add(p->context, p->messages, warning->message,
                       (int64_t)strlen(warning->message) + 1, &code));
    struct warning_total *total = &p->totals[code];
    if (code == known)
        total->sum = (risq_notice){sizeof total->sum, .topic = warning->topic, .row = -1};
    total->unseen = warning->unseen;
    total->surplus = warning->surplus;
    return RISQ_OK;
}

static void settle_counts(piece_scorer *p, bool is_done)
{
    for (int32_t i = 0; i < p->messages->count; i++) {
        struct warning_total *total = &p->totals[i];
        total->sum.unseen += is_done ? total->unseen : 0;
        total->sum.surplus += is_done ? total->surplus : 0;
        total->unseen = total->surplus = 0;
    }
}

static void note_warning(void *self, const risq_notice *warning)
{
    piece_scorer *p = self;
    if (p->noted == RISQ_OK)
        p->noted = note_counts(p, warning);
}

static risq_status run_as_part(piece_scorer *p, const risq_frame *features, const int32_t *rows,
                               const risq_frame **result)
{
    risq_context *context = p->context;
    const warning_sink adder = {note_warning, p}, *outer = context->warnings;
    const risq_context_options whole = context->options;
    context->warnings = &adder;
    context->options.is_part = true;
    context->options.repeated_rows =
        count_rows_before((row_list){rows, features->rows}, p->earlier + whole.repeated_rows);
    risq_status status = p->step->run(context, p->step, features, result);
    context->options = whole;
    context->warnings = outer;
    return status == RISQ_OK ? p->noted : status;
}

static risq_status run_step(piece_scorer *p, const risq_frame *features, const int32_t *rows)
{
    risq_context *context = p->context;
    const risq_frame *result;
    scope_mark mark = scope_open(context);
    risq_status status = run_as_part(p, features, rows, &result);
    if (status == RISQ_OK)
        status = collect(context, p->parts, result, rows);
    settle_counts(p, status == RISQ_OK);
    scope_close(context, mark);
    return status;
}

/* A model counts rows within what it was given. A later piece may hold an earlier fault, so the
 * sweep goes on. */
static risq_status note_refusal(piece_scorer *p, const int32_t *rows, int64_t count)
{
    const risq_notice *failure = &p->context->failure.notice;
    if (failure->row < 0 || failure->row >= count)
        return RISQ_INVALID;
    renumber_failure(p->context, rows[failure->row] - p->earlier);
    if (!p->has_refused || failure->row < p->refusal.notice.row)
        keep_notice(&p->refusal, failure);
    p->has_refused = true;
    return RISQ_OK;
}

/* What a model needs is only estimated, so a piece that proves too large goes in shorter runs. */
static risq_status run_in_runs(piece_scorer *p, const risq_frame *features, const int32_t *rows)
{
    int64_t length = features->rows;
    risq_device device = p->context->device;
    for (int64_t first = 0; first < features->rows;) {
        const risq_frame *run;
        int64_t count = MIN(length, features->rows - first);
        TRY(frame_slice(p->context, features, first, count, &run));
        risq_status status = run_step(p, run, rows + first);
        if (status == RISQ_OUT_OF_MEMORY && count > 1 && device != RISQ_HOST &&
            p->context->device == device) {
            forget_failure(p->context);
            length = count / 2;
            continue;
        }
        TRY(status == RISQ_INVALID ? note_refusal(p, rows + first, count) : status);
        first += count;
    }
    return RISQ_OK;
}

static risq_status score_piece(risq_context *context, const swept_piece *piece, void *state)
{
    piece_scorer *p = state;
    if (p->beside)
        TRY(p->beside(context, piece, p->state));
    risq_status status = run_in_runs(p, piece->features, piece->host_rows);
    p->has_failed = status != RISQ_OK;
    return status;
}

static risq_status score_each_piece(piece_scorer *p, const model_sweep *pieces,
                                    const risq_frame **result)
{
    risq_context *context = p->context;
    scope_mark mark = scope_open(context);
    int64_t size;
    TRY(dictionary_create(context, &p->messages));
    TRY(collector_create(context, pieces->first, pieces->kept->rows, &p->parts));
    p->earlier = pieces->first;
    TRY(sweep_model_features(context, pieces, score_piece, p));
    p->has_failed = p->has_refused;
    if (p->has_refused)
        return fail_again(context, RISQ_INVALID, &p->refusal);
    for (int32_t i = 0; i < p->messages->count; i++) {
        p->totals[i].sum.message = dictionary_entry(p->messages, i, &size);
        judge_unseen(context, &p->totals[i].sum);
    }
    TRY(collector_finish(context, p->parts, result));
    return scope_close_around(context, mark, *result);
}

risq_status score_sweep(risq_context *context, const model_sweep *pieces, const scoring_step *step,
                        sweep_visitor *beside, void *state, const risq_frame **result)
{
    return score_each_piece(&(piece_scorer){context, step, beside, .state = state}, pieces, result);
}

risq_status score_in_pieces(risq_context *context, const risq_scorer *scorer,
                            const scored_rows *rows, const scoring_step *step,
                            const risq_frame **result)
{
    piece_scorer p = {context, .step = step};
    scope_mark mark = scope_open(context);
    model_sweep pieces;
    int64_t room;
    TRY(memory_room(context, &room));
    risq_status status = model_sweep_create(
        context, scorer->plan, rows->features, rows->log, rows->kept, rows->sources,
        scorer->source_count, (sweep_reserve){step->row_bytes, room / MODEL_SHARE}, &pieces);
    if (status == RISQ_OK)
        status = score_each_piece(&p, &pieces, result);
    TRY(p.has_failed ? status : locate_in_log(context, status, rows));
    return scope_close_around(context, mark, *result);
}
