/* A profile as a table. */
#include <stdarg.h>
#include <stdio.h>

#include "core/numbers.h"
#include "core/profile.h"

/* Stages with a smaller share of the time, and no bytes to show, share one line. */
static const double LEAST_SHARE = 0.002;

typedef struct page {
    char *text;
    int used;
    int name_width;
    bool has_card;
    bool has_background;
} page;

PRINTF_LIKE(2) static void put(page *p, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int written =
        vsnprintf(p->text + p->used, (size_t)(PROFILE_TEXT_SIZE - p->used), format, values);
    va_end(values);
    p->used = MIN(p->used + MAX(written, 0), PROFILE_TEXT_SIZE - 1);
}

static void put_bytes(page *p, int64_t bytes)
{
    char text[BYTES_TEXT_SIZE];
    put(p, " %11s", bytes ? format_bytes(bytes, text) : "-");
}

static void put_stage(page *p, const risq_stage *stage, double total)
{
    put(p, "%-*s %9.3f %5.1f%%", p->name_width, stage->name, stage->seconds,
        100 * stage->seconds / total);
    if (p->has_background)
        put(p, " %11.3f", stage->background_seconds);
    if (p->has_card) {
        put_bytes(p, stage->bytes_uploaded);
        put_bytes(p, stage->bytes_downloaded);
        put_bytes(p, stage->peak_held);
    }
    put(p, "\n");
}

static void add_stage(risq_stage *sum, const risq_stage *stage)
{
    sum->seconds += stage->seconds;
    sum->background_seconds += stage->background_seconds;
    sum->bytes_uploaded += stage->bytes_uploaded;
    sum->bytes_downloaded += stage->bytes_downloaded;
    sum->peak_held = MAX(sum->peak_held, stage->peak_held);
}

static bool stands_out(const risq_stage *stage, const risq_profile_summary *all)
{
    double moved = (double)(stage->bytes_uploaded + stage->bytes_downloaded);
    return MAX(stage->seconds, stage->background_seconds) >= LEAST_SHARE * all->seconds ||
           moved > 0.1 * (double)(all->bytes_uploaded + all->bytes_downloaded);
}

static void put_stages(page *p, const risq_profile_summary *all)
{
    const risq_stage *end = all->stages + all->stage_count;
    risq_stage brief = {.name = "brief stages"}, total = {.name = "total"};
    p->name_width = (int)strlen(brief.name);
    for (const risq_stage *each = all->stages; each < end; each++) {
        add_stage(&total, each);
        if (stands_out(each, all))
            p->name_width = MAX(p->name_width, (int)strlen(each->name));
        else
            add_stage(&brief, each);
    }
    p->has_background = total.background_seconds > 0;
    put(p, "%-*s   seconds  share%s%s\n", p->name_width, "stage",
        p->has_background ? "  background" : "",
        p->has_card ? "    uploaded  downloaded    GPU peak" : "");
    for (const risq_stage *each = all->stages; each < end; each++)
        if (stands_out(each, all))
            put_stage(p, each, all->seconds);
    if (brief.seconds + brief.background_seconds > 0)
        put_stage(p, &brief, all->seconds);
    put_stage(p, &total, all->seconds);
}

static void put_rate(page *p, const char *way, double rate)
{
    if (rate > 0)
        put(p, "%s rate: %.1f GB/s\n", way, rate / 1e9);
}

void write_profile(const risq_profile_summary *all, char text[PROFILE_TEXT_SIZE])
{
    char first[BYTES_TEXT_SIZE], second[BYTES_TEXT_SIZE];
    page p = {text, .has_card = all->peak_held || all->bytes_uploaded || all->bytes_downloaded};
    put_stages(&p, all);
    put(&p, "\n");
    put_rate(&p, "upload", all->upload_rate);
    put_rate(&p, "download", all->download_rate);
    if (all->bytes_exchanged)
        put(&p, "summed with other workers: %s\n", format_bytes(all->bytes_exchanged, first));
    if (p.has_card)
        put(&p, "peak GPU memory: %s held, %s reserved\n", format_bytes(all->peak_held, first),
            format_bytes(all->peak_reserved, second));
    put(&p, "peak host memory: %s\n", format_bytes(all->peak_host, first));
    put(&p, "bottleneck: %s. %s", all->bottleneck, all->advice);
}
