/* Random ensembles, against one row at a time walked by hand and Shapley's definition. */
#include "check.h"
#include "ensemble/evaluate.h"
#include "ensemble/quadrature.h"
#include "scoring.h"

enum { CATEGORIES = 70, SET_WORDS = 2, MOST_NODES = 4095, MOST_OUTPUTS = 11, MOST_PLAYERS = 11 };

typedef struct recipe {
    ensemble_shape shape;
    int rounds, depth;
    int width, rows;
    int split_percent;   /* of the nodes above that depth; with 0, one node a level splits */
    bool has_categories; /* in every third column */
    bool is_by_column;
} recipe;

typedef struct specimen {
    recipe is;
    ensemble *model;
    float *values; /* [row][column] */
    const risq_frame *features;
    double *base_margin; /* [row][output] */
    const risq_frame *base_frame;
    uint64_t random;
} specimen;

static int draw(specimen *s, int count)
{
    return (int)(next_random(&s->random) % (uint64_t)count);
}

/* Few enough that values often equal thresholds. */
static float draw_number(specimen *s)
{
    static const float odd[] = {-INFINITY, INFINITY, -0.0f, 0x1p-149f, -0x1p-149f, 0x1.fffffep127f};
    return draw(s, 6) ? (float)(draw(s, 9) - 4) / 3 : odd[draw(s, COUNT_OF(odd))];
}

static bool is_category(const specimen *s, int column)
{
    return s->is.has_categories && column % 3 == 1;
}

/* Returns the size. */
static int32_t draw_branches(specimen *s, int32_t *lefts)
{
    int32_t size = 1;
    for (int32_t depth = 0, first = 0, end = 1; first < end; depth++, first = end, end = size) {
        int32_t chosen = first + draw(s, end - first);
        for (int32_t node = first; node < end; node++) {
            bool splits = s->is.split_percent ? draw(s, 100) < s->is.split_percent : node == chosen;
            lefts[node] = splits && depth < s->is.depth && size < MOST_NODES ? size : 0;
            size += lefts[node] ? 2 : 0;
        }
    }
    return size;
}

/* Column 2 is never split on, and one leaf in 16 has no cover. */
static risq_status draw_tree(risq_context *context, specimen *s)
{
    int32_t lefts[MOST_NODES], size = draw_branches(s, lefts), words = 0;
    int32_t leaf_size = s->is.shape.leaf_size;
    fitted_tree *tree;
    TRY(ensemble_add_tree(context, s->model, size,
                          s->is.has_categories ? size * (SET_WORDS + 1) : 0, &tree));
    for (int32_t i = size - 1; i >= 0; i--) {
        tree_node *node = &tree->nodes[i];
        node->left = lefts[i];
        if (!node->left) {
            node->cover = draw(s, 16) ? (float)(1 + draw(s, 100)) : 0;
            for (int32_t j = 0; j < leaf_size; j++)
                tree->values[i * leaf_size + j] =
                    (float)(draw(s, 1000) - (s->is.shape.link == LINK_SHARES ? 0 : 500)) / 999;
            continue;
        }
        node->cover = tree->nodes[node->left].cover + tree->nodes[node->left + 1].cover;
        node->feature = draw(s, s->is.width - 1);
        node->feature += node->feature >= 2;
        node->missing_left = draw(s, 2);
        node->threshold = draw_number(s);
        if (is_category(s, node->feature)) {
            node->category_set = words;
            tree->sets[words++] = SET_WORDS;
            for (int j = 0; j < SET_WORDS; j++)
                tree->sets[words++] = (uint32_t)next_random(&s->random);
        }
    }
    return RISQ_OK;
}

static risq_status upload_matrix(risq_context *context, risq_type type, const void *values,
                                 int64_t rows, int64_t width, const risq_frame **frame)
{
    void *memory;
    const char *uploaded;
    TRY(frame_of_matrix(context, type, rows, width, frame, &memory));
    TRY(UPLOAD(context, uploaded, values, rows * width * type_width(type)));
    return copy_memory(context, memory, uploaded, rows * width * type_width(type));
}

