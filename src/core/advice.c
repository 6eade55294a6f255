#include "core/advice.h"

#include "core/portable.h"

typedef struct advice {
    const char *stage; /* or the start of its name */
    const char *on_host;
    const char *on_card; /* NULL for the same */
    const char *for_memory;
    bool has_pieces;
} advice;

#define TRY_A_GPU "It ran on the CPU: use a GPU or more threads"

static const advice usual = {"", TRY_A_GPU ".", "Nsight Systems shows its ops as NVTX ranges.",
                             "Use fewer rows or columns", false};

static const advice table[] = {
    {"other", .on_host = "This time is outside risq's stages: imports, the program's own code, or "
                         "waiting for input."},
    {"reading", .on_host = "Parquet reads faster than text, and a local disk than a remote one. "
                           "Keys read faster as integers than as text."},
    {"writing", .on_host = "Arrow writes faster than Parquet, and that than text."},
    {"reporting", .on_host = "Leave out the report while tuning the job."},
    {"starting CUDA",
     .on_host = "A process pays for it once: run more jobs in one, or let device \"auto\" "
                "keep short ones on the CPU."},
    {"upload", .on_host = "Keep the data on the card between calls, use narrower types, or raise "
                          "memory_limit. risq doctor measures the link."},
    {"download", .on_host = "Keep results on the card, ask for float32, or raise memory_limit."},
    {"pinning", .on_host = "Arrays that the card has no room for go to the host. Raise "
                           "memory_limit, or use fewer rows or features."},
    {"waiting for workers", .on_host = "Give the workers equal shares of the rows, use fewer of "
                                       "them, or lower max_depth or max_bin."},
    {"features", TRY_A_GPU ". Windows with one key share a sort.",
     "Windows with one key share a sort, and input in order of time saves another. distinct and "
     "quantiles cost most.",
     "Use fewer rows or features", true},
    {"grouping rows",
     .on_host = "Features in pieces regroup the rows for each key. Raise "
                "memory_limit, or use fewer keys.",
     .for_memory = "Use fewer rows or keys"},
    {"binning", TRY_A_GPU ".", "Bin once for many fits with risq.Bins, or use fewer features.",
     "Lower max_bin, use fewer rows or features", true},
    {"boosting", TRY_A_GPU ", or lower n_estimators, max_depth or max_bin.",
     "Lower n_estimators, max_depth or max_bin, or stop early.", "Lower max_depth or max_bin",
     true},
    {"growing trees", TRY_A_GPU ", or lower n_estimators, max_depth or max_samples.",
     "Lower n_estimators, max_depth or max_samples.", "Lower max_depth or max_bin", true},
    {"scoring", TRY_A_GPU ", or fewer or shallower trees.", "Use fewer or shallower trees.",
     "Score fewer rows at once", true},
    {"explaining", TRY_A_GPU ", or explain fewer rows.",
     "Explain fewer rows, or use shallower trees.", "Explain fewer rows at once", false},
    {"risq_scorer_", .for_memory = "Use fewer rows or features", .has_pieces = true},
    {"risq_features_", .for_memory = "Use fewer rows or features", .has_pieces = true},
};

static const advice *advice_on(const char *stage)
{
    for (int i = 0; i < COUNT_OF(table); i++)
        if (strncmp(stage, table[i].stage, strlen(table[i].stage)) == 0)
            return &table[i];
    return &usual;
}

const char *advice_for_time(const risq_stage *stage, const risq_profile_summary *all)
{
    const advice *found = advice_on(stage->name);
    if (found->has_pieces && stage->bytes_uploaded > MAX(all->peak_held, all->bytes_uploaded / 2))
        return "Its data did not fit on the card, and was streamed from the host. Raise "
               "memory_limit, use fewer rows or features, or spread the rows over more cards.";
    if (strcmp(stage->name, "waiting for workers") == 0 && all->bytes_exchanged == 0)
        return "The work was done in other processes, which this profile leaves out.";
    found = found->on_host ? found : &usual;
    return stage->peak_held && found->on_card ? found->on_card : found->on_host;
}

const char *advice_for_memory(const char *stage)
{
    const char *found = advice_on(stage)->for_memory;
    return found ? found : usual.for_memory;
}

bool works_in_pieces(const char *stage)
{
    return advice_on(stage)->has_pieces;
}
