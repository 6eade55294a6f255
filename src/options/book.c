#include "options/book.h"

#include <stdio.h>
#include <strings.h>

#include "core/names.h"

enum { PHRASE_SIZE = 256 };

static const char *const names[TERM_COUNT] = {"kind",         "style",        "type",
                                              "barrier_type", "weights",      "spot",
                                              "strike",       "rate",         "dividend",
                                              "vol",          "maturity",     "exercises_per_year",
                                              "barrier",      "rebate",       "running_extreme",
                                              "fixings",      "first_fixing", "v0",
                                              "kappa",        "theta",        "vol_of_vol",
                                              "rho",          "price"};

/* In the order of their enums. */
static const char *const *const choices[TEXT_TERMS] = {
    [TERM_KIND] = (const char *const[]){"vanilla", "heston", "asian_arithmetic", "asian_geometric",
                                        "barrier", "lookback_fixed", "lookback_floating", "basket",
                                        "best_of", "worst_of", NULL},
    [TERM_STYLE] = (const char *const[]){"european", "american", "bermudan", NULL},
    [TERM_TYPE] = (const char *const[]){"call", "put", "c", "p", NULL},
    [TERM_BARRIER_TYPE] = (const char *const[]){"down_out", "up_out", "down_in", "up_in", NULL},
};

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long phrases take two lines
static const char *const allowed[TERM_COUNT] = {
    [TERM_KIND] = "vanilla, heston, asian_arithmetic, asian_geometric, barrier, lookback_fixed, "
                  "lookback_floating, basket, best_of or worst_of",
    [TERM_STYLE] = "european, american or bermudan",
    [TERM_TYPE] = "call or put",
    [TERM_BARRIER_TYPE] = "down_out, up_out, down_in or up_in",
    [TERM_WEIGHTS] = "the name of a column of weights in the table of assets, which a basket needs",
    [TERM_SPOT] = "a price above 0",
    [TERM_STRIKE] = "a price above 0",
    [TERM_RATE] = "from -2 to 2, with 0.05 for 5%",
    [TERM_DIVIDEND] = "a yield from -2 to 2, with 0.05 for 5%",
    [TERM_VOL] = "a volatility from 0 to 10, with 0.2 for 20%",
    [TERM_MATURITY] = "the time left in years, from 0 at expiry to 200",
    [TERM_EXERCISES] = "a number above 0",
    [TERM_BARRIER] = "a price above 0",
    [TERM_REBATE] = "an amount of 0 or more",
    [TERM_EXTREME] = "a price above 0",
    [TERM_FIXINGS] = "a whole number from 1 to 100,000, or null for a path watched continuously",
    [TERM_FIRST_FIXING] = "null without \"fixings\"; the maturity, for one fixing; and otherwise a "
                          "time from 0 and before it",
    [TERM_V0] = "a variance from 0 to 10",
    [TERM_KAPPA] = "a speed from 0 to 1,000",
    [TERM_THETA] = "a variance from 0 to 10",
    [TERM_VOL_OF_VOL] = "from 0 to 100",
    [TERM_RHO] = "a correlation from -1 to 1",
    [TERM_PRICE] = "a number",
};

