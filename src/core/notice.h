/* Errors and warnings. */
#ifndef CORE_NOTICE_H
#define CORE_NOTICE_H

#include "core/backend.h"

RISQ_BEGIN

#define TRY(call)                     \
    do {                              \
        risq_status status_ = (call); \
        if (status_ != RISQ_OK)       \
            return status_;           \
    } while (0)

/* `return FAIL(context, RISQ_INVALID, "format", ...)` */
#define FAIL(context, status, ...) (set_message(context, __VA_ARGS__), (status))

/* `return FAIL_AT_ROW(context, row, "row {row} is null")` refuses a row of the input, from 0. The
 * format has "{row}" once, for its number from 1. */
#define FAIL_AT_ROW(context, row, ...) (set_message_at_row(context, row, __VA_ARGS__), RISQ_INVALID)

/* Refuses a NULL argument of a public call by its name. */
#define REQUIRE(context, argument)                                                \
    do {                                                                          \
        if (!(argument))                                                          \
            return FAIL(context, RISQ_INVALID, "%s must not be NULL", #argument); \
    } while (0)

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void set_message(risq_context *context, const char *format, ...) PRINTF_LIKE(2);
void set_message_at_row(risq_context *context, int64_t row, const char *format, ...) PRINTF_LIKE(3);

/* If `status` is a complaint about the input, puts "where: " before its message. */
risq_status locate(risq_context *context, risq_status status, const char *where, ...)
    PRINTF_LIKE(3);

/* The same where that is a row, written as for FAIL_AT_ROW. */
risq_status locate_row(risq_context *context, risq_status status, int64_t row, const char *where,
                       ...) PRINTF_LIKE(4);

/* For a failure that names a row of some part: makes it name `row` of the whole. */
void renumber_failure(risq_context *context, int64_t row);

/* For one that is tolerated. */
void forget_failure(risq_context *context);

/* A notice with its own text. It must not be copied by assignment. */
typedef struct kept_notice {
    risq_notice notice;
    char text[MESSAGE_SIZE];
} kept_notice;

void keep_notice(kept_notice *kept, const risq_notice *notice);

/* Fails as an earlier step did, or one on another context. */
risq_status fail_again(risq_context *context, risq_status status, const kept_notice *failure);

#define warn(context, ...) warn_of(context, RISQ_TOPIC_GENERAL, __VA_ARGS__)
void warn_of(risq_context *context, risq_topic topic, const char *format, ...) PRINTF_LIKE(3);
void give_warning(risq_context *context, const risq_notice *warning);

/* While a context points to one, it hears the warnings in place of the caller. */
typedef struct warning_sink {
    void (*hear)(void *state, const risq_notice *warning);
    void *state;
} warning_sink;

/* `TRY(QUIETLY(context, compute(context, ...)))` drops a step's warnings. */
#define QUIETLY(context, body) ((context)->quiet_depth++, after_quiet(context, body))
risq_status after_quiet(risq_context *context, risq_status status);

RISQ_END

#endif
