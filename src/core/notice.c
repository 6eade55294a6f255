#include <stdarg.h>
#include <stdio.h>

#include "core/context.h"
#include "core/plurals.h"

static const char ROW_MARK[] = "{row}";

static risq_notice plain_notice(const char *message, risq_topic topic)
{
    return (risq_notice){
        .size = sizeof(risq_notice), .message = message, .topic = topic, .row = -1};
}

void forget_failure(risq_context *context)
{
    context->failure.notice = plain_notice(context->failure.text, RISQ_TOPIC_GENERAL);
    context->failure.text[0] = '\0';
}

void keep_notice(kept_notice *kept, const risq_notice *notice)
{
    snprintf(kept->text, sizeof kept->text, "%s", notice->message);
    kept->notice = *notice;
    kept->notice.message = kept->text;
}

risq_status fail_again(risq_context *context, risq_status status, const kept_notice *failure)
{
    keep_notice(&context->failure, &failure->notice);
    return status;
}

/* Puts the row's number in place of `size` bytes at the row's offset. */
static void write_row(kept_notice *kept, int64_t row, size_t size)
{
    size_t offset = (size_t)kept->notice.row_offset;
    char rest[MESSAGE_SIZE];
    kept->notice.row = offset + size <= strlen(kept->text) ? row : -1; /* or it was cut off */
    if (kept->notice.row < 0)
        return;
    snprintf(rest, sizeof rest, "%s", kept->text + offset + size);
    int used = snprintf(kept->text + offset, MESSAGE_SIZE - offset, "%lld", (long long)row + 1);
    offset = MIN(offset + (size_t)used, MESSAGE_SIZE - 1);
    snprintf(kept->text + offset, MESSAGE_SIZE - offset, "%s", rest);
}

void renumber_failure(risq_context *context, int64_t row)
{
    kept_notice *failure = &context->failure;
    write_row(failure, row, strspn(failure->text + failure->notice.row_offset, "0123456789"));
}

/* With `row` -1 the format has no mark. The mark is found in the format, since the values may be
 * the user's own text. */
__attribute__((format(printf, 3, 0))) static void compose(kept_notice *kept, int64_t row,
                                                          const char *format, va_list values)
{
    const char *mark = row < 0 ? NULL : strstr(format, ROW_MARK);
    va_list again;
    kept->notice = plain_notice(kept->text, RISQ_TOPIC_GENERAL);
    if (mark) {
        char lead[MESSAGE_SIZE];
        snprintf(lead, sizeof lead, "%.*s", (int)(mark - format), format);
        va_copy(again, values);
        kept->notice.row_offset = vsnprintf(NULL, 0, lead, again);
        va_end(again);
    }
    va_copy(again, values);
    vsnprintf(kept->text, sizeof kept->text, format, again);
    va_end(again);
    fit_words_to_counts(kept, format, values);
    if (mark)
        write_row(kept, row, strlen(ROW_MARK));
}

void set_message(risq_context *context, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    compose(&context->failure, -1, format, values);
    va_end(values);
}

void set_message_at_row(risq_context *context, int64_t row, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    compose(&context->failure, row, format, values);
    va_end(values);
}

__attribute__((format(printf, 4, 0))) static risq_status
put_place(risq_context *context, risq_status status, int64_t row, const char *where, va_list values)
{
    enum { LONGEST_PLACE = MESSAGE_SIZE / 4 };
    if (status != RISQ_INVALID && status != RISQ_DAMAGED)
        return status;
    kept_notice whole;
    const risq_notice *reason = &context->failure.notice;
    compose(&whole, row, where, values);
    size_t used = strnlen(whole.text, LONGEST_PLACE);
    snprintf(whole.text + used, sizeof whole.text - used, ": %s", reason->message);
    whole.notice.topic = reason->topic;
    if (row < 0) {
        whole.notice.row_offset = reason->row_offset + (int64_t)(used + strlen(": "));
        whole.notice.row = whole.notice.row_offset < MESSAGE_SIZE - 1 ? reason->row : -1;
    }
    return fail_again(context, status, &whole);
}

risq_status locate(risq_context *context, risq_status status, const char *where, ...)
{
    va_list values;
    va_start(values, where);
    status = put_place(context, status, -1, where, values);
    va_end(values);
    return status;
}

risq_status locate_row(risq_context *context, risq_status status, int64_t row, const char *where,
                       ...)
{
    va_list values;
    va_start(values, where);
    status = put_place(context, status, row, where, values);
    va_end(values);
    return status;
}

void give_warning(risq_context *context, const risq_notice *warning)
{
    const warning_sink callers = {context->options.warning, context->options.user};
    const warning_sink *sink = context->warnings ? context->warnings : &callers;
    if (context->quiet_depth == 0 && sink->hear)
        sink->hear(sink->state, warning);
}

void warn_of(risq_context *context, risq_topic topic, const char *format, ...)
{
    if (context->quiet_depth > 0)
        return;
    kept_notice warning;
    va_list values;
    va_start(values, format);
    compose(&warning, -1, format, values);
    va_end(values);
    warning.notice.topic = topic;
    give_warning(context, &warning.notice);
}

risq_status after_quiet(risq_context *context, risq_status status)
{
    context->quiet_depth--;
    return status;
}

const char *risq_context_message(const risq_context *context)
{
    return risq_context_failure(context)->message;
}

const risq_notice *risq_context_failure(const risq_context *context)
{
    static const risq_notice no_context = {sizeof no_context, "context must not be NULL",
                                           .row = -1};
    return context ? &context->failure.notice : &no_context;
}