static risq_status copy_columns(risq_context *context, const risq_frame **frame)
{
    return frame_take(context, *frame, NULL, (*frame)->rows, frame);
}

static risq_status draw_specimen(risq_context *context, recipe is, specimen *s)
{
    *s = (specimen){.is = is, .random = (uint64_t)is.rounds * 131 + (uint64_t)is.depth};
    int64_t cells = (int64_t)is.rows * is.width, margins = (int64_t)is.rows * is.shape.outputs;
    double intercepts[MOST_OUTPUTS];
    for (int i = 0; i < MOST_OUTPUTS; i++)
        intercepts[i] = is.shape.link == LINK_SHARES ? 0 : 0.1 * (i + 1);
    TRY(ensemble_create(context, is.shape, intercepts, &s->model));
    for (int i = 0; i < is.rounds * trees_per_round(s->model); i++)
        TRY(draw_tree(context, s));
    TRY(ensemble_seal(context, s->model, is.width));
    TRY(HOST_SCRATCH(context, s->values, cells));
    TRY(HOST_SCRATCH(context, s->base_margin, margins));
    for (int64_t i = 0; i < cells; i++) {
        bool is_code = is_category(s, (int)(i % is.width));
        s->values[i] = !draw(s, 7) ? NAN
                       : is_code   ? (float)draw(s, CATEGORIES) - 1
                                   : draw_number(s);
    }
    for (int64_t i = 0; i < margins; i++)
        s->base_margin[i] = draw(s, 100) / 37.0;
    TRY(upload_matrix(context, RISQ_FLOAT32, s->values, is.rows, is.width, &s->features));
    if (is.is_by_column)
        TRY(copy_columns(context, &s->features));
    return upload_matrix(context, RISQ_FLOAT64, s->base_margin, is.rows, is.shape.outputs,
                         &s->base_frame);
}

/* `result` is the address of a pointer, which gets the host's copy. */
static risq_status evaluate(risq_context *context, const specimen *s, risq_request request,
                            risq_output output, void *result)
{
    request.output = output;
    int64_t bytes = s->is.rows * ensemble_result_width(s->model, &request, s->is.width) *
                    (output == RISQ_OUTPUT_LEAVES ? 4 : 8);
    char *on_device, *on_host;
    TRY(SCRATCH(context, on_device, bytes));
    TRY(HOST_SCRATCH(context, on_host, bytes));
    TRY(fill_memory(context, on_device, 0xff, bytes));
    TRY(ensemble_evaluate(context, s->model, s->features, &request, on_device));
    TRY(DOWNLOAD(context, on_host, on_device, bytes));
    record_for_parity(on_host, bytes);
    memcpy(result, &on_host, sizeof on_host);
    return RISQ_OK;
}

static int32_t child_for(const fitted_tree *tree, const tree_node *node, float value)
{
    bool is_number = node->category_set == NO_CATEGORY_SET;
    if (isnan(value) || (!is_number && (value < 0 || value >= 32 * SET_WORDS)))
        return node->left + !node->missing_left;
    if (is_number)
        return value < node->threshold ? node->left : node->left + 1;
    int category = (int)value;
    return node->left +
           (int)(tree->sets[node->category_set + 1 + category / 32] >> category % 32 & 1);
}

static int32_t leaf_for(const fitted_tree *tree, const float *row)
{
    int32_t at = 0;
    while (tree->nodes[at].left)
        at = child_for(tree, &tree->nodes[at], row[tree->nodes[at].feature]);
    return at;
}

/* The tree's mean by cover when only the features in `known` have the row's values. */
static double mean_given(const fitted_tree *tree, int32_t at, const float *values, int64_t stride,
                         const float *row, uint32_t known)
{
    const tree_node *node = &tree->nodes[at];
    if (!node->left)
        return values[at * stride];
    if (known >> node->feature & 1)
        return mean_given(tree, child_for(tree, node, row[node->feature]), values, stride, row,
                          known);
    double share = node->cover > 0 ? (double)tree->nodes[node->left].cover / node->cover : 0.5;
    return share * mean_given(tree, node->left, values, stride, row, known) +
           (1 - share) * mean_given(tree, node->left + 1, values, stride, row, known);
}

