/* Binding takes time and memory in proportion to what is bound. */
#include "expr/binding.h"
#include "scoring.h"

static risq_status make_table(risq_context *context, risq_context *caller, risq_frame **table)
{
    risq_column *column;
    CHECK_OK(risq_column_create_text(caller, (const char *[]){"a", NULL, "b"}, 3, &column));
    TRY(keep(context, column));
    TRY(frame_create(context, 3, RISQ_HOST, table));
    return frame_add(context, *table, "s", column);
}

static risq_status parse_all(risq_context *context, const char *const *texts, int count,
                             graph **parsed)
{
    TRY(graph_create(context, parsed));
    for (int i = 0; i < count; i++)
        TRY(graph_parse(context, *parsed, "test", texts[i]));
    return RISQ_OK;
}

static risq_status a_chain_of_texts_builds_one_dictionary(risq_context *context,
                                                          risq_context *caller)
{
    const char *chain = "coalesce(s, 'c', 'd', null, 'e', 'f')";
    risq_frame *table;
    graph *parsed;
    binding *bound;
    TRY(make_table(context, caller, &table));
    TRY(parse_all(context, &chain, 1, &parsed));
    TRY(bind_graph(context, parsed, table, true, NULL, &bound));
    const dictionary *whole = bound->terms[bound->number_of_expression[0]].dictionary;
    CHECK(whole->count == 6 && table->columns[0]->dictionary->count == 2);
    for (int32_t i = 0; i < bound->term_count; i++)
        CHECK(bound->terms[i].operation != DO_COALESCE || bound->terms[i].dictionary == whole);
    return RISQ_OK;
}

static risq_status a_choice_that_two_read_keeps_its_own_texts(risq_context *context,
                                                              risq_context *caller)
{
    const risq_named_text columns[] = {{"inner", "coalesce(s, 'c')"},
                                       {"outer", "coalesce(s, 'c', null, 'd')"},
                                       {"other", "if(s == 'a', 'e', coalesce(s, null))"}};
    const int32_t counts[] = {3, 4, 3};
    const char firsts[] = "aae", lasts[] = "bbb";
    risq_frame *table, *result;
    TRY(make_table(context, caller, &table));
    CHECK_OK(risq_frame_select(caller, table, columns, COUNT_OF(columns), NULL, &result));
    TRY(keep(context, result));
    for (int i = 0; i < COUNT_OF(columns); i++) {
        int64_t size;
        CHECK(result->columns[i]->dictionary->count == counts[i]);
        CHECK(*text_in_row(result->columns[i], 0, &size) == firsts[i]);
        CHECK(*text_in_row(result->columns[i], 2, &size) == lasts[i]);
    }
    CHECK(table->columns[0]->dictionary->count == 2);
    return RISQ_OK;
}

static risq_status one_node_is_bound_without_the_rest(risq_context *context, risq_context *caller)
{
    const char *const texts[] = {"absent + 1", "is_null(s)", "s == 'a'"};
    risq_frame *table;
    graph *parsed;
    const subgraph *part;
    binding *bound;
    TRY(make_table(context, caller, &table));
    TRY(parse_all(context, texts, COUNT_OF(texts), &parsed));
    TRY(subgraph_create(context, parsed, parsed->expressions[1].root, &part));
    TRY(bind_subgraph(context, part, table, &bound));
    CHECK(bound->term_count == 2);
    return RISQ_OK;
}

int main(void)
{
    const test tests[] = {
        TEST(a_chain_of_texts_builds_one_dictionary),
        TEST(a_choice_that_two_read_keeps_its_own_texts),
        TEST(one_node_is_bound_without_the_rest),
    };
    return run_tests(tests, COUNT_OF(tests));
}
