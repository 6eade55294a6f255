#include "jobs.h"

#include "live_jobs.h"
#include "live_trial.h"
#include "recipes.h"

static void choose_model(const fuzzing *f, risq_scorer_options *job, const char *kind,
                         const char *lines)
{
    MUST(owned_text(f->context, scope_owner(f->context), lines, &lines));
    job->model_kind = kind;
    job->model_options = read_options(f, risq_model_options(kind), (char *)lines);
    EXPECT(job->model_options);
}

risq_scorer_options sample_job(const fuzzing *f, const risq_named_text *features, int64_t count)
{
    risq_scorer_options job = live_job(features, count);
    choose_model(f, &job, "boost", "n_estimators=1\nmax_depth=2\nmin_child_weight=0");
    return job;
}

risq_scorer *fit_job(const fuzzing *f, const risq_scorer_options *job)
{
    risq_scorer *unfitted, *scorer = NULL;
    int64_t count;
    if (!MAKES(unfitted, risq_scorer_create(f->caller, job, &unfitted)))
        return NULL;
    const risq_source_inputs *read = risq_scorer_sources(unfitted, &count);
    TRY_MAKING(scorer,
               risq_scorer_fit_with(f->caller, unfitted, f->samples->payments,
                                    sources_for(f, read, count), count, &scorer, NULL, NULL));
    return scorer;
}

typedef enum variety { TUNED, SPLIT, FOREST, LOGISTIC, LINEAR, SCORECARD, VARIETIES } variety;

static risq_scorer_options varied_job(const fuzzing *f, variety which)
{
    static const risq_named_text features[] = {
        {"a", "count(by=user, over=1m)"}, {"b", "country"}, {"c", "close + hour(time)"}};
    static const risq_named_text notes[] = {{"input", "{}"}};
    static const char *const depths[] = {"1", "2"}, *const rates[] = {"0.1", "0.3"};
    static const char *const ignore[] = {"shop", "amount", "due", "note", "home", "seen"};
    static const risq_search_axis axes[] = {{"max_depth", depths, 2}, {"learning_rate", rates, 2}};
    risq_scorer_options job = sample_job(f, features, COUNT_OF(features));
    if (which == TUNED) {
        SET_LIST(job.search_axes, job.search_axis_count, axes);
        job.search_folds = 2;
        job.search_metric = "log_loss";
        job.calibration = RISQ_ISOTONIC;
        job.calibration_share = 0.3;
    } else if (which == SPLIT) {
        SET_LIST(job.notes, job.note_count, notes);
        SET_LIST(job.ignore, job.ignore_count, ignore);
        job.keep_columns = true;
        job.weight = "close";
        job.label = "fraud == 1 or loss > 90";
        job.train_where = "id < 16";
        job.test_where = "time > '2025-01-01 00:31:00'";
    } else if (which == FOREST) {
        choose_model(f, &job, "forest", "n_estimators=2\nmax_depth=2");
        job.hold_out = true;
    } else if (which == SCORECARD) {
        choose_model(f, &job, "scorecard", "max_bins=2");
    } else {
        choose_model(f, &job, which == LINEAR ? "linear" : "logistic", "missing=indicator");
    }
    return job;
}

/* Windows that fold their old rows into totals, which random jobs seldom have together. */
static const risq_named_text settling[][3] = {
    {{"a", "mean(amount, by=user, over=all)"},
     {"b", "skew(close, by=user, over=all)"},
     {"c", "corr(close, rate, by=user, over=all)"}},
    {{"a", "distinct(shop, by=user, over=all)"},
     {"b", "is_new(shop, by=user, over=3)"},
     {"c", "max(amount, by=country, over=all) + count(note, by=country, over=all)"}},
    {{"a", "median(close, by=user, over=all) + rank(close, by=user, over=2)"},
     {"b", "changes(country, by=user, over=all) + since_last(by=user)"},
     {"c", "first(country, by=user, over=all) == lag(country, 2, by=user)"}},
};

risq_scorer *sample_scorer(const fuzzing *f, int number)
{
    source from = {.random = (uint64_t)number};
    drawn_features *drawn;
    risq_scorer_options job;
    if (number < VARIETIES) {
        job = varied_job(f, (variety)number);
    } else if (number < VARIETIES + COUNT_OF(settling)) {
        job = sample_job(f, settling[number - VARIETIES], COUNT_OF(settling[0]));
    } else {
        SCRATCH_OF(drawn, 1);
        draw_features(&from, drawn);
        job = sample_job(f, drawn->features, MIN(drawn->count, 3));
    }
    risq_scorer *scorer = fit_job(f, &job);
    EXPECT(scorer);
    return scorer;
}
