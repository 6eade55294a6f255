/* From cells to what their categories stand for, and from choices back to values. */
#include <stdio.h>
#include <stdlib.h>

#include "frame/spelling.h"
#include "prep/categories.h"
#include "prep/statistics.h"

risq_status begin_codings(risq_context *context, const category_table *table,
                          category_coding **codings)
{
    TRY(HOST_SCRATCH(context, *codings, table->width));
    for (int64_t i = 0; i < table->width; i++) {
        category_coding *coding = &(*codings)[i];
        coding->values = &table->lists[i];
        coding->knows_missing = table->features[i].size > coding->values->count;
        TRY(HOST_SCRATCH(context, coding->results, (int64_t)coding->values->count + 1));
    }
    return RISQ_OK;
}

static int compare_coded(const void *a, const void *b)
{
    uint64_t left = ((const coded_value *)a)->code, right = ((const coded_value *)b)->code;
    return (left > right) - (left < right);
}

/* The values that the column can hold, by its own codes. Returns their count. */
static int32_t translate(const category_coding *coding, const risq_column *column,
                         coded_value *known)
{
    int32_t count = 0;
    for (int32_t i = 0; i < coding->values->count; i++) {
        known[count].result = coding->results[i];
        count += code_of_value(coding->values, i, column, &known[count].code);
    }
    qsort(known, (size_t)count, sizeof *known, compare_coded);
    return count;
}

risq_status look_up_categories(risq_context *context, const risq_frame *features,
                               const category_coding *codings, risq_type type, bool by_rows,
                               looked_up *found)
{
    int64_t width = features->width, total = 0;
    look_up_cells_rule *rules;
    coded_value *known;
    for (int64_t i = 0; i < width; i++)
        total += codings[i].values->count;
    TRY(HOST_SCRATCH(context, known, total));
    TRY(HOST_SCRATCH(context, rules, width));
    TRY(ZEROED_SCRATCH(context, found->faults, width));
    TRY(begin_cells(context, features->rows, by_rows, width, &found->work));
    total = 0;
    for (int64_t i = 0; i < width; total += rules[i++].count) {
        const category_coding *coding = &codings[i];
        TRY(locate(context, require_comparable(context, coding->values, features->columns[i]),
                   "column \"%.200s\"", features->names[i]));
        add_cells(&found->work, features->columns[i], type);
        rules[i] =
            (look_up_cells_rule){.count = translate(coding, features->columns[i], known + total),
                                 .knows_missing = coding->knows_missing,
                                 .missing = coding->results[coding->values->count],
                                 .unknown = coding->unknown,
                                 .fault = found->faults + i};
    }
    TRY(UPLOAD(context, known, known, total));
    for (int64_t i = 0; i < width; known += rules[i++].count)
        rules[i].known = known;
    RUN_CELLS(context, &found->work, look_up_cells, rules);
    return RISQ_OK;
}

risq_status find_fault(risq_context *context, const looked_up *found, int64_t *feature,
                       int64_t *row)
{
    uint32_t *faults;
    TRY(HOST_SCRATCH(context, faults, found->work.width));
    TRY(DOWNLOAD(context, faults, found->faults, found->work.width));
    *feature = *row = -1;
    for (int64_t i = 0; i < found->work.width && *feature < 0; i++)
        if (faults[i]) {
            *feature = i;
            *row = first_faulty_row(faults[i]);
        }
    return RISQ_OK;
}

enum { SHOWN_SIZE = 2 * VALUE_TEXT_SIZE };

static risq_status show_cell(risq_context *context, const risq_column *column, int64_t row,
                             char shown[SHOWN_SIZE])
{
    TRY(column_slice(context, column, row, 1, &column));
    TRY(column_move(context, column, RISQ_HOST, &column));
    if (view_is_missing(&column->view, 0)) {
        snprintf(shown, SHOWN_SIZE, "a missing value");
    } else if (column->view.type == RISQ_TEXT) {
        int64_t size;
        const char *bytes = text_in_row(column, 0, &size);
        snprintf(shown, SHOWN_SIZE, "\"%.*s\"", (int)MIN(size, 100), bytes);
    } else {
        TRY(spell_value(context, column, 0, shown));
    }
    return RISQ_OK;
}

#define UNKNOWN_CATEGORIES "Found unknown categories in column \"%.200s\", such as %s"

risq_status report_unknown(risq_context *context, const risq_frame *features,
                           const looked_up *found, bool is_error, const char *advice)
{
    int64_t feature, row;
    char shown[SHOWN_SIZE];
    TRY(find_fault(context, found, &feature, &row));
    if (feature < 0)
        return RISQ_OK;
    TRY(show_cell(context, features->columns[feature], row, shown));
    if (is_error)
        return FAIL_AT_ROW(context, row, UNKNOWN_CATEGORIES " in row {row}. %s",
                           features->names[feature], shown, advice);
    if (context->options.is_part) /* whose rows are not numbered as the table's are */
        warn(context, UNKNOWN_CATEGORIES ". %s", features->names[feature], shown, advice);
    else
        warn(context, UNKNOWN_CATEGORIES " in row %lld. %s", features->names[feature], shown,
             (long long)row + 1, advice);
    return RISQ_OK;
}

/* Only text can say that a value was infrequent. Among numbers that is missing. */
static const char *infrequent_text(const feature_categories *feature)
{
    bool has_one = feature->infrequent_group != NO_CATEGORY && feature->values->type == RISQ_TEXT;
    return has_one ? INFREQUENT_NAME : NULL;
}

int32_t special_choice(const feature_categories *feature, int which)
{
    return feature->values->count + (which == CHOOSE_MISSING && infrequent_text(feature));
}

risq_status choose_for_groups(risq_context *context, const feature_categories *feature,
                              int32_t **choices)
{
    TRY(HOST_SCRATCH(context, *choices, feature->group_count));
    for (int32_t i = 0; i < feature->size; i++)
        if (feature->groups[i] != NO_CATEGORY)
            (*choices)[feature->groups[i]] =
                i < feature->values->count ? i : special_choice(feature, CHOOSE_MISSING);
    if (feature->infrequent_group != NO_CATEGORY)
        (*choices)[feature->infrequent_group] = special_choice(feature, CHOOSE_INFREQUENT);
    return RISQ_OK;
}

/* A column gets nulls only if a row chose one, since they would make floats of its integers. */
static risq_status survey_choices(risq_context *context, const cell_work *choices,
                                  column_statistics **ranges)
{
    const risq_frame *frame;
    TRY(frame_of_cells(context, choices, &frame));
    return measure_columns(context, frame, NULL, UP_TO_RANGE, ranges);
}

risq_status take_choices(risq_context *context, const category_table *table,
                         const cell_work *choices, const risq_frame **result)
{
    column_statistics *ranges;
    risq_frame *made;
    TRY(survey_choices(context, choices, &ranges));
    TRY(frame_create(context, choices->rows, context->device, &made));
    for (int64_t i = 0; i < table->width; i++) {
        const feature_categories *feature = &table->features[i];
        bool has_missing = ranges[i].most >= special_choice(feature, CHOOSE_MISSING);
        const risq_column *column;
        TRY(column_of_values(context, feature->values, infrequent_text(feature), has_missing,
                             &column));
        TRY(column_take(context, column, choices->results[i]->view.values, choices->rows, &column));
        TRY(frame_add_numbered(context, made, column));
    }
    *result = made;
    return RISQ_OK;
}
