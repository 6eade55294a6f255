#include "model/pieces.h"

#include "bins/lean.h"
#include "bins/sample.h"

enum {
    SAMPLE_SHARE = 4, /* of the room; a larger sample stays on the host */
    /* Labels yield the card to what a round reads more often: a margin, a leaf and a class. */
    BYTES_BEFORE_LABELS = 13,
    BYTES_BEFORE_GIVEN_COLUMNS = 1024
};

typedef struct binner {
    object base;
    int64_t rows;
    feature_schema *schema; /* NULL until the first piece */
    text_tally **tallies;   /* by feature; NULL for a number */
    bin_sample sample;
    risq_bins *bins;
    page_draft draft;
} binner;

/* Categories as floats, wide bins in three layouts, and the row's number. */
int64_t piece_row_bytes(int64_t width)
{
    return width * (int64_t)sizeof(float) +
           3 * (int64_t)sizeof(uint16_t) * row_stride_of((int32_t)width) + (int64_t)sizeof(int32_t);
}

int64_t piece_fixed_bytes(int64_t width, int64_t rows, int64_t room)
{
    int64_t sample = MIN(rows, SAMPLE_ROWS) * (int64_t)sizeof(double);
    int64_t cuts = MIN(rows + 2, MOST_BINS) * (int64_t)sizeof(float);
    return MIN(width * sample, room / SAMPLE_SHARE) + width * cuts;
}

static risq_status meet_features(risq_context *context, binner *work, const risq_frame *features)
{
    scope_mark mark = scope_open(context);
    int64_t room;
    TRY(schema_begin(context, features, &work->schema));
    TRY(HOST_SCRATCH(context, work->tallies, features->width));
    for (int64_t i = 0; i < features->width; i++)
        if (features->columns[i]->view.type == RISQ_TEXT)
            TRY(tally_create(context, &work->tallies[i]));
    TRY(memory_room(context, &room));
    context->spill = (spill_rule){1, room - room / SAMPLE_SHARE};
    TRY(sample_create(context, features->names, features->width, work->rows, &work->sample));
    stop_spilling(context);
    scope_hand_to(context, mark, work);
    return RISQ_OK;
}

static risq_status survey_piece(risq_context *context, const training_piece *piece, void *state)
{
    binner *work = state;
    const risq_frame *features = piece->features;
    buffer *numbers;
    risq_column *is_wanted;
    feature_rows source;
    if (!work->schema)
        TRY(meet_features(context, work, features));
    TRY(buffer_upload(context, piece->numbers, features->rows * (int64_t)sizeof(int32_t),
                      &numbers));
    TRY(column_wrap(context, RISQ_INT32, features->rows, numbers, &is_wanted));
    for (int64_t i = 0; i < features->width; i++)
        if (work->tallies[i])
            TRY(tally_column(context, work->tallies[i], features->columns[i], is_wanted, 0));
    TRY(feature_rows_of(context, features, NULL, features->rows, &source));
    return sample_add(context, &work->sample, &source, 0, numbers->memory);
}

static risq_status bin_piece(risq_context *context, const training_piece *piece, void *state)
{
    const binner *work = state;
    const risq_frame *features = piece->features;
    feature_rows source;
    TRY(number_categories(context, work->bins->schema, &features));
    TRY(feature_rows_of(context, features, NULL, features->rows, &source));
    return draft_add(context, &work->draft, &work->bins->cuts, &source, piece->numbers);
}

/* Bins stand for a frame. This one has the names and the length, and one zero in all its cells. */
static risq_status outline_features(risq_context *context, const feature_schema *schema,
                                    int64_t rows, const risq_frame **outline)
{
    buffer *zero;
    risq_column *column;
    risq_frame *made;
    TRY(buffer_upload(context, &(float){0}, sizeof(float), &zero));
    TRY(column_in_matrix(context, zero, 0, 0, RISQ_FLOAT32, rows, &column));
    TRY(frame_create(context, rows, context->device, &made));
    for (int64_t i = 0; i < schema->width; i++)
        TRY(frame_add(context, made, schema->names[i], column));
    *outline = made;
    return RISQ_OK;
}

/* Gives the bins their schema and cuts. */
static risq_status survey(risq_context *context, piece_source *each, const void *source,
                          int64_t rows, risq_bins *bins)
{
    scope_mark mark = scope_open(context);
    binner *work;
    TRY(NEW_OBJECT(context, work));
    work->rows = rows;
    TRY(each(context, source, survey_piece, work));
    for (int64_t i = 0; i < work->schema->width; i++)
        if (work->tallies[i])
            TRY(schema_learn_categories(context, work->schema, i, work->tallies[i], NULL));
    TRY(adopt(context, bins, bins->schema = work->schema));
    scope_mark kept = scope_open(context);
    TRY(sample_cuts(context, &work->sample, bins->schema->category_counts, bins->max_bin,
                    &bins->cuts));
    scope_hand_to(context, kept, bins);
    scope_close(context, mark);
    return RISQ_OK;
}

static risq_status bin_pieces(risq_context *context, piece_source *each, const void *source,
                              int64_t rows, risq_bins *bins)
{
    binner work = {.bins = bins};
    TRY(survey(context, each, source, rows, bins));
    TRY(outline_features(context, bins->schema, rows, &bins->source));
    TRY(draft_create(context, &bins->cuts, rows, &work.draft));
    TRY(each(context, source, bin_piece, &work));
    return draft_finish(context, &work.draft, bins->cuts.layout.features, &bins->page);
}

risq_status model_fit_pieces(risq_context *context, const model_kind *kind, const void *options,
                             piece_source *each, const void *source, const risq_column *labels,
                             const risq_column *weights, const risq_model **model)
{
    scope_mark mark = scope_open(context);
    risq_bins *bins;
    TRY(NEW_OBJECT(context, bins));
    bins->device = context->device;
    bins->max_bin = (int)kind->max_bin(options);
    TRY(IN_STAGE(context, "binning", bin_pieces(context, each, source, labels->rows, bins)));
    risq_examples examples = {.size = sizeof examples, .features = bins->source, .bins = bins};
    spill_rows_beyond(context, &bins->page, BYTES_BEFORE_GIVEN_COLUMNS);
    TRY(column_move(context, labels, context->device, &examples.labels));
    if (weights)
        TRY(column_move(context, weights, context->device, &examples.weights));
    spill_rows_beyond(context, &bins->page, BYTES_BEFORE_LABELS);
    TRY(model_fit(context, kind, options, &examples, model));
    stop_spilling(context);
    return scope_close_around(context, mark, *model);
}
