/* A calibration's saved form: docs/formats.md lists its fields. */
#include "model/calibration.h"

#include <stdio.h>

#include "metrics/maps.h"

static const char CALIBRATION[] = "calibration";
enum { CALIBRATION_VERSION = 1, FIELD_NAME_SIZE = 32 };

static const char *numbered(char *name, const char *stem, int64_t number)
{
    snprintf(name, FIELD_NAME_SIZE, "%s%lld", stem, (long long)number);
    return name;
}

risq_status calibration_put(risq_context *context, const risq_model *model, archive *stored)
{
    const calibration *own = model->calibration;
    if (!own)
        return RISQ_OK;
    char name[FIELD_NAME_SIZE];
    archive *fields;
    TRY(archive_create(context, CALIBRATION, CALIBRATION_VERSION, &fields));
    TRY(archive_put(context, fields, "log_odds", ARCHIVE_INT32, &(int32_t){own->is_log_odds}, 1));
    for (int64_t i = 0; i < risq_model_outputs(model); i++)
        TRY(map_put(context, &own->maps[i], fields, numbered(name, "map", i)));
    for (int64_t i = 0; i < own->other_count; i++) {
        const archive *member;
        TRY(model_to_archive(context, own->others[i], &member));
        TRY(archive_put_child(context, fields, numbered(name, "member", i + 1), member));
    }
    return archive_put_child(context, stored, CALIBRATION, fields);
}

/* Looks before it loads, so that a file cannot nest averages without end. */
static risq_status get_member(risq_context *context, const archive *fields, const char *name,
                              const risq_model **member)
{
    const archive *stored, *inner;
    TRY(archive_get_child(context, fields, name, &stored));
    TRY(archive_get_child(context, stored, CALIBRATION, &inner));
    if (archive_has(inner, "member1"))
        return FAIL(context, RISQ_DAMAGED, "the model is damaged: it averages an average");
    return model_from_archive(context, stored, (void *)member);
}

risq_status calibration_get(risq_context *context, const archive *stored, risq_model *model)
{
    if (!archive_has(stored, CALIBRATION))
        return RISQ_OK;
    char name[FIELD_NAME_SIZE];
    const archive *fields;
    calibration *own;
    int32_t log_odds;
    TRY(archive_get_child(context, stored, CALIBRATION, &fields));
    TRY(archive_expect(context, fields, CALIBRATION, CALIBRATION_VERSION));
    TRY(archive_get_one(context, fields, "log_odds", ARCHIVE_INT32, &log_odds));
    TRY(require_classifier(context, model));
    TRY(attach_calibration(context, model, &own));
    own->is_log_odds = log_odds != 0;
    for (int64_t i = 0; i < risq_model_outputs(model); i++)
        TRY(map_get(context, fields, numbered(name, "map", i), own, &own->maps[i]));
    while (archive_has(fields, numbered(name, "member", own->other_count + 1))) {
        const risq_model *member = NULL;
        TRY(get_member(context, fields, name, &member));
        TRY(check_averageable(context, model, member));
        TRY(add_to_average(context, own, member));
    }
    return RISQ_OK;
}