/* With `known` NULL, every feature is. */
static double margin_by_hand(const specimen *s, risq_request request, int64_t row, int output,
                             const uint32_t *known)
{
    ensemble_shape shape = s->is.shape;
    const float *cells = s->values + row * s->is.width;
    double sum = 0;
    for (int64_t round = request.first_round; round < request.end_round; round++) {
        const fitted_tree *tree =
            &s->model->trees[(round * shape.outputs + output) / shape.leaf_size];
        const float *values = tree->values + output % shape.leaf_size;
        sum += known ? mean_given(tree, 0, values, shape.leaf_size, cells, *known)
                     : values[(int64_t)leaf_for(tree, cells) * shape.leaf_size];
    }
    if (shape.is_averaged)
        sum /= (double)(request.end_round - request.first_round);
    return sum + (request.base_margin ? s->base_margin[row * shape.outputs + output]
                                      : s->model->intercepts[output]);
}

static double link_by_hand(ensemble_shape shape, const double *margins, int output)
{
    double total = 0;
    for (int i = 0; i < shape.outputs; i++)
        total += shape.link == LINK_SOFTMAX ? exp(margins[i]) : margins[i];
    double margin = margins[output];
    const double linked[] = {[LINK_IDENTITY] = margin,
                             [LINK_LOGISTIC] = 1 / (1 + exp(-margin)),
                             [LINK_SOFTMAX] = exp(margin) / total,
                             [LINK_EXP] = exp(margin),
                             [LINK_SHARES] = shape.outputs > 1 ? margin / total : margin,
                             [LINK_ISOLATION] = pow(2, -margin)};
    return linked[shape.link];
}

static risq_status check_classes(risq_context *context, const specimen *s, risq_request request,
                                 const double *predictions)
{
    int64_t outputs = s->is.shape.outputs, classes = MAX(outputs, 2);
    const double *shares;
    const int64_t *chosen;
    TRY(evaluate(context, s, request, RISQ_OUTPUT_PROBABILITIES, &shares));
    TRY(evaluate(context, s, request, RISQ_OUTPUT_CLASS, &chosen));
    for (int64_t row = 0; row < s->is.rows; row++, shares += classes, predictions += outputs) {
        CHECK(chosen[row] >= 0 && chosen[row] < classes);
        for (int64_t i = 0; i < classes; i++) {
            CHECK(shares[i] == (outputs > 1 ? predictions[i]
                                : i         ? *predictions
                                            : 1 - *predictions));
            CHECK(i < chosen[row] ? shares[i] < shares[chosen[row]]
                                  : shares[i] <= shares[chosen[row]]);
        }
    }
    return RISQ_OK;
}

static risq_status check_predictions(risq_context *context, const specimen *s, risq_request request)
{
    ensemble_shape shape = s->is.shape;
    const double *margins, *predictions;
    const int32_t *leaves;
    TRY(evaluate(context, s, request, RISQ_OUTPUT_MARGIN, &margins));
    TRY(evaluate(context, s, request, RISQ_OUTPUT_PREDICTION, &predictions));
    TRY(evaluate(context, s, request, RISQ_OUTPUT_LEAVES, &leaves));
    int64_t per_round = trees_per_round(s->model);
    for (int64_t row = 0; row < s->is.rows; row++) {
        for (int i = 0; i < shape.outputs; i++) {
            double linked = link_by_hand(shape, margins + row * shape.outputs, i);
            CHECK(margins[row * shape.outputs + i] == margin_by_hand(s, request, row, i, NULL));
            CHECK(fabs(predictions[row * shape.outputs + i] - linked) <= 1e-14 * fabs(linked));
        }
        for (int64_t i = request.first_round * per_round; i < request.end_round * per_round; i++)
            CHECK(*leaves++ == leaf_for(&s->model->trees[i], s->values + row * s->is.width));
    }
    if (!link_classes(shape.link, shape.outputs))
        return RISQ_OK;
    return check_classes(context, s, request, predictions);
}

