#include "core/shortage.h"

#include "core/advice.h"
#include "core/device.h"
#include "core/host.h"
#include "core/numbers.h"
#include "core/workers.h"

#define LIMIT "memory_limit (--memory-limit)"

/* Lasts as long as the enclosing block. */
#define BYTES(bytes) format_bytes(bytes, (char[BYTES_TEXT_SIZE]){0})

/* A limit helps only a stage that has pieces to cut, in a call that cuts them. */
static const char *limit_advice(const risq_context *context)
{
    if (!works_in_pieces(current_stage(context)))
        return "";
    if (has_workers(context))
        return ", add workers";
    if (!strstr(context->stages.open[0], "_scorer_") &&
        !strstr(context->stages.open[0], "_features_"))
        return ", use a Scorer, which works in pieces";
    return context->options.memory_limit ? ", lower " LIMIT " for smaller pieces"
                                         : ", set " LIMIT " to work in pieces";
}

void describe_host_shortage(risq_context *context, double bytes)
{
    const char *stage = current_stage(context);
    set_message(context,
                "out of memory in %s: the host has %s free, and risq needs %s more. %s%s, or free "
                "some memory.",
                stage, BYTES(host_free_bytes()), BYTES((int64_t)MIN(MAX(bytes, 1), 0x1p62)),
                advice_for_memory(stage), limit_advice(context));
}

void describe_limit_shortage(risq_context *context, int64_t needed)
{
    const char *stage = current_stage(context);
    int64_t held = bytes_held(context);
    set_message(context,
                "out of memory in %s: the limit of %s leaves %s free on cuda:%d, and risq needs %s "
                "beyond the %s that it holds. %s, or raise " LIMIT " to %s or more.",
                stage, BYTES(context->options.memory_limit), BYTES(room_under_limit(context)),
                context->device, BYTES(needed), BYTES(held), advice_for_memory(stage),
                BYTES(held + MIN(needed, INT64_MAX - held)));
}

void describe_card_shortage(risq_context *context, int64_t needed)
{
    const char *stage = current_stage(context);
    int64_t held = bytes_held(context);
    card_memory card;
    if (context->backend->measure_memory(&context->on, &card) != RISQ_OK)
        return;
    bool is_crowded = card.total - card.unused - card.reserved > card.total / 10;
    set_message(context,
                "out of memory in %s: cuda:%d has %s of its %s free, and risq needs %s beyond the "
                "%s that it holds. %s%s%s, or use device \"cpu\".",
                stage, context->device, BYTES(card.unused), BYTES(card.total), BYTES(needed),
                BYTES(held), advice_for_memory(stage), limit_advice(context),
                is_crowded ? ", free what others hold (risq top lists them)" : "");
}
