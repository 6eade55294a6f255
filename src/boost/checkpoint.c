/* A checkpoint holds no margins. They are the saved trees' sums over the bins, to the bit. */
#include "boost/checkpoint.h"

#include <unistd.h>

#include "bins/lean.h"
#include "boost/ops.h"
#include "core/container.h"
#include "core/host.h"

enum { CHECKPOINT_VERSION = 1, UNBINNED_CELLS = 1 << 24, UNBINNED_SHARE = 32 /* of the room */ };

struct checkpoints {
    risq_checkpoints asked;
    uint64_t print; /* of the rows */
    double due;
};

typedef struct fingerprinting {
    const boosting *b;
    uint64_t *lanes;
} fingerprinting;

static risq_status fingerprint_run(risq_context *context, const void *state, const bin_page *run,
                                   int64_t first)
{
    const fingerprinting *work = state;
    const boosting *b = work->b;
    return RUN(context, boost, fingerprint_rows, .run = *run, .features = b->cuts.layout.features,
               .first = first, .worker_first = b->given.share.first, .wanted = b->given.wanted,
               .margins = b->training.margins, .count = run->rows, .result = work->lanes);
}

static risq_status fingerprint(risq_context *context, const boosting *b, uint64_t *print)
{
    const bin_page *page = &b->training.page;
    fingerprinting work = {.b = b};
    uint64_t of_rows;
    TRY(ZEROED_SCRATCH(context, work.lanes, REDUCTION_LANES));
    TRY(visit_page(context, page, page->rows, fingerprint_run, &work));
    TRY(sum_over_workers(context, (int64_t *)work.lanes, 1));
    TRY(DOWNLOAD(context, &of_rows, work.lanes, 1));
    *print = mix_hash(of_rows, hash_bytes((const char *)b->cuts.host_edges,
                                          b->cuts.layout.total_bins * (int64_t)sizeof(float)));
    return RISQ_OK;
}

typedef struct replay {
    const boosting *b;
    const ensemble *trees;
    int64_t most_rows;
} replay;

