#include "recipes.h"

#include <stdlib.h>

#define BOOST "\nn_estimators=2\nmax_depth=2\nmin_child_weight=0"
#define FOREST "\nn_estimators=2\nmax_depth=3"
#define UMAP "\nn_neighbors=3\nn_epochs=3"

const char *const recipes[] = {
    "boost abde binary" BOOST "\nmax_cat_to_onehot=1\neval_metric=logloss, error@0.7, auc",
    "boost abc classes" BOOST "\nobjective=multi:softprob\nnum_class=3\nbase_score=[0.2, 0.3, 0.5]",
    "boost abd real" BOOST "\nobjective=reg:quantileerror\nquantile_alpha=0.1, 0.9\nsubsample=0.8",
    "boost abcd real" BOOST "\nobjective=reg:tweedie\nmonotone_constraints=(1, 0, -1)"
    "\ninteraction_constraints=[[0, 1], [c, `d`]]\neval_metric=tweedie-nloglik@1.2",
    "boost abe real\nn_estimators=1\nobjective=count:poisson\ngrow_policy=lossguide\nmax_leaves=9"
    "\nmax_depth=0\nmin_child_weight=0\nreg_lambda=0\nmonotone_constraints={a: 1, 'b': -1}",
    "forest abde classes" FOREST "\nn_classes=3\nclass_weight=1,20,2\nmax_features=sqrt",
    "forest abc binary" FOREST "\nmin_samples_split=0.2\nmin_samples_leaf=2\nmax_samples=0.9"
    "\nclass_weight=balanced\nmonotonic_cst=a: 1\ncriterion=entropy",
    "forest ade real" FOREST "\ncriterion=squared_error\nmax_features=0.5\nccp_alpha=0.01",
    "isolation abd\nn_estimators=2\nmax_samples=8\nmax_features=1.0\ncontamination=0.1",
    "linear abc real",
    "linear abde real\nmethod=elastic_net\nalpha=0.1\nmissing=indicator\nmax_iter=20",
    "logistic abde binary\nmissing=indicator\nclass_weight=1,2\nmax_iter=20",
    "logistic ab classes\nnum_class=3\nC=0.5\nmax_iter=20",
    "scorecard ade binary\nmax_bins=3\nwhole_points=true\nmax_iter=20",
    "isotonic a real\nout_of_bounds=clip",
    "neighbors ab\nmetric=cosine\nn_neighbors=2",
    "neighbors ab classes\ntask=classify\nnum_class=3\nweights=distance",
    "neighbors ac real\ntask=regress\nmetric=manhattan",
    "kmeans abc\nn_clusters=3\nmax_iter=5",
    "dbscan ac\neps=0.6\nmin_samples=3",
    "pca abc\nn_components=2\nwhiten=true",
    "pca abc\nn_components=0.9",
    "pca abc\nn_components=mle",
    "truncated_svd abc",
    "umap ac" UMAP "\ninit=random",
    "standard_scaler abd",
    "min_max_scaler abd\nclip=true\nleast=-1",
    "imputer ad\nstrategy=median\nadd_indicator=true\nmissing_values=2",
    "imputer bde\nstrategy=most_frequent",
    "imputer d\nstrategy=constant\nfill_value=7.5\nkeep_empty_features=true",
    "ordinal bde\nhandle_unknown=use_encoded_value\nunknown_value=-1\nmax_categories=3",
    "label e",
    "one_hot be\ndrop=first\nhandle_unknown=infrequent_if_exist\nmin_frequency=4",
    "one_hot de\ndtype=int8\nhandle_unknown=ignore",
    "target be classes",
    "target de real\nsmooth=2",
    "woe ade binary\nmax_bins=3\nmonotone=auto",
};
const int recipe_count = COUNT_OF(recipes);

enum { MOST_FITTED = 40 };

/* Draws for a tree are written as text. */
static bool asks_for_much(const risq_option *option, const void *field)
{
    if (strcmp(option->name, "max_samples") == 0) {
        const char *text = *(const char *const *)field;
        return text && strtod(text, NULL) > MOST_FITTED;
    }
    if (option->type != RISQ_OPTION_INTEGER)
        return false;
    int64_t value = *(const int64_t *)field;
    return value > MOST_FITTED &&
           ((double)value != option->initial || strcmp(option->name, "n_estimators") == 0);
}

bool is_quick_to_fit(const risq_option_table *table, const void *options)
{
    for (int64_t i = 0; i < table->count; i++)
        if (asks_for_much(&table->options[i], (const char *)options + table->options[i].offset))
            return false;
    return true;
}

void *read_options(const fuzzing *f, const risq_option_table *table, char *lines)
{
    char *options;
    SCRATCH_OF(options, (int64_t)table->struct_size);
    risq_options_defaults(table, options, table->struct_size);
    for (char *line; (line = cut_at(&lines, '\n'));) {
        const char *name = cut_at(&line, '=');
        if (!TAKES(risq_options_set(f->caller, table, options, name, line)))
            return NULL;
    }
    return options;
}

static risq_examples read_examples(const fuzzing *f, char *words)
{
    const risq_frame *table = f->samples->examples;
    risq_frame *features = new_frame(f, table->rows);
    risq_examples examples = {sizeof examples, .features = features};
    for (const char *letter = cut_at(&words, ' '); letter && *letter; letter++) {
        const char name[] = {*letter, '\0'};
        if (frame_find(table, name))
            offer_column(f, features, name, frame_find(table, name));
    }
    examples.labels = words ? frame_find(table, words) : NULL;
    if (examples.labels && strcmp(words, "classes") == 0) {
        risq_column *classes;
        MUST_MAKE(classes,
                  risq_column_create_text(f->caller, (const char *[]){"x", "y", "z"}, 3, &classes));
        examples.classes = classes;
    }
    return examples;
}

cooked cook(const fuzzing *f, const char *recipe)
{
    MUST(owned_text(f->context, scope_owner(f->context), recipe, &recipe));
    char *lines = (char *)recipe, *words = cut_at(&lines, '\n');
    const char *kind = cut_at(&words, ' ');
    cooked made = {.examples = read_examples(f, words)};
    const risq_option_table *of_model = risq_model_options(kind);
    const risq_option_table *table = of_model ? of_model : risq_transformer_options(kind);
    const void *options = table ? read_options(f, table, lines) : NULL;
    if (!options || !is_quick_to_fit(table, options))
        return made;
    if (of_model)
        TRY_MAKING(made.model,
                   risq_model_fit(f->caller, kind, options, &made.examples, &made.model));
    else
        TRY_MAKING(made.transformer, risq_transformer_fit(f->caller, kind, options, &made.examples,
                                                          NULL, &made.transformer));
    return made;
}
