#include "review/table.h"

risq_status add_figures(risq_context *context, risq_frame *table, const char *const *names,
                        int count, double **columns)
{
    for (int i = 0; i < count; i++) {
        TRY(frame_add_new(context, table, names[i], RISQ_FLOAT64, &columns[i]));
        for (int64_t row = 0; row < table->rows; row++)
            columns[i][row] = the_nan();
    }
    return RISQ_OK;
}

risq_status add_texts(risq_context *context, risq_frame *table, const char *name,
                      const char *const *texts)
{
    risq_column *column;
    TRY(column_of_texts(context, texts, table->rows, &column));
    return frame_add(context, table, name, column);
}
