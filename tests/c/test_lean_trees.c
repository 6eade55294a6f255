/* Trees from features in pieces, from bins that stream, and from checkpoints have the bytes of a
 * plain fit. */
#include <unistd.h>

#include "bins/lean.h"
#include "model/pieces.h"
#include "risq/boost.h"
#include "tree_fits.h"
#include "workers.h"

enum { PIECES = 3 };

/* Piece i has every third row from row i. Rows of weight 0 do not train. */
typedef struct dealt_rows {
    const risq_frame *features[PIECES];
    int32_t numbers[PIECES][FIT_ROWS];
    const risq_column *labels;
    const risq_column *weights;
} dealt_rows;

static risq_status deal(risq_context *context, const tree_fit *fit, dealt_rows *dealt)
{
    risq_examples all;
    int32_t rows[PIECES][FIT_ROWS], counts[PIECES] = {0}, training[FIT_ROWS], count = 0;
    TRY(examples_for(context, fit, &all));
    for (int32_t row = 0; row < FIT_ROWS; row++) {
        bool trains = !all.weights || view_real(&all.weights->view, row) > 0;
        training[count] = row;
        count += trains;
        dealt->numbers[row % PIECES][counts[row % PIECES]] = trains ? count : 0;
        rows[row % PIECES][counts[row % PIECES]++] = row;
    }
    for (int i = 0; i < PIECES; i++)
        TRY(frame_take(context, all.features, rows[i], counts[i], &dealt->features[i]));
    dealt->weights = NULL;
    if (all.weights)
        TRY(column_take(context, all.weights, training, count, &dealt->weights));
    return column_take(context, all.labels, training, count, &dealt->labels);
}