static risq_status replay_run(risq_context *context, const void *state, const bin_page *run,
                              int64_t first)
{
    const replay *work = state;
    const bin_cuts *cuts = &work->b->cuts;
    const row_margins *margins = &work->b->training.margins;
    for (int64_t at = 0; at < run->rows; at += work->most_rows) {
        scope_mark mark = scope_open(context);
        int64_t rows = MIN(work->most_rows, run->rows - at);
        const risq_frame *features, *sums;
        void *values;
        TRY(frame_of_matrix(context, RISQ_FLOAT32, rows, cuts->layout.features, &features,
                            &values));
        TRY(RUN(context, boost, unbin_rows, .run = *run, .layout = cuts->layout,
                .edges = cuts->edges, .first = at, .values = values,
                .count = rows * cuts->layout.features));
        TRY(sum_trees(context, work->trees, features, &sums));
        for (int32_t i = 0; i < margins->outputs; i++)
            TRY(RUN(context, boost, read_reals, .source = sums->columns[i]->view,
                    .target = margins->sums + i * margins->rows + first + at, .count = rows));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static risq_status take_rounds(risq_context *context, boosting *b, const ensemble *trees)
{
    const bin_page *page = &b->training.page;
    int64_t cells = MIN(room_under_limit(context) / UNBINNED_SHARE, UNBINNED_CELLS);
    replay work = {b, trees, MAX(cells / (b->cuts.layout.features + b->goal.outputs), 1)};
    TRY(visit_page(context, page, page->rows, replay_run, &work));
    scope_mark mark = scope_open(context);
    b->rounds = ensemble_rounds(trees);
    TRY(ensemble_share(context, trees, 0, b->rounds, &b->model));
    TRY(start_rounds(context, b));
    scope_hand_to(context, mark, b);
    return RISQ_OK;
}

static risq_status check_same_fit(risq_context *context, const boosting *b, const archive *stored)
{
    const checkpoints *guard = b->guard;
    const void *options;
    uint64_t of_rows, of_options[2];
    TRY(archive_expect(context, stored, CHECKPOINT_ARCHIVE, CHECKPOINT_VERSION));
    TRY(archive_get_one(context, stored, "fingerprint", ARCHIVE_INT64, &of_rows));
    TRY(options_get(context, stored, "options", &boost_option_table, &options));
    risq_boost_options saved = *(const risq_boost_options *)options;
    saved.n_estimators = b->options->n_estimators; /* no tree depends on it */
    TRY(options_fingerprint(context, &boost_option_table, &saved, &of_options[0]));
    TRY(options_fingerprint(context, &boost_option_table, b->options, &of_options[1]));
    if (of_options[0] == of_options[1] && of_rows == guard->print)
        return RISQ_OK;
    return FAIL(context, RISQ_INVALID,
                "it is the checkpoint of other %s. Give those, or remove it to start afresh.",
                of_options[0] == of_options[1] ? "rows or features" : "options of the model");
}

static risq_status resume(risq_context *context, boosting *b, const archive *stored)
{
    const archive *fields;
    const ensemble *trees;
    TRY(check_same_fit(context, b, stored));
    TRY(archive_get_child(context, stored, "trees", &fields));
    TRY(ensemble_get(context, fields, b->goal.link, b->cuts.layout.features, &trees));
    ensemble_shape shape = trees->shape;
    if (shape.link != b->goal.link || shape.outputs != b->goal.outputs || shape.leaf_size != 1 ||
        shape.is_averaged)
        return FAIL(context, RISQ_DAMAGED, "damaged: its trees do not suit its options");
    if (ensemble_rounds(trees) > b->options->n_estimators)
        return FAIL(
            context, RISQ_INVALID,
            "it has %lld rounds already, which is over n_estimators. Raise that, or remove it.",
            (long long)ensemble_rounds(trees));
    return take_rounds(context, b, trees);
}

/* Leaves `*stored` NULL if there is no file. Other workers get it from the first. */
static risq_status read_checkpoint(risq_context *context, const risq_checkpoints *asked,
                                   const archive **stored)
{
    const void *records = NULL;
    int64_t size = 0;
    *stored = NULL;
    if (context->workers.rank == 0 && access(asked->path, F_OK) == 0) {
        if (!asked->resumes)
            return FAIL(context, RISQ_INVALID,
                        "a checkpoint would replace this file. Resume from it, or remove it.");
        TRY(container_read(context, asked->path, stored));
        records = archive_records(*stored, &size);
    }
    if (!has_workers(context))
        return RISQ_OK;
    TRY(gather_bytes(context, records, size, &records, &size));
    return size ? archive_parse(context, NULL, records, size, stored) : RISQ_OK;
}

risq_status start_checkpoints(risq_context *context, boosting *b)
{
    if (!context->options.checkpoints)
        return RISQ_OK;
    TRY(OWNED_ARRAY(context, b, b->guard, 1));
    risq_checkpoints *asked = &b->guard->asked;
    TRY(read_sized(context, context->options.checkpoints, asked, sizeof *asked));
    if (!asked->path || !(asked->seconds >= 0))
        return FAIL(context, RISQ_INVALID, "checkpoints need a path, and seconds of 0 or more");
    const archive *stored;
    stop_spilling(context);
    TRY(fingerprint(context, b, &b->guard->print));
    TRY(locate(context, read_checkpoint(context, asked, &stored), "%s", asked->path));
    return stored ? locate(context, resume(context, b, stored), "%s", asked->path) : RISQ_OK;
}

risq_status checkpoint_if_due(risq_context *context, const boosting *b)
{
    checkpoints *guard = b->guard;
    if (!guard || context->workers.rank != 0 || clock_seconds() < guard->due)
        return RISQ_OK;
    scope_mark mark = scope_open(context);
    const ensemble *trees;
    archive *stored, *fields;
    TRY(booster_ensemble(context, b, b->rounds, &trees));
    TRY(archive_create(context, "boost", 1, &fields));
    TRY(ensemble_put(context, trees, fields));
    TRY(archive_create(context, CHECKPOINT_ARCHIVE, CHECKPOINT_VERSION, &stored));
    TRY(archive_put(context, stored, "fingerprint", ARCHIVE_INT64, &guard->print, 1));
    TRY(options_put(context, stored, "options", &boost_option_table, b->options));
    TRY(archive_put_child(context, stored, "trees", fields));
    TRY(container_save(context, stored, guard->asked.path));
    scope_close(context, mark);
    guard->due = clock_seconds() + guard->asked.seconds;
    return RISQ_OK;
}
