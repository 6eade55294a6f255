#include "features/sorted_tables.h"

#include "features/ops.h"
#include "features/partition.h"
#include "primitives/primitives.h"

/* All but the runs, whose starts it leaves as flags. */
static risq_status sort_values(risq_context *context, const risq_column **values,
                               const risq_column *probes, value_classes *classes, int32_t **starts)
{
    const risq_column *parts[2] = {*values, probes};
    *classes = (value_classes){.first_probe = probes ? parts[0]->rows : 0};
    if (probes)
        TRY(locate(context, column_concatenate(context, parts, 2, values), "its value"));
    grouping groups;
    classes->count = (*values)->rows;
    TRY(arrange_rows(context, &(sort_key){.column = *values}, 1, NULL, classes->count,
                     &classes->order, &groups));
    classes->missing = groups.missing;
    *starts = groups.starts;
    return RISQ_OK;
}

risq_status build_repeat_tables(risq_context *context, const risq_column *values,
                                const risq_column *probes, int32_t **previous,
                                occurrence_table *occurrences)
{
    if (previous)
        TRY(SCRATCH(context, *previous, values->rows + (probes ? probes->rows : 0)));
    scope_mark mark = scope_open(context);
    value_classes classes;
    int32_t *starts;
    TRY(sort_values(context, &values, probes, &classes, &starts));
    if (previous)
        TRY(RUN(context, features, link_repeats, .order = classes.order, .starts = starts,
                .missing = classes.missing, .previous = *previous, .count = classes.count));
    if (!occurrences) {
        scope_close(context, mark);
        return RISQ_OK;
    }
    occurrences->order = classes.order;
    TRY(find_runs(context, starts, classes.count, &classes.runs, NULL));
    TRY(SCRATCH(context, occurrences->earlier, classes.count - classes.first_probe));
    return RUN(context, features, list_occurrences, .classes = classes,
               .earlier = occurrences->earlier, .count = classes.count);
}

/* Integers too are ranked as float64. */
static risq_status as_reals(risq_context *context, const risq_column **column)
{
    if (!*column || type_is_real((*column)->view.type))
        return RISQ_OK;
    risq_column *reals;
    TRY(column_allocate(context, RISQ_FLOAT64, (*column)->rows, &reals));
    TRY(RUN(context, column, write_reals, .source = (*column)->view,
            .target = reals->values->memory, .type = RISQ_FLOAT64, .count = reals->rows));
    *column = reals;
    return RISQ_OK;
}

static risq_status build_levels(risq_context *context, int64_t count, order_table *table)
{
    table->word_count = count / WORD_CODES + 1;
    TRY(SCRATCH(context, table->words, table->bits * table->word_count));
    TRY(SCRATCH(context, table->zeros, table->bits));
    scope_mark mark = scope_open(context);
    const int32_t *codes = table->codes;
    int32_t *spares[2];
    int32_t *ones;
    TRY(SCRATCH(context, spares[0], count));
    TRY(SCRATCH(context, spares[1], count));
    TRY(SCRATCH(context, ones, table->word_count + 1));
    for (int bit = table->bits - 1; bit >= 0; codes = spares[bit-- % 2]) {
        level_word *words = table->words + bit * table->word_count;
        TRY(RUN(context, features, pack_level, .codes = codes, .code_count = count, .bit = bit,
                .words = words, .ones = ones, .count = table->word_count));
        TRY(prefix_sums(context, ones, table->word_count));
        TRY(RUN(context, features, split_level, .codes = codes, .ones_before = ones,
                .word_count = table->word_count, .words = words, .zeros = table->zeros + bit,
                .next_codes = spares[bit % 2], .count = count + 1));
    }
    scope_close(context, mark);
    return RISQ_OK;
}

risq_status build_order_table(risq_context *context, const risq_column *values,
                              const risq_column *probes, order_table *table)
{
    int64_t count = values->rows;
    int64_t entries = count + (probes ? probes->rows : 0);
    TRY(SCRATCH(context, table->codes, entries));
    TRY(SCRATCH(context, table->values, entries));
    scope_mark mark = scope_open(context);
    value_classes classes;
    int32_t *starts;
    int64_t code_count;
    TRY(as_reals(context, &values));
    TRY(as_reals(context, &probes));
    TRY(sort_values(context, &values, probes, &classes, &starts));
    TRY(find_runs(context, starts, entries, &classes.runs, &code_count));
    table->first_probe = classes.first_probe;
    table->bits = bit_length((uint64_t)MAX(code_count - 1, 0));
    TRY(RUN(context, features, code_values, .values = values->view, .classes = classes,
            .table = *table, .count = entries));
    scope_close(context, mark);
    return build_levels(context, count, table);
}