static const char *const complaints[] = {
    [FLAW_TWO_MODELS] = "the row has both vol and Heston's v0. Make one of them null",
    [FLAW_NO_KIND] = "only an exotic option has this, and the row has no kind. Name it in a column "
                     "\"kind\"",
    [FLAW_NO_STYLE] = "this is for early exercise, and the book has no column \"style\"",
    [FLAW_NO_VARIANCE] = "this is for Heston's model, which needs \"v0\" in place of \"vol\"",
    [FLAW_EARLY_EXERCISE] = "only vanilla options can be exercised early",
    [FLAW_EXERCISES] = "an option can have at most 2,000 dates of exercise",
    [FLAW_GROWTH] = "the rate or the dividend, times the maturity, must be within 25 of 0",
    [FLAW_STEPS] = "Heston's model would need over 100,000 steps for this maturity, kappa and "
                   "vol_of_vol",
    [FLAW_NO_FORMULA] = "the formula is for European vanilla options under Black-Scholes. Use the "
                        "method \"auto\" or \"monte_carlo\"",
    [FLAW_NO_INVERSE] = "only European vanilla options have an implied volatility here",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

const char *const *risq_book_columns(int64_t *count)
{
    *count = TERM_COUNT;
    return names;
}

const char *const *risq_book_text_columns(int64_t *count)
{
    *count = TEXT_TERMS;
    return names;
}

/* In any case, and with a space or a hyphen for an underscore. */
static bool spells(const char *text, int64_t size, const char *choice)
{
    if ((int64_t)strlen(choice) != size)
        return false;
    for (int64_t i = 0; i < size; i++) {
        bool is_gap = text[i] == ' ' || text[i] == '-';
        if (choice[i] == '_' ? !is_gap && text[i] != '_' : (text[i] | ' ') != choice[i])
            return false;
    }
    return true;
}

static int32_t match_choice(const dictionary *texts, int32_t code, const char *const *known)
{
    int64_t size;
    const char *text = dictionary_entry(texts, code, &size);
    while (size > 0 && text[size - 1] == ' ')
        size--;
    for (; size > 0 && *text == ' '; size--)
        text++;
    for (int32_t i = 0; known[i]; i++)
        if (spells(text, size, known[i]))
            return i;
    return size ? CHOICE_UNKNOWN : CHOICE_BLANK;
}

static risq_status match_choices(risq_context *context, const dictionary *texts,
                                 const char *const *known, const int32_t **uploaded)
{
    int32_t *matches;
    TRY(HOST_SCRATCH(context, matches, texts->count));
    for (int32_t code = 0; code < texts->count; code++)
        matches[code] = match_choice(texts, code, known);
    return UPLOAD(context, *uploaded, matches, texts->count);
}

/* A column with no values has whatever type its maker guessed, and counts as absent. */
static risq_status open_term(risq_context *context, const risq_column *column, term which,
                             bool is_constant, open_book *book)
{
    risq_type type = column->view.type;
    TRY(column_move(context, column, is_constant ? RISQ_HOST : context->device, &column));
    if (which < TEXT_TERMS ? type != RISQ_TEXT : !type_is_number(type) || type == RISQ_BOOL) {
        int64_t missing = is_constant && view_is_missing(&column->view, 0);
        if (!is_constant)
            TRY(column_count_missing(context, column,
                                     type_is_real(type) ? BIT_IS_NUMBER : BIT_IS_VALID, &missing));
        if (missing == column->rows)
            return RISQ_OK;
        return FAIL(context, RISQ_INVALID, "column \"%s\" is %s, and must be %s%s", names[which],
                    type_name(type), which < TEXT_TERMS ? "text: " : "numbers: ", allowed[which]);
    }
    term_view *opened = &book->view.terms[which];
    book->columns[which] = column;
    const char *const *known = which < TEXT_TERMS ? choices[which] : NULL;
    if (!is_constant) {
        opened->view = column->view;
        return known ? match_choices(context, column->dictionary, known, &opened->choices)
                     : RISQ_OK;
    }
    opened->constant = view_real(&column->view, 0);
    if (known && !is_nan(opened->constant))
        opened->constant = match_choice(column->dictionary, (int32_t)opened->constant, known);
    return RISQ_OK;
}

/* NULL if it is absent. Its exact name comes before one in another case. */
static const risq_column *find_term(const risq_frame *table, term which)
{
    const risq_column *found = frame_find(table, names[which]);
    for (int64_t i = 0; !found && i < table->width; i++)
        if (strcasecmp(table->names[i], names[which]) == 0)
            found = table->columns[i];
    return found;
}

static bool is_term(const char *name)
{
    for (int which = 0; which < TERM_COUNT; which++)
        if (strcasecmp(name, names[which]) == 0)
            return true;
    return false;
}

/* A column of the table that may have been meant as this term, or NULL. */
static const char *find_lookalike(const risq_frame *table, term which)
{
    suggestion search = {.wrong = names[which]};
    for (int64_t i = 0; i < table->width; i++) {
        const char *name = table->names[i];
        if (is_term(name))
            continue;
        if (strncasecmp(name, search.wrong, MIN(strlen(search.wrong), 3)) == 0 &&
            (which == TERM_DIVIDEND || which == TERM_VOL) && strncasecmp(name, "volu", 4) != 0)
            return name;
        suggestion_offer(&search, name);
    }
    return search.nearest;
}

static risq_status check_constants(risq_context *context, const risq_frame *constants)
{
    TRY(require_dense(context, constants));
    if (constants->width > 0 && constants->rows != 1)
        return FAIL(context, RISQ_INVALID, "constants must have one row, not %lld",
                    (long long)constants->rows);
    for (int64_t i = 0; i < constants->width; i++) {
        suggestion search = {.wrong = constants->names[i]};
        for (int which = 0; which < TERM_COUNT; which++)
            suggestion_offer(&search, names[which]);
        if (!texts_agree(search.nearest, search.wrong))
            return fail_unknown_name(context, "term", &search);
    }
    return RISQ_OK;
}

risq_status book_open(risq_context *context, const risq_frame *table, const risq_frame *constants,
                      uint32_t wanted, open_book *book)
{
    *book = (open_book){.view.default_basket = CHOICE_UNKNOWN, .rows = table->rows};
    if (constants)
        TRY(check_constants(context, constants));
    for (term which = 0; which < TERM_COUNT; which++) {
        const risq_column *constant = constants ? frame_find(constants, names[which]) : NULL;
        const risq_column *column = constant ? constant : find_term(table, which);
        book->view.terms[which].constant = the_nan();
        if (column && wanted & TERM_BIT(which))
            TRY(open_term(context, column, which, constant, book));
    }
    return RISQ_OK;
}

void warn_of_lookalikes(risq_context *context, const open_book *book, const risq_frame *table)
{
    const term defaulted[] = {TERM_KIND,      TERM_STYLE,        TERM_DIVIDEND,
                              TERM_EXERCISES, TERM_REBATE,       TERM_EXTREME,
                              TERM_FIXINGS,   TERM_FIRST_FIXING, TERM_WEIGHTS};
    for (int i = 0; i < COUNT_OF(defaulted); i++) {
        term which = defaulted[i];
        bool is_there = book->columns[which] || find_term(table, which);
        const char *other = is_there ? NULL : find_lookalike(table, which);
        if (other)
            warn(context, "column \"%.200s\" is not read. If it is meant as \"%s\", rename it.",
                 other, names[which]);
    }
}

static risq_status spell_cell(risq_context *context, const risq_column *column, int64_t row,
                              char phrase[PHRASE_SIZE])
{
    TRY(column_fetch(context, column, row, &column));
    if (view_is_missing(&column->view, 0)) {
        snprintf(phrase, PHRASE_SIZE, "the value is null");
    } else if (column->view.type == RISQ_TEXT) {
        int64_t size;
        const char *text = text_in_row(column, 0, &size);
        snprintf(phrase, PHRASE_SIZE, "the value is \"%.*s\"", (int)MIN(size, 100), text);
    } else {
        snprintf(phrase, PHRASE_SIZE, "the value is %.10g", view_real(&column->view, 0));
    }
    return RISQ_OK;
}

risq_status refuse_flaw(risq_context *context, const open_book *book, const risq_frame *table,
                        uint64_t code)
{
    long long row = (long long)(~code >> 16);
    flaw found = (flaw)(~code >> 8 & 0xff);
    term which = (term)(~code & 0xff);
    const risq_column *column = book->columns[which];
    if (found == FLAW_NO_FORMULA || found == FLAW_NO_INVERSE)
        return FAIL_AT_ROW(context, row, "row {row}: %s.", complaints[found]);
    if (found != FLAW_VALUE)
        return FAIL_AT_ROW(context, row, "column \"%s\", row {row}: %s.", names[which],
                           complaints[found]);
    char phrase[PHRASE_SIZE] = "there is no value";
    if (column) {
        TRY(spell_cell(context, column, MIN(row, column->rows - 1), phrase));
    } else if (!find_term(table, which)) {
        const char *other = find_lookalike(table, which);
        snprintf(phrase, sizeof phrase, " Is \"%.100s\" meant as it?", other ? other : "");
        return FAIL_AT_ROW(context, row, "no column \"%s\", which row {row} needs: %s.%s",
                           names[which], allowed[which], other ? phrase : "");
    }
    return FAIL_AT_ROW(context, row, "column \"%s\", row {row}: %s, and must be %s.", names[which],
                       phrase, allowed[which]);
}
