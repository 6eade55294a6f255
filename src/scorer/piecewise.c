#include "scorer/piecewise.h"

#include "features/footprint.h"
#include "features/passes/collector.h"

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
    /* A model warns of a share of a column, so a warning holds if pieces with half of the rows give
     * it. Those with one first line are one warning. */
    dictionary *first_lines;
    struct ballot {
        const char *message; /* the first with that line */
        risq_topic topic;
        int64_t rows;
    } * ballots;
    int64_t rows;     /* scored so far */
    int64_t run_rows; /* being scored */
    risq_status noted;
} piece_scorer;

static risq_status count_vote(piece_scorer *p, const risq_notice *warning)
{
    const char *message = warning->message;
    int32_t code, known = p->first_lines->count;
    TRY(GROW_ARRAY(p->context, p->first_lines, p->ballots, known));
    TRY(dictionary_add(p->context, p->first_lines, message, (int64_t)strcspn(message, "\n"),
                       &code));
    if (code == known) {
        p->ballots[code] = (struct ballot){.topic = warning->topic};
        TRY(owned_text(p->context, p->first_lines, message, &p->ballots[code].message));
    }
    p->ballots[code].rows += p->run_rows;
    return RISQ_OK;
}

static void note_warning(void *self, const risq_notice *warning)
{
    piece_scorer *p = self;
    if (p->noted == RISQ_OK)
        p->noted = count_vote(p, warning);
}

static risq_status run_step(piece_scorer *p, const risq_frame *features, const int32_t *rows)
{
    risq_context *context = p->context;
    const warning_sink counter = {note_warning, p}, *outer = context->warnings;
    const risq_frame *result;
    scope_mark mark = scope_open(context);
    p->run_rows = features->rows;
    context->warnings = &counter;
    risq_status status = p->step->run(context, p->step, features, &result);
    context->warnings = outer;
    if (status == RISQ_OK) {
        p->rows += features->rows;
        status = p->noted == RISQ_OK ? collect(context, p->parts, result, rows) : p->noted;
    }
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
    TRY(dictionary_create(context, &p->first_lines));
    TRY(collector_create(context, pieces->first, pieces->kept->rows, &p->parts));
    p->earlier = pieces->first;
    TRY(sweep_model_features(context, pieces, score_piece, p));
    p->has_failed = p->has_refused;
    if (p->has_refused)
        return fail_again(context, RISQ_INVALID, &p->refusal);
    for (int32_t i = 0; i < p->first_lines->count; i++)
        if (2 * p->ballots[i].rows >= p->rows)
            warn_of(context, p->ballots[i].topic, "%s", p->ballots[i].message);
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