typedef risq_status checker(risq_context *context, const specimen *s, risq_request request);

/* On all rounds, and on the inner ones from a base margin. */
static risq_status check_recipes(risq_context *context, const recipe *recipes, int count,
                                 checker *check)
{
    for (int i = 0; i < count; i++) {
        scope_mark mark = scope_open(context);
        specimen s;
        TRY(draw_specimen(context, recipes[i], &s));
        risq_request whole = {.end_round = s.is.rounds};
        risq_request inner = {
            .first_round = 1, .end_round = s.is.rounds - 1, .base_margin = s.base_frame};
        TRY(locate(context, check(context, &s, whole), "recipe %d", i));
        if (s.is.rounds > 2)
            TRY(locate(context, check(context, &s, inner), "recipe %d, inner rounds", i));
        scope_close(context, mark);
    }
    return RISQ_OK;
}

static const ensemble_shape binary = {LINK_LOGISTIC, 1, 1, false};
static const ensemble_shape three_classes = {LINK_SOFTMAX, 3, 1, false};
static const ensemble_shape forest = {LINK_SHARES, MOST_OUTPUTS, MOST_OUTPUTS, true};

static risq_status trees_of_every_depth_reach_the_right_leaves(risq_context *context,
                                                               risq_context *caller)
{
    (void)caller;
    for (int depth = 0; depth <= 11; depth++) {
        recipe is = {binary, depth < 8 ? 37 : 11, depth, 13, 150 + depth, 95, false, depth % 2};
        TRY(check_recipes(context, &is, 1, check_predictions));
    }
    return RISQ_OK;
}

static risq_status every_shape_of_model_predicts_as_by_hand(risq_context *context,
                                                            risq_context *caller)
{
    (void)caller;
    const recipe recipes[] = {
        {three_classes, 19, 6, 9, 700, 90, false, false},
        {three_classes, 6, 5, 9, 300, 90, true, true},
        {forest, 7, 9, 6, 600, 80, true, false},
        {{LINK_SHARES, 1, 1, true}, 9, 40, 20, 300, 0, false, false},
        {{LINK_SHARES, 3, 3, true}, 5, 3, 4, 33, 90, false, true},
        {{LINK_EXP, 1, 1, false}, 5, 4, 5, 1, 90, false, false},
        {{LINK_ISOLATION, 1, 1, true}, 5, 8, 5, 7, 70, false, false},
        {{LINK_IDENTITY, 2, 1, false}, 3, 2, 5, 65, 100, true, false},
        {binary, 0, 2, 5, 65, 100, false, false},
        {binary, 3, 6, 50, 20000, 100, false, false},
        {binary, 20, 6, 400, 70, 100, false, false},
        {binary, 90, 6, 3000, 40, 100, false, false},
    };
    return check_recipes(context, recipes, COUNT_OF(recipes), check_predictions);
}

static risq_status a_card_with_64_kib_of_shared_memory_predicts_too(risq_context *context,
                                                                    risq_context *caller)
{
    (void)caller;
    const recipe recipes[] = {{binary, 11, 8, 50, 200, 100, false, false},
                              {binary, 11, 8, 319, 70, 100, false, false},
                              {forest, 5, 8, 150, 70, 100, true, false}};
    context->on.shared_memory = 64 << 10;
    return check_recipes(context, recipes, COUNT_OF(recipes), check_predictions);
}

/* A coalition of `size` among the others comes before a feature in this share of all orders. */
static double coalition_weight(int size, int players)
{
    double weight = 1.0 / players;
    for (int i = 1; i <= size; i++)
        weight *= (double)i / (players - i);
    return weight;
}

