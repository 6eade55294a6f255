/* Features of several tables, as features of one.
 *
 * The rows of every table go into that one. They share its time column. Each other column is null
 * in the rows of the tables that lack it, and TABLE_COLUMN says whose a row is. A window with from=
 * is then one with of=, whose `by` is null outside the table that it reads, and whose `of` is null
 * outside the table that asks. The parser has already given it a delay. */
#ifndef FEATURES_LIVE_LOWERING_H
#define FEATURES_LIVE_LOWERING_H

#include "features/features.h"

#define TABLE_COLUMN "table"

/* In the scope; they borrow from `written`, and are `written` itself if it reads no source. */
risq_status lower_features(risq_context *context, const risq_features *written,
                           const risq_features **lowered);

/* What they call a table's column, in the scope. Snapshots hold these names. */
risq_status lower_name(risq_context *context, const risq_features *written, int32_t table,
                       const char *name, const char **lowered);

#endif
