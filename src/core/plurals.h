/* Turning "there are 1 rows" into "there is 1 row", so that formats can be written in the plural.
 */
#ifndef CORE_PLURALS_H
#define CORE_PLURALS_H

#include <stdarg.h>

#include "core/notice.h"

/* `kept` has the text of `format` and `values`. Only the words around a %d or %lld are touched, so
 * a user's own text stays as it is. The row's offset moves with the text. */
void fit_words_to_counts(kept_notice *kept, const char *format, va_list values)
    __attribute__((format(printf, 2, 0)));

#endif