static risq_status check_shapley(risq_context *context, const specimen *s, risq_request request)
{
    int players = s->is.width;
    const double *found;
    double worth[1 << MOST_PLAYERS] = {0};
    TRY(evaluate(context, s, request, RISQ_OUTPUT_CONTRIBUTIONS, &found));
    for (int line = 0; line < s->is.rows * s->is.shape.outputs; line++, found += players + 1) {
        for (uint32_t known = 0; known < 1u << players; known++)
            worth[known] = margin_by_hand(s, request, line / s->is.shape.outputs,
                                          line % s->is.shape.outputs, &known);
        for (int i = 0; i < players; i++) {
            double value = 0;
            for (uint32_t known = 0; known < 1u << players; known++)
                if (!(known >> i & 1))
                    value += coalition_weight(__builtin_popcount(known), players) *
                             (worth[known | 1u << i] - worth[known]);
            CHECK(fabs(found[i] - value) < 1e-12);
        }
        CHECK(found[2] == 0 && fabs(found[players] - worth[0]) < 1e-12);
    }
    return RISQ_OK;
}

static risq_status contributions_are_shapley_values(risq_context *context, risq_context *caller)
{
    (void)caller;
    const recipe recipes[] = {
        {binary, 5, 6, 6, 70, 90, false, false},
        {three_classes, 4, 5, 5, 35, 80, true, true},
        {forest, 3, 4, 4, 9, 90, true, false},
        {binary, 3, 40, MOST_PLAYERS, 2, 0, true, false}, /* two passes */
        {binary, 3, 0, 3, 2, 0, false, false},
        {binary, 0, 0, 3, 2, 0, false, false},
    };
    return check_recipes(context, recipes, COUNT_OF(recipes), check_shapley);
}

static risq_status check_sums(risq_context *context, const specimen *s, risq_request request)
{
    const double *found;
    TRY(evaluate(context, s, request, RISQ_OUTPUT_CONTRIBUTIONS, &found));
    for (int line = 0; line < s->is.rows * s->is.shape.outputs; line++) {
        double sum = 0;
        for (int i = 0; i <= s->is.width; i++)
            sum += *found++;
        CHECK(fabs(sum - margin_by_hand(s, request, line / s->is.shape.outputs,
                                        line % s->is.shape.outputs, NULL)) < 1e-11);
    }
    return RISQ_OK;
}

static risq_status contributions_of_large_models_add_up_to_the_margin(risq_context *context,
                                                                      risq_context *caller)
{
    (void)caller;
    const recipe recipes[] = {
        {binary, 2, 300, 200, 9, 0, true, false},
        {binary, 2, 6, 50, 2000, 100, false, false},
        {{LINK_SOFTMAX, 11, 1, false}, 2, 3, 40, 20000, 100, false, false}, /* two pieces of rows */
        {{LINK_SHARES, 1, 1, true}, 131, 11, 8, 2, 100, false, false},      /* two lists of edges */
    };
    return check_recipes(context, recipes, COUNT_OF(recipes), check_sums);
}

static risq_status quadrature_integrates_powers_exactly(risq_context *context, risq_context *caller)
{
    (void)caller;
    for (int count = 4; count <= 256; count *= 4) {
        double integrals[3] = {0};
        const int powers[3] = {0, count, 2 * count - 1};
        for (int i = 0; i < count; i++) {
            quadrature_point point = gauss_legendre_point(i, count);
            for (int j = 0; j < 3; j++)
                integrals[j] += point.weight * pow(point.place, powers[j]);
        }
        for (int j = 0; j < 3; j++)
            CHECK(fabs(integrals[j] * (powers[j] + 1) - 1) < 1e-12);
    }
    return RISQ_OK;
}

static risq_status a_regressor_has_no_classes(risq_context *context, risq_context *caller)
{
    (void)caller;
    specimen s;
    const double *result;
    TRY(draw_specimen(context, (recipe){{LINK_EXP, 1, 1, false}, 1, 1, 3, 1, 0, false, false}, &s));
    for (int output = RISQ_OUTPUT_PROBABILITIES; output <= RISQ_OUTPUT_CLASS; output++) {
        CHECK(evaluate(context, &s, (risq_request){.end_round = 1}, output, &result) ==
              RISQ_INVALID);
        CHECK(strstr(context->failure.text, "no classifier"));
    }
    return RISQ_OK;
}

