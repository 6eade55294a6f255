/* The steps of a fit that differ when the features come in pieces. They are computed anew for each
 * step: to sample them, to bin them and to score them. That costs less than keeping them would. */
#include "bins/bins.h"
#include "core/numbers.h"
#include "features/passes/collector.h"
#include "model/pieces.h"
#include "scorer/fitting.h"
#include "scorer/ops.h"
#include "scorer/piecewise.h"
#include "search/ops.h"

/* For a row, at most: its label, its place in the split, and what trees keep of it. */
enum { ROW_STATE_BYTES = 96 };

/* While the model is fitted: the events, their features, a copy for the training rows, and bins. */
static int64_t training_bytes(const fitting *f)
{
    const model_kind *kind = f->plan->kind;
    int64_t width = feature_width(f);
    int64_t bytes = ROW_STATE_BYTES;
    for (int64_t i = 0; i < f->events->width; i++)
        bytes +=
            (int64_t)type_width(f->events->columns[i]->view.type) * (i < f->kept_count ? 2 : 1);
    bytes += 2 * f->plan->options.feature_count * type_width(kind->feature_type);
    if (kind->max_bin)
        bytes += (row_stride_of((int32_t)width) + width)
                 << (kind->max_bin(f->plan->options.model_options) > MOST_NARROW_BINS);
    return bytes * f->events->rows;
}

static risq_status refuse_pieces(const fitting *f, int64_t needed)
{
    char sizes[2][BYTES_TEXT_SIZE];
    return FAIL(f->context, RISQ_OUT_OF_MEMORY,
                "out of memory: %s needs all the features at once, which takes %s or more, and "
                "memory_limit leaves %s. Raise it, or fit boosted trees or a random forest with no "
                "search.",
                f->plan->grid ? "a search" : "this kind of model", format_bytes(needed, sizes[0]),
                format_bytes(room_under_limit(f->context), sizes[1]));
}

risq_status decide_on_pieces(fitting *f)
{
    risq_context *context = f->context;
    const recipe *plan = f->plan;
    bool is_on_host = f->events->device == RISQ_HOST;
    for (int64_t i = 0; i < f->source_count; i++)
        is_on_host &= f->sources[i].rows->device == RISQ_HOST;
    if (!is_on_host)
        return RISQ_OK;
    int64_t needed = training_bytes(f), room;
    TRY(memory_room(context, &room));
    bool fits = needed <= room;
    if (!plan->kind->max_bin || plan->grid)
        return needed > room_under_limit(context) ? refuse_pieces(f, needed) : RISQ_OK;
    if (fits && plan->features)
        TRY(features_fit_in(context, plan->features, f->events, f->sources, f->source_count,
                            room - ROW_STATE_BYTES / 2 * f->events->rows, &fits));
    f->is_in_pieces = !fits;
    f->card = context->device;
    return fits ? RISQ_OK : use_device(context, RISQ_HOST);
}

risq_status plan_fit_pieces(fitting *f, const risq_frame *kept)
{
    risq_context *context = f->context;
    int64_t width = feature_width(f), room;
    TRY(use_device(context, f->card));
    TRY(memory_room(context, &room));
    sweep_reserve reserve = {
        MAX(piece_row_bytes(width), SCORE_BYTES + width * (int64_t)sizeof(float)),
        piece_fixed_bytes(width, f->training.train.chosen.count, room)};
    TRY(model_sweep_create(context, f->plan, f->plan->features, f->events, kept, f->sources,
                           f->source_count, reserve, &f->pieces));
    return use_device(context, RISQ_HOST);
}

/* Some of the events, as a piece_source. */
typedef struct chosen_events {
    const fitting *f;
    const int32_t *numbers; /* for each event, its place among them from 1, or 0 */
    piece_visitor *visit;
    void *state;
} chosen_events;

static risq_status choose_events(const fitting *f, selection chosen, chosen_events *events)
{
    int32_t *numbers;
    TRY(ZEROED_SCRATCH(f->context, numbers, f->events->rows));
    *events = (chosen_events){.f = f, .numbers = numbers};
    return RUN(f->context, search, mark_places, .order = chosen.rows, .first = 1, .marks = numbers,
               .count = chosen.count);
}

