#include "model/events/rank_labels.h"

#include <inttypes.h>

const char *programs_in_words(struct arena *arena, const struct program_names *programs)
{
    const char *text = "";
    for (size_t i = 0; i < programs->count; i++)
        text = arena_printf(arena, "%s%s%s%s", text, i == 0 ? " (" : ", ", program_shown(programs, i),
                            i + 1 == programs->count ? ")" : "");
    return text;
}

const char *programs_of_ranks(struct arena *arena, const rondo_trace *trace, int64_t first, int64_t last)
{
    struct program_names programs = {0};
    programs_add(&programs, trace, first, last);
    return programs_in_words(arena, &programs);
}

const char *rank_label(struct analysis *analysis, int64_t rank)
{
    return arena_printf(&analysis->lasting, "rank %" PRId64 "%s", rank,
                        programs_of_ranks(&analysis->lasting, analysis->trace, rank, rank));
}