static bool stop_before_the_end(void *user, const char *stage, int64_t done, int64_t total)
{
    (void)user, (void)stage;
    return done == total;
}

static risq_status explaining_can_be_cancelled(risq_context *context, risq_context *caller)
{
    (void)caller;
    specimen s;
    const double *result;
    TRY(draw_specimen(context, (recipe){three_classes, 2, 3, 5, 10, 100, false, false}, &s));
    context->options.progress = stop_before_the_end;
    CHECK(evaluate(context, &s, (risq_request){.end_round = 2}, RISQ_OUTPUT_CONTRIBUTIONS,
                   &result) == RISQ_CANCELLED);
    return RISQ_OK;
}

/* Pieces are sized by the whole model and by the processors, so the test leaves one of those. */
static risq_status a_long_prediction_goes_in_pieces_and_can_be_cancelled(risq_context *context,
                                                                         risq_context *caller)
{
    (void)caller;
    specimen s;
    const int64_t *classes;
    const risq_request request = {.end_round = 10};
    TRY(draw_specimen(context, (recipe){three_classes, 1000, 5, 5, 21000, 100, false, false}, &s));
    context->on.threads = 1;
    context->on.multiprocessors = MIN(context->on.multiprocessors, 1);
    TRY(evaluate(context, &s, request, RISQ_OUTPUT_CLASS, &classes));
    for (int64_t row = s.is.rows - 1; row >= 0; row -= 199)
        for (int i = 0; i < three_classes.outputs; i++)
            CHECK(margin_by_hand(&s, request, row, i, NULL) <=
                  margin_by_hand(&s, request, row, (int)classes[row], NULL));
    context->options.progress = stop_before_the_end;
    CHECK(evaluate(context, &s, request, RISQ_OUTPUT_CLASS, &classes) == RISQ_CANCELLED);
    return RISQ_OK;
}

/* The model reads so many features that the rows are several blocks, each of them quick. */
static risq_status a_sparse_prediction_can_be_cancelled(risq_context *context, risq_context *caller)
{
    enum { WIDTH = 12000, ROWS = 8000 };
    specimen s;
    risq_column *starts;
    const risq_column *none;
    risq_frame *empty;
    double *result;
    TRY(draw_specimen(context, (recipe){three_classes, 3, 11, WIDTH, 1, 100, false, false}, &s));
    TRY(column_allocate(context, RISQ_INT32, ROWS + 1, &starts));
    TRY(fill_memory(context, starts->values->memory, 0, starts->values->size));
    TRY(column_slice(context, starts, 0, 0, &none));
    TRY(wait_for_device(context));
    CHECK_OK(risq_frame_from_csr(caller, starts, none, none, WIDTH, NULL, 0, &empty));
    TRY(keep(context, empty));
    TRY(SCRATCH(context, result, (int64_t)ROWS * three_classes.outputs));
    context->options.progress = stop_before_the_end;
    CHECK(ensemble_evaluate(context, s.model, empty, &(risq_request){.end_round = 3}, result) ==
          RISQ_CANCELLED);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(trees_of_every_depth_reach_the_right_leaves),
        TEST(every_shape_of_model_predicts_as_by_hand),
        TEST(a_card_with_64_kib_of_shared_memory_predicts_too),
        TEST(contributions_are_shapley_values),
        TEST(contributions_of_large_models_add_up_to_the_margin),
        TEST(quadrature_integrates_powers_exactly),
        TEST(a_regressor_has_no_classes),
        TEST(explaining_can_be_cancelled),
        TEST(a_long_prediction_goes_in_pieces_and_can_be_cancelled),
        TEST(a_sparse_prediction_can_be_cancelled),
    };
    return run_tests(tests, COUNT_OF(tests));
}