static risq_status number_and_visit(risq_context *context, const swept_piece *piece, void *state)
{
    const chosen_events *events = state;
    int32_t *numbers;
    TRY(use_device(context, RISQ_HOST));
    TRY(SCRATCH(context, numbers, piece->count));
    TRY(GATHER(context, numbers, events->numbers, piece->host_rows, piece->count));
    TRY(use_device(context, events->f->card));
    return events->visit(context, &(training_piece){piece->features, numbers}, events->state);
}

static risq_status visit_chosen(risq_context *context, const void *source, piece_visitor *visit,
                                void *state)
{
    chosen_events events = *(const chosen_events *)source;
    events.visit = visit;
    events.state = state;
    return sweep_model_features(context, &events.f->pieces, number_and_visit, &events);
}

risq_status train_in_pieces(fitting *f)
{
    risq_context *context = f->context;
    chosen_events events;
    risq_examples targets;
    TRY(choose_events(f, f->training.train.chosen, &events));
    TRY(take_examples(context, &f->all, f->training.train.chosen, &targets));
    TRY(use_device(context, f->card));
    TRY(model_fit_pieces(context, f->plan->kind, f->plan->options.model_options, visit_chosen,
                         &events, targets.labels, targets.weights, &f->model));
    return use_device(context, RISQ_HOST);
}

static risq_status score_beside(fitting *f, sweep_visitor *beside, void *state)
{
    scoring_step step = predicting(f->model);
    const risq_frame *scored;
    TRY(use_device(f->context, f->card));
    TRY(score_sweep(f->context, &f->pieces, &step, beside, state, &scored));
    f->scores = scored->columns[0];
    return use_device(f->context, RISQ_HOST);
}

risq_status score_fit_pieces(fitting *f)
{
    return score_beside(f, NULL, NULL);
}

/* Wanted rows are collected in the order in which they arrive. */
typedef struct harvest {
    collector *parts;
    const int32_t *counting; /* 0, 1, 2 ... */
    int32_t *arrivals;       /* for each wanted row, its place in that order */
    int64_t count;
} harvest;

static risq_status collect_piece(risq_context *context, const training_piece *piece, void *state)
{
    harvest *crop = state;
    const risq_frame *taken;
    int32_t *rows, *uploaded;
    int64_t count = 0;
    TRY(HOST_SCRATCH(context, rows, piece->features->rows));
    for (int32_t row = 0; row < piece->features->rows; row++) {
        if (piece->numbers[row]) {
            crop->arrivals[piece->numbers[row] - 1] = (int32_t)(crop->count + count);
            rows[count++] = row;
        }
    }
    if (count == 0)
        return RISQ_OK;
    TRY(UPLOAD(context, uploaded, rows, count));
    TRY(frame_take_ascending(context, piece->features, uploaded, count, &taken));
    crop->count += count;
    return collect(context, crop->parts, taken, crop->counting + crop->count - count);
}

risq_status collect_features(fitting *f, selection wanted, const risq_frame **features)
{
    risq_context *context = f->context;
    object *holder; /* of the scores, which outlive the mark */
    TRY(NEW_OBJECT(context, holder));
    scope_mark mark = scope_open(context);
    chosen_events events;
    harvest crop = {0};
    int32_t *counting;
    TRY(choose_events(f, wanted, &events));
    TRY(SCRATCH(context, crop.arrivals, wanted.count));
    TRY(SCRATCH(context, counting, wanted.count));
    TRY(enumerate_rows(context, counting, wanted.count));
    crop.counting = counting;
    TRY(collector_create(context, 0, wanted.count, &crop.parts));
    events.visit = collect_piece;
    events.state = &crop;
    if (f->scores) {
        TRY(use_device(context, f->card));
        TRY(sweep_model_features(context, &f->pieces, number_and_visit, &events));
        TRY(use_device(context, RISQ_HOST));
    } else {
        TRY(score_beside(f, number_and_visit, &events));
        TRY(adopt(context, holder, f->scores));
    }
    TRY(collector_finish(context, crop.parts, features));
    TRY(frame_take(context, *features, crop.arrivals, wanted.count, features));
    return scope_close_around(context, mark, *features);
}
