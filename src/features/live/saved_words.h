/* Writing a run of words for a snapshot, and reading one that may be damaged. */
#ifndef FEATURES_LIVE_SAVED_WORDS_H
#define FEATURES_LIVE_SAVED_WORDS_H

#include "features/live/words.h"

/* By the slot that a text had when it was saved, its word now; NULL_WORD for a free slot. */
typedef struct saved_texts {
    int64_t *words;
    int64_t count;
} saved_texts;

risq_status restore_word(risq_context *context, const saved_texts *texts, int64_t saved,
                         risq_type type, int64_t *word);

/* With no `words`, it only counts. */
typedef struct word_writer {
    int64_t *words;
    int64_t count;
} word_writer;

void write_words(word_writer *out, const void *words, int64_t count);
void write_word(word_writer *out, int64_t word);

typedef struct word_reader {
    risq_context *context;
    const saved_texts *texts;
    const int64_t *words;
    int64_t left;
} word_reader;

risq_status fail_impossible(const word_reader *in);
risq_status read_words(word_reader *in, void *words, int64_t count);

/* From 0 to `most`. */
risq_status read_count(word_reader *in, int64_t most, int64_t *count);

/* These two restore a text's word. A key is never NULL_WORD. */
risq_status read_typed(word_reader *in, risq_type type, int64_t *word);
risq_status read_key(word_reader *in, risq_type type, int64_t *key);

#endif
