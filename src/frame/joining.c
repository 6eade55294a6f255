#include "frame/joining.h"

#include <stdio.h>

static const double CPU_SECONDS_A_ROW = 5e-9;

risq_status start_join(risq_context *context, const risq_frame *left, const risq_frame *right,
                       join *job)
{
    REQUIRE(context, left);
    REQUIRE(context, right);
    if (!job->suffix)
        return FAIL(context, RISQ_INVALID, "suffix must not be NULL");
    TRY(require_dense(context, left));
    TRY(require_dense(context, right));
    job->frames[0] = left;
    job->frames[1] = right;
    return choose_device(context, left->device == RISQ_HOST ? right->device : left->device,
                         (double)(left->rows + right->rows) * CPU_SECONDS_A_ROW);
}

/* The names of the right columns that the result lacks. */
static risq_status list_dropped(risq_context *context, const join *job, dictionary **dropped)
{
    TRY(dictionary_create(context, dropped));
    for (int64_t i = 0; i < job->key_count + (job->dropped != NULL); i++) {
        const char *name = i < job->key_count ? right_name(&job->keys[i]) : job->dropped;
        TRY(dictionary_add(context, *dropped, name, (int64_t)strlen(name), &(int32_t){0}));
    }
    return RISQ_OK;
}

static bool is_dropped(const dictionary *dropped, const char *name)
{
    return dictionary_find(dropped, name, (int64_t)strlen(name)) >= 0;
}

static risq_status name_in_result(risq_context *context, const join *job, const dictionary *dropped,
                                  const char **name)
{
    if (!frame_find(job->frames[0], *name))
        return RISQ_OK;
    char *longer;
    size_t size = strlen(*name) + strlen(job->suffix) + 1;
    TRY(HOST_SCRATCH(context, longer, (int64_t)size));
    snprintf(longer, size, "%s%s", *name, job->suffix);
    if (frame_find(job->frames[0], longer) ||
        (frame_find(job->frames[1], longer) && !is_dropped(dropped, longer)))
        return FAIL(context, RISQ_INVALID,
                    "both frames have a column \"%s\", and the name \"%s\" is taken too. Pass "
                    "another suffix.",
                    *name, longer);
    *name = longer;
    return RISQ_OK;
}

/* The right columns that the result has, under the names that it gives them. */
static risq_status right_part(risq_context *context, const join *job, const risq_frame **part)
{
    const risq_frame *right = job->frames[1];
    risq_frame *made;
    dictionary *dropped;
    TRY(list_dropped(context, job, &dropped));
    TRY(frame_create(context, right->rows, right->device, &made));
    for (int64_t i = 0; i < right->width; i++) {
        const char *name = right->names[i];
        if (is_dropped(dropped, name))
            continue;
        TRY(name_in_result(context, job, dropped, &name));
        TRY(frame_add(context, made, name, right->columns[i]));
    }
    *part = made;
    return RISQ_OK;
}

risq_status finish_join(risq_context *context, const join *job, risq_frame **joined)
{
    const risq_frame *parts[2] = {job->frames[0]};
    risq_device home = parts[0]->device;
    risq_frame *made;
    TRY(use_device(context, home));
    TRY(right_part(context, job, &parts[1]));
    TRY(frame_move(context, parts[1], home, &parts[1]));
    TRY(frame_create(context, job->rows[1]->rows, home, &made));
    for (int side = 0; side < 2; side++) {
        const risq_column *rows = job->rows[side];
        const risq_frame *part = parts[side];
        if (rows) {
            TRY(column_move(context, rows, home, &rows));
            TRY((side == 0 ? frame_take_ascending : frame_take)(context, part, rows->view.values,
                                                                rows->rows, &part));
        }
        for (int64_t i = 0; i < part->width; i++)
            TRY(frame_add(context, made, part->names[i], part->columns[i]));
    }
    return hand_over(context, made, joined);
}
