/* An input is the file of a model, a transformer, a scorer or a checkpoint. Python reads XGBoost's
 * files into the tables of risq_trees_assemble, so those are here too, as an archive "tables". */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/container.h"
#include "core/file.h"
#include "core/options.h"
#include "damaging.h"
#include "jobs.h"
#include "recipes.h"
#include "use.h"

#define ADD_SEED(noun, handle)                                               \
    do {                                                                     \
        risq_bytes *bytes;                                                   \
        MUST_MAKE(bytes, risq_##noun##_to_bytes(f->caller, handle, &bytes)); \
        add_seed(f, risq_bytes_data(bytes), risq_bytes_size(bytes));         \
    } while (0)

enum { SCORER_SEEDS = 12 };

/* The first recipes are of boosting: with categories, and with three outputs. */
enum { BOOSTED = 2 };
static cooked boosted[BOOSTED];

static char folder[] = P_tmpdir "/risq-fuzz-XXXXXX", checkpoint[sizeof folder + sizeof "/fit"];

static void remove_folder(void)
{
    unlink(checkpoint);
    rmdir(folder);
}

/* Goes on from the checkpoint if there is one, and leaves one. */
static bool fit_with_checkpoints(const fuzzing *f, const cooked *like, int64_t rounds)
{
    const risq_checkpoints checkpoints = {sizeof checkpoints, checkpoint, .resumes = true};
    risq_boost_options options = *(const risq_boost_options *)risq_model_settings(like->model);
    risq_model *model;
    options.n_estimators = rounds;
    configure_caller(f, &checkpoints);
    bool is_fitted =
        MAKES(model, risq_model_fit(f->caller, "boost", &options, &like->examples, &model));
    configure_caller(f, NULL);
    if (is_fitted)
        EXPECT_ROUND_TRIP(model, model);
    return is_fitted;
}

static void add_archive(const fuzzing *f, const archive *stored)
{
    risq_bytes *bytes;
    MUST(container_wrap(f->context, stored, &bytes));
    add_seed(f, bytes->data, bytes->size);
}

static void add_checkpoint(const fuzzing *f, const cooked *like)
{
    const archive *stored;
    unlink(checkpoint);
    EXPECT(fit_with_checkpoints(f, like, 2));
    MUST(container_read(f->context, checkpoint, &stored));
    add_archive(f, stored);
}

static bool try_checkpoint(const fuzzing *f, const char *data, int64_t size)
{
    MUST(file_replace(f->context, checkpoint, data, size));
    for (int i = 0; i < BOOSTED; i++)
        if (fit_with_checkpoints(f, &boosted[i], 3))
            return true;
    return false;
}

static void put_table(const fuzzing *f, archive *stored, const char *name, const risq_frame *table)
{
    archive *child;
    MUST(archive_create(f->context, name, 1, &child));
    MUST(archive_put_texts(f->context, child, "names", table->names, table->width));
    for (int64_t i = 0; i < table->width; i++) {
        double *values;
        MUST(archive_reserve(f->context, child, table->names[i], ARCHIVE_FLOAT64, &values,
                             table->rows));
        MUST(risq_column_read(f->caller, table->columns[i], values));
    }
    MUST(archive_put_child(f->context, stored, name, child));
}

static risq_status get_table(const fuzzing *f, const archive *stored, const char *name,
                             const risq_frame **table)
{
    const char *const *names;
    int64_t width = ANY_COUNT, rows = ANY_COUNT;
    risq_frame *frame = NULL;
    TRY(archive_get_child(f->context, stored, name, &stored));
    TRY(archive_get_texts(f->context, stored, "names", &names, &width));
    for (int64_t i = 0; i < width; i++) {
        const double *values;
        risq_column *column;
        TRY(archive_get(f->context, stored, names[i], ARCHIVE_FLOAT64, &values, &rows));
        MUST_MAKE(column, risq_column_create(f->caller, RISQ_FLOAT64, values, NULL, rows, &column));
        frame = frame ? frame : new_frame(f, rows);
        offer_column(f, frame, names[i], column);
    }
    *table = frame;
    return RISQ_OK;
}

static void add_tables(const fuzzing *f, const risq_model *model)
{
    archive *stored;
    risq_frame *nodes, *sets;
    int64_t outputs;
    const double *intercepts = risq_trees_intercepts(model, &outputs);
    MUST_MAKE(nodes, risq_trees_nodes(f->caller, model, &nodes));
    MUST_MAKE(sets, risq_trees_category_sets(f->caller, model, &sets));
    MUST(archive_create(f->context, "tables", 1, &stored));
    MUST(options_put(f->context, stored, "options", risq_model_options("boost"),
                     risq_model_settings(model)));
    MUST(archive_put(f->context, stored, "intercepts", ARCHIVE_FLOAT64, intercepts, outputs));
    put_table(f, stored, "nodes", nodes);
    put_table(f, stored, "sets", sets);
    add_archive(f, stored);
}

static risq_status get_tables(const fuzzing *f, const char *data, int64_t size,
                              risq_tree_parts *parts)
{
    const archive *stored;
    const void *options;
    TRY(archive_parse(f->context, NULL, data + HEADER_SIZE, size - HEADER_SIZE, &stored));
    TRY(options_get(f->context, stored, "options", risq_model_options("boost"), &options));
    parts->options = options;
    parts->outputs = ANY_COUNT;
    TRY(archive_get(f->context, stored, "intercepts", ARCHIVE_FLOAT64, &parts->intercepts,
                    &parts->outputs));
    TRY(get_table(f, stored, "nodes", &parts->nodes));
    return get_table(f, stored, "sets", &parts->category_sets);
}

static bool try_tables(const fuzzing *f, const char *data, int64_t size)
{
    static const char *const names[] = {"a", "b", "d", "e"};
    const risq_column *categories[COUNT_OF(names)] = {[3] = probe_column(f, SOME_TEXTS, 0)};
    risq_tree_parts parts = {sizeof parts, .features = names, .width = COUNT_OF(names),
                             .categories = categories};
    risq_model *model;
    if (get_tables(f, data, size, &parts) != RISQ_OK ||
        !MAKES(model, risq_trees_assemble(f->caller, &parts, &model)))
        return false;
    use_model(f, model);
    return true;
}

static void add_calibrated(const fuzzing *f, const cooked *plain)
{
    risq_model *members[2], *mean;
    for (int i = 0; i < 2; i++) {
        MUST_MAKE(members[i],
                  risq_model_calibrate(f->caller, plain->model, i ? RISQ_SIGMOID : RISQ_ISOTONIC,
                                       RISQ_SCALE_AUTO, &plain->examples, &members[i]));
        ADD_SEED(model, members[i]);
    }
    const risq_model *const twice[] = {members[0], members[0]};
    MUST_MAKE(mean, risq_model_average(f->caller, twice, 2, &mean));
    ADD_SEED(model, mean);
}

/* A transformer that passes columns through, and one of categories that are times. */
static void add_treated(const fuzzing *f)
{
    static const char *const names[] = {"amount", "opened", "flag", "serial", "close"};
    const risq_examples examples = {
        sizeof examples,
        .features = sample_columns(f, f->samples->payments, names, COUNT_OF(names))};
    const risq_treatment treatment = {sizeof treatment, .count = 3, .columns = names + 1};
    risq_transformer *transformer;
    MUST_MAKE(transformer, risq_transformer_fit(f->caller, "one_hot", NULL, &examples, &treatment,
                                                &transformer));
    ADD_SEED(transformer, transformer);
}

void make_seeds(const fuzzing *f)
{
    EXPECT(mkdtemp(folder) && atexit(remove_folder) == 0);
    snprintf(checkpoint, sizeof checkpoint, "%s/fit", folder);
    add_saved_seeds(f, MODEL_ARCHIVE);
    add_saved_seeds(f, TRANSFORMER_ARCHIVE);
    add_saved_seeds(f, SCORER_ARCHIVE);
    for (int i = 0; i < recipe_count; i++) {
        cooked made = cook(f, recipes[i]);
        EXPECT(made.model || made.transformer);
        if (made.model)
            ADD_SEED(model, made.model);
        else
            ADD_SEED(transformer, made.transformer);
        if (i < BOOSTED)
            boosted[i] = made;
    }
    for (int i = 0; i < BOOSTED; i++) {
        add_calibrated(f, &boosted[i]);
        add_checkpoint(f, &boosted[i]);
        add_tables(f, boosted[i].model);
    }
    add_treated(f);
    for (int i = 0; i < SCORER_SEEDS; i++)
        ADD_SEED(scorer, sample_scorer(f, i));
}

bool try_input(const fuzzing *f, char *data, int64_t size)
{
    risq_model *model = NULL;
    risq_transformer *transformer = NULL;
    risq_scorer *scorer = NULL;
    if (has_kind(data, size, CHECKPOINT_ARCHIVE))
        return try_checkpoint(f, data, size);
    if (has_kind(data, size, "tables"))
        return try_tables(f, data, size);
    if (has_kind(data, size, TRANSFORMER_ARCHIVE)) {
        if (MAKES(transformer, risq_transformer_from_bytes(f->caller, data, size, &transformer)))
            use_transformer(f, transformer);
    } else if (has_kind(data, size, SCORER_ARCHIVE)) {
        if (MAKES(scorer, risq_scorer_from_bytes(f->caller, data, size, &scorer)))
            use_loaded_scorer(f, scorer);
    } else if (MAKES(model, risq_model_from_bytes(f->caller, data, size, &model))) {
        use_model(f, model);
    }
    return model || transformer || scorer;
}
