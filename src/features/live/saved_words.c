#include "features/live/saved_words.h"

risq_status restore_word(risq_context *context, const saved_texts *texts, int64_t saved,
                         risq_type type, int64_t *word)
{
    if (word_is_text(saved, type)) {
        int64_t slot = saved - FIRST_TEXT_WORD;
        if (slot >= texts->count || texts->words[slot] == NULL_WORD)
            return FAIL(context, RISQ_INVALID, "it refers to a text that it does not have");
        saved = texts->words[slot];
    }
    *word = saved;
    return RISQ_OK;
}

void write_words(word_writer *out, const void *words, int64_t count)
{
    if (out->words)
        memcpy(out->words + out->count, words, (size_t)count * sizeof(int64_t));
    out->count += count;
}

void write_word(word_writer *out, int64_t word)
{
    write_words(out, &word, 1);
}

risq_status fail_impossible(const word_reader *in)
{
    return FAIL(in->context, RISQ_INVALID, "the state of its keys is impossible");
}

risq_status read_words(word_reader *in, void *words, int64_t count)
{
    if (in->left < count)
        return fail_impossible(in);
    memcpy(words, in->words, (size_t)count * sizeof(int64_t));
    in->words += count;
    in->left -= count;
    return RISQ_OK;
}

risq_status read_count(word_reader *in, int64_t most, int64_t *count)
{
    TRY(read_words(in, count, 1));
    return *count >= 0 && *count <= most ? RISQ_OK : fail_impossible(in);
}

risq_status read_typed(word_reader *in, risq_type type, int64_t *word)
{
    TRY(read_words(in, word, 1));
    return restore_word(in->context, in->texts, *word, type, word);
}

risq_status read_key(word_reader *in, risq_type type, int64_t *key)
{
    TRY(read_typed(in, type, key));
    return *key == NULL_WORD ? fail_impossible(in) : RISQ_OK;
}