static risq_status visit_dealt(risq_context *context, const void *source, piece_visitor *visit,
                               void *state)
{
    const dealt_rows *dealt = source;
    for (int i = PIECES - 1; i >= 0; i--) {
        scope_mark mark = scope_open(context);
        training_piece piece = {.numbers = dealt->numbers[i]};
        TRY(frame_move(context, dealt->features[i], context->device, &piece.features));
        TRY(visit(context, &piece, state));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status fit_dealt(risq_context *caller, const tree_fit *fit, const void *options,
                             const dealt_rows *dealt, risq_model **model)
{
    const model_kind *kind;
    const risq_model *fitted;
    TRY(choose_device(caller, RISQ_HOST, 0));
    TRY(find_model_kind(caller, fit->kind, &kind));
    TRY(model_fit_pieces(caller, kind, options, visit_dealt, dealt, dealt->labels, dealt->weights,
                         &fitted));
    return hand_over(caller, fitted, model);
}

static risq_status pieces_give_the_same_trees(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < COUNT_OF(tree_fits); i += 4) {
        const tree_fit *fit = &tree_fits[i + 1];
        const risq_bytes *wanted;
        const void *options;
        dealt_rows dealt;
        risq_model *model;
        TRY(fit_alone(context, caller, fit, &wanted));
        TRY(options_for(context, fit, &options));
        TRY(deal(context, fit, &dealt));
        CHECK_OK(PUBLIC_CALL(caller, fit_dealt(caller, fit, options, &dealt, &model)));
        TRY(keep(context, model));
        TRY(check_bytes(context, caller, model, wanted));
    }
    return RISQ_OK;
}

/* Bins as a card with little room would have them, whatever the device. Rows from `resident` on
 * stream, and every array of rows spills. */
static risq_status fit_streamed(risq_context *caller, const tree_fit *fit, const void *options,
                                risq_examples examples, int64_t resident, risq_model **model)
{
    const model_kind *kind;
    const risq_bins *usual;
    const risq_model *fitted;
    const risq_frame *features;
    TRY(choose_device(caller, RISQ_HOST, 0));
    TRY(find_model_kind(caller, fit->kind, &kind));
    TRY(bins_create(caller, examples.features, NULL, (int)kind->max_bin(options), &usual));
    TRY(schema_read(caller, usual->schema, examples.features, &features));
    risq_bins *bins = (risq_bins *)usual;
    lean_bins lean = {.resident_rows = resident, .slot_rows = 301, .working_bytes = 30000};
    page_draft draft;
    feature_rows source;
    int32_t numbers[FIT_ROWS];
    for (int32_t row = 0; row < FIT_ROWS; row++)
        numbers[row] = row + 1;
    TRY(draft_as_planned(caller, &bins->cuts, FIT_ROWS, &lean, &draft));
    TRY(feature_rows_of(caller, features, NULL, FIT_ROWS, &source));
    TRY(draft_add(caller, &draft, &bins->cuts, &source, numbers));
    TRY(draft_finish(caller, &draft, bins->cuts.layout.features, &bins->page));
    examples.bins = bins;
    caller->spill = (spill_rule){FIT_ROWS, INT64_MAX / 2};
    TRY(model_fit(caller, kind, options, &examples, &fitted));
    return hand_over(caller, fitted, model);
}

static risq_status streamed_bins_give_the_same_trees(risq_context *context, risq_context *caller)
{
    const int64_t residents[] = {0, 500, FIT_ROWS};
    for (int i = 0; i < COUNT_OF(tree_fits); i += trial_step()) {
        tree_fit fit = tree_fits[i];
        const risq_bytes *wanted;
        const void *options;
        risq_examples examples;
        risq_model *model;
        fit.has_weights = false;
        TRY(fit_alone(context, caller, &fit, &wanted));
        TRY(options_for(context, &fit, &options));
        TRY(examples_for(context, &fit, &examples));
        CHECK_OK(PUBLIC_CALL(
            caller, fit_streamed(caller, &fit, options, examples, residents[i % 3], &model)));
        TRY(keep(context, model));
        TRY(locate(context, check_bytes(context, caller, model, wanted), "%s", fit.settings));
    }
    return RISQ_OK;
}

typedef struct guarded_fit {
    const tree_fit *fit;
    const void *options;
    risq_examples examples;
    risq_examples halves[2];
    risq_checkpoints guard;
    char path[64];
    int64_t most_rounds; /* that it may grow before it is cancelled */
    int64_t rounds_asked;
    risq_model *models[2];
} guarded_fit;

static bool allow_some_rounds(void *user, const char *stage, int64_t done, int64_t total)
{
    guarded_fit *run = user;
    if (strcmp(stage, "boosting") != 0)
        return true;
    run->rounds_asked = total;
    return done < run->most_rounds;
}

static risq_status prepare_guarded(risq_context *context, risq_context *caller, const tree_fit *fit,
                                   guarded_fit *run)
{
    *run = (guarded_fit){fit, .guard = {sizeof run->guard, run->path, 0, true}, .most_rounds = 1};
    snprintf(run->path, sizeof run->path, "checkpoint-%d.risq", (int)getpid());
    remove(run->path);
    caller->options.checkpoints = &run->guard;
    caller->options.progress = allow_some_rounds;
    caller->options.user = run;
    TRY(options_for(context, fit, &run->options));
    TRY(examples_for(context, fit, &run->examples));
    TRY(slice_examples(context, &run->examples, 0, 333, &run->halves[0]));
    return slice_examples(context, &run->examples, 333, FIT_ROWS, &run->halves[1]);
}

static risq_status fit_guarded(risq_context *caller, guarded_fit *run)
{
    return risq_model_fit(caller, "boost", run->options, &run->examples, &run->models[0]);
}

static risq_status fit_guarded_half(risq_context *worker, int rank, void *state)
{
    guarded_fit *run = state;
    return risq_model_fit(worker, "boost", run->options, &run->halves[rank], &run->models[rank]);
}

/* A card collects many rounds at once, so the first run is of workers, who collect each. */
static risq_status a_resumed_fit_is_the_unbroken_one(risq_context *context, risq_context *caller)
{
    for (int i = 0; i < COUNT_OF(tree_fits) && !strcmp(tree_fits[i].kind, "boost");
         i += trial_step()) {
        tree_fit fit = tree_fits[i];
        const risq_bytes *wanted;
        guarded_fit run;
        fit.has_weights &= i % 3 != 0;
        caller->options.checkpoints = NULL;
        caller->options.progress = NULL;
        TRY(fit_alone(context, caller, &fit, &wanted));
        TRY(prepare_guarded(context, caller, &fit, &run));
        CHECK_FAILS(run_workers(caller, 2, fit_guarded_half, &run), RISQ_CANCELLED, "boosting");
        run.most_rounds = INT64_MAX;
        CHECK_OK(i % 3 == 2 ? run_workers(caller, 2, fit_guarded_half, &run)
                 : i % 3    ? fit_guarded(caller, &run)
                         : PUBLIC_CALL(caller, fit_streamed(caller, &fit, run.options, run.examples,
                                                            200, &run.models[0])));
        remove(run.path);
        TRY(keep(context, run.models[0]));
        TRY(keep(context, run.models[1]));
        CHECK(run.rounds_asked == 2);
        TRY(locate(context, check_bytes(context, caller, run.models[0], wanted), "%s",
                   fit.settings));
    }
    return RISQ_OK;
}

static risq_status anothers_checkpoint_is_refused(risq_context *context, risq_context *caller)
{
    guarded_fit run;
    risq_saved kind;
    TRY(prepare_guarded(context, caller, &tree_fits[0], &run));
    run.most_rounds = INT64_MAX;
    CHECK_OK(fit_guarded(caller, &run));
    TRY(keep(context, run.models[0]));
    CHECK_FAILS(risq_saved_identify(caller, run.path, &kind), RISQ_INVALID, "is a checkpoint");

    double *labels = run.examples.labels->values->memory;
    labels[7] = 1 - labels[7];
    CHECK_FAILS(fit_guarded(caller, &run), RISQ_INVALID, "of other rows");
    labels[7] = 1 - labels[7];
    ((risq_boost_options *)run.options)->n_estimators = 2;
    CHECK_FAILS(fit_guarded(caller, &run), RISQ_INVALID, "has 3 rounds already");
    ((risq_boost_options *)run.options)->n_estimators = 5;
    CHECK_OK(fit_guarded(caller, &run));
    TRY(keep(context, run.models[0]));
    CHECK(run.rounds_asked == 2 && risq_model_rounds(run.models[0]) == 5);
    CHECK_FAILS(risq_model_fit(caller, "forest", NULL, &run.examples, &run.models[1]), RISQ_INVALID,
                "only boosting");
    ((risq_boost_options *)run.options)->gamma = 1;
    CHECK_FAILS(fit_guarded(caller, &run), RISQ_INVALID, "of other options");
    run.guard.resumes = false;
    CHECK_FAILS(fit_guarded(caller, &run), RISQ_INVALID, "would replace this file");
    CHECK(remove(run.path) == 0);
    return RISQ_OK;
}

/* It was cancelled after one round. Resuming writes over it, so this works on a copy. */
static risq_status a_checkpoint_of_version_0_1_goes_on(risq_context *context, risq_context *caller)
{
    const risq_bytes *wanted;
    const archive *stored;
    guarded_fit run;
    TRY(fit_alone(context, caller, &tree_fits[0], &wanted));
    TRY(prepare_guarded(context, caller, &tree_fits[0], &run));
    TRY(container_read(context, SAVED_FOLDER "/checkpoint-0.1.risq", &stored));
    TRY(container_save(context, stored, run.path));
    run.most_rounds = INT64_MAX;
    CHECK_OK(fit_guarded(caller, &run));
    TRY(keep(context, run.models[0]));
    CHECK(remove(run.path) == 0 && run.rounds_asked == 2);
    return check_bytes(context, caller, run.models[0], wanted);
}

int main(void)
{
    const test tests[] = {TEST(pieces_give_the_same_trees), TEST(streamed_bins_give_the_same_trees),
                          TEST(a_resumed_fit_is_the_unbroken_one),
                          TEST(anothers_checkpoint_is_refused),
                          TEST(a_checkpoint_of_version_0_1_goes_on)};
    return run_tests(tests, COUNT_OF(tests));
}
