#include "compress/times/minor_timers.h"

#include "base/hash_table.h"
#include "compress/coding/binary_coder.h"
#include "compress/times/log_scale.h"

enum {
    FEWEST_TIMERS = 256,
    FINEST_BITS = 7,
    COARSE_LEVELS = LOG_SCALE_OCTAVES << 1,
    MOST_OF_KIND = SIZE_CLASS_COUNT,
    FEW_CALLS = 64, /* of one stream; replay tells a polling loop by the gaps of more */
    COUNT_CONTEXTS = 12,
    MEAN_CONTEXTS = 3,
};

/* The most that rounding may move a timer's time: shares of the group's time, and of the time of its function. */
static const double DURATION_ERROR = 0x1p-19, GAP_ERROR = 0x1p-16, FUNCTION_ERROR = 0x1p-9;

/* A timer as it is stored. The mean and the maximum are levels with 1 + `extra` bits, for 1 + the nanoseconds. */
struct minor {
    uint32_t key, count_octave, extra;
    uint64_t mean, max;
};

/* The minor timers of one token and kind. */
struct minors {
    size_t count;
    struct minor items[MOST_OF_KIND];
};

/* The latest timers of one kind, among the tokens with one function and innermost frame. */
struct precedent {
    uint32_t count, key, level;
};

struct kind_model {
    struct bitwise_model count[3][3], key[2], count_octave[COUNT_CONTEXTS], bits[2 * LOG_SCALE_OCTAVES / 4];
    struct bitwise_model mean[2][MEAN_CONTEXTS], max[COUNT_CONTEXTS];
};

struct minor_model {
    struct coder coder;
    const struct calls_section *calls;
    struct table origins; /* the ref of two precedents, by function and offset */
    uint32_t count_octave, count, level[2];
    struct kind_model kinds[2];
};

static struct precedent *precedents_of(struct minor_model *model, const struct entity *token)
{
    struct arena *arena = model->coder.arena;
    if (token->ref_count < TOKEN_NAMES)
        arena_fail_damaged(arena);
    const struct entity *site = &model->calls->entities[token->refs[TOKEN_SITE]];
    struct input offsets = input_of(arena, site->bytes);
    uint64_t key =
        (uint64_t)token->refs[TOKEN_FUNCTION] << 32 | (uint32_t)(site->ref_count ? read_unsigned(&offsets) : 0);
    ref found = (ref)table_get(arena, &model->origins, key);
    if (found == 0) {
        found = arena_ref(arena, ARENA_NEW(arena, struct precedent, 2));
        table_put(arena, &model->origins, key, found);
    }
    return arena_at(arena, found);
}

/* Codes a level as its coarse part, which has one bit after the point, and then its other bits. */
static uint64_t with_fine_bits(struct coder *coder, uint64_t coarse, uint64_t level, unsigned extra)
{
    return coarse << extra | code_raw_bits(coder, level, extra);
}

static void code_times(struct minor_model *model, enum timer_kind kind, struct precedent *precedent,
                       struct minor *minor)
{
    struct coder *coder = &model->coder;
    struct kind_model *odds = &model->kinds[kind];
    size_t octave = model->count_octave = minor->count_octave = (uint32_t)code_below(
        coder, &odds->count_octave[smaller(model->count_octave, COUNT_CONTEXTS - 1)], minor->count_octave, 64);
    bool is_known = precedent->level != 0;
    uint64_t mean =
        code_near_below(coder, &odds->mean[is_known][smaller(octave / 2, MEAN_CONTEXTS - 1)],
                        minor->mean >> minor->extra, is_known ? precedent->level : model->level[kind], COARSE_LEVELS);
    model->level[kind] = (uint32_t)mean;
    precedent->level = (uint32_t)(is_known ? (precedent->level + mean + 1) / 2 : mean);
    uint64_t max = minor->max >> minor->extra;
    minor->extra = (uint32_t)code_below(coder, &odds->bits[smaller(mean / 2 + octave, COUNT_OF(odds->bits) - 1)],
                                        minor->extra, FINEST_BITS);
    minor->mean = with_fine_bits(coder, mean, minor->mean, minor->extra);
    if (octave == 0) {
        minor->max = minor->mean;
        return;
    }
    max = mean + code_below(coder, &odds->max[smaller(octave, COUNT_CONTEXTS - 1)], max - mean, COARSE_LEVELS - mean);
    minor->max = with_fine_bits(coder, max, minor->max, minor->extra);
}

/* The key of a gap is stored as 0 or relative to the token. That of a duration is stored relative to the one before. */
static uint32_t code_key(struct minor_model *model, enum timer_kind kind, uint32_t token, uint32_t key, uint32_t before,
                         bool is_later)
{
    struct bitwise_model *odds = &model->kinds[kind].key[is_later];
    if (kind == TIMER_DURATION)
        return (uint32_t)code_near_below(&model->coder, odds, key, before, SIZE_CLASS_COUNT);
    uint64_t code = code_number(&model->coder, odds, key == 0 ? 0 : 1 + zigzag((int64_t)key - 1 - token));
    uint64_t previous = token + (uint64_t)unzigzag(code - 1);
    if (code != 0 && previous >= model->calls->entity_count)
        arena_fail_damaged(model->coder.arena);
    return code == 0 ? 0 : 1 + (uint32_t)previous;
}

static void code_minors(struct minor_model *model, enum timer_kind kind, uint32_t token, struct precedent *precedent,
                        struct minors *minors)
{
    struct bitwise_model *odds = &model->kinds[kind].count[smaller(precedent->count, 2)][smaller(model->count, 2)];
    minors->count = model->count = precedent->count =
        (uint32_t)code_below(&model->coder, odds, minors->count, MOST_OF_KIND + 1);
    for (size_t i = 0; i < minors->count; i++) {
        struct minor *minor = &minors->items[i];
        if (model->coder.is_reading)
            *minor = (struct minor){0};
        minor->key = code_key(model, kind, token, minor->key, i == 0 ? precedent->key : minor[-1].key, i > 0);
        code_times(model, kind, precedent, minor);
        precedent->key = minors->items[0].key;
    }
}

static void code_token(struct minor_model *model, uint32_t token, struct minors by_kind[2])
{
    struct precedent *precedents = precedents_of(model, &model->calls->entities[token]);
    code_minors(model, TIMER_DURATION, token, &precedents[TIMER_DURATION], &by_kind[TIMER_DURATION]);
    code_minors(model, TIMER_GAP, token, &precedents[TIMER_GAP], &by_kind[TIMER_GAP]);
}

static double time_of_level(uint64_t level, unsigned bits)
{
    return level == 0 ? 0 : log_scale_value((int64_t)level, bits) - 1;
}

/* The time of one function in one group, and how much rounding has added to it so far. */
struct function_time {
    double total, error;
};

/* Takes the nearest level, unless that moves the function's total too far. The level on the other side then does not.
 */
static uint64_t level_of_mean(struct bin bin, unsigned bits, struct function_time *function)
{
    uint64_t level = (uint64_t)log_scale_code(1 + bin.sum / bin.count, bits);
    if (function == NULL)
        return level;
    double error = time_of_level(level, bits) * bin.count - bin.sum;
    if (magnitude(function->error + error) > FUNCTION_ERROR * function->total)
        level = error > 0 ? level - 1 : smaller(level + 1, ((uint64_t)LOG_SCALE_OCTAVES << bits) - 1);
    function->error += time_of_level(level, bits) * bin.count - bin.sum;
    return level;
}

/* `function` is NULL for a gap. */
static struct minor round_timer(const struct timer *timer, double all_time, struct function_time *function)
{
    struct bin bin = timer->histogram.bins[0];
    double allowed = all_time * (function == NULL ? GAP_ERROR : DURATION_ERROR);
    if (function != NULL && allowed > FUNCTION_ERROR * function->total)
        allowed = FUNCTION_ERROR * function->total;
    unsigned bits = 1;
    while (bits < FINEST_BITS && bin.sum + bin.count > allowed * (1 << bits))
        bits++;
    struct minor minor = {timer->key, bin.count < 1.5 ? 0 : (uint32_t)log_scale_code(bin.count, 0), bits - 1,
                          .mean = level_of_mean(bin, bits, bits < FINEST_BITS ? function : NULL)};
    minor.max = larger((uint64_t)log_scale_code(1 + timer->histogram.max, bits), minor.mean);
    return minor;
}

struct extraction {
    struct arena *arena;
    struct group *group;
    double time;
    size_t next, kept;
};

static bool is_minor(const struct timer *timer)
{
    return timer->histogram.bin_count == 1 && timer->histogram.bins[0].count >= 1;
}

/* Which token came before a few brief gaps matters to nobody. */
static bool may_lose_key(const struct extraction *from, const struct timer *timer)
{
    struct bin all = histogram_total(&timer->histogram);
    return timer->kind == TIMER_GAP && is_minor(timer) && all.count < FEW_CALLS * (double)from->group->streams &&
           all.sum < GAP_ERROR * from->time;
}

/* Joins such gaps of one token in a timer with the key 0, and returns the new number of timers. */
static size_t pool_gaps(const struct extraction *from, struct timer *timers, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct timer timer = timers[i];
        if (!may_lose_key(from, &timer)) {
            timers[kept++] = timer;
        } else if (kept > 0 && timers[0].key == 0) {
            size_t bins = timers[0].histogram.bin_count;
            histogram_merge(from->arena, &timers[0].histogram, &timer.histogram);
            histogram_shrink(&timers[0].histogram, bins);
        } else {
            memmove(timers + 1, timers, kept++ * sizeof *timers);
            timers[0] = timer;
            timers[0].key = 0;
        }
    }
    return kept;
}

/* Moves a token's minor timers out of the group. It keeps its span only if some of its durations stay. */
static void take_minors(struct extraction *from, uint32_t token, struct function_time *function,
                        struct minors by_kind[2])
{
    struct timer *timers = from->group->timers;
    size_t first = from->next;
    while (from->next < from->group->timer_count && timers[from->next].token <= token)
        from->next++;
    size_t end = first + pool_gaps(from, timers + first, from->next - first);
    bool keeps_span = false;
    by_kind[TIMER_GAP].count = by_kind[TIMER_DURATION].count = 0;
    for (const struct timer *timer = timers + first; timer < timers + end; timer++) {
        struct minors *minors = timer->kind == TIMER_SPAN ? NULL : &by_kind[timer->kind];
        if (minors != NULL && timer->token == token && is_minor(timer) && minors->count < MOST_OF_KIND) {
            minors->items[minors->count++] = round_timer(timer, from->time, timer->kind == TIMER_GAP ? NULL : function);
        } else if (minors != NULL || keeps_span) {
            keeps_span = timer->kind == TIMER_DURATION;
            timers[from->kept++] = *timer;
        }
    }
}

static void extract_group(struct minor_model *model, struct group *group, struct function_time *functions)
{
    const struct calls_section *calls = model->calls;
    struct extraction from = {model->coder.arena, group, .time = group_time(group)};
    memset(functions, 0, calls->entity_count * sizeof *functions);
    for (const struct timer *timer = group->timers; timer < group->timers + group->timer_count; timer++)
        if (timer->kind == TIMER_DURATION && calls->entities[timer->token].type == ENTITY_TOKEN)
            functions[calls->entities[timer->token].refs[TOKEN_FUNCTION]].total +=
                histogram_total(&timer->histogram).sum;
    struct minors by_kind[2] = {0};
    for (uint32_t e = 0; e < calls->entity_count; e++) {
        if (calls->entities[e].type != ENTITY_TOKEN)
            continue;
        take_minors(&from, e, &functions[calls->entities[e].refs[TOKEN_FUNCTION]], by_kind);
        code_token(model, e, by_kind);
    }
    group->timer_count = from.kept;
}

static struct minor_model *new_model(struct coder coder, const struct calls_section *calls)
{
    struct minor_model *model = ARENA_NEW(coder.arena, struct minor_model, 1);
    model->coder = coder;
    model->calls = calls;
    return model;
}

void minor_timers_extract(struct arena *arena, struct timing *timing, const struct calls_section *calls)
{
    size_t most = 0;
    for (size_t g = 0; g < timing->group_count; g++)
        most = larger(most, timing->groups[g].timer_count);
    if (most < FEWEST_TIMERS || timing->group_count > TIMING_GROUPS)
        return;
    struct minor_model *model = new_model(coder_for_writing(arena), calls);
    struct function_time *functions = ARENA_NEW(arena, struct function_time, calls->entity_count);
    for (size_t g = 0; g < timing->group_count; g++)
        extract_group(model, &timing->groups[g], functions);
    timing->minor = coder_finish(&model->coder);
}

static struct timer timer_of(struct arena *arena, uint32_t token, enum timer_kind kind, const struct minor *minor)
{
    double count = (double)((uint64_t)1 << minor->count_octave), mean = time_of_level(minor->mean, 1 + minor->extra);
    double max = time_of_level(larger(minor->max, minor->mean), 1 + minor->extra);
    struct bin bin = {count, count * mean};
    double others = count > 1 ? (bin.sum - max) / (count - 1) : mean;
    return (struct timer){
        token, kind, minor->key, {others > 0 ? others : 0, max, 1, arena_copy(arena, &bin, sizeof bin)}};
}

static void restore_group(struct minor_model *model, struct group *group)
{
    struct arena *arena = model->coder.arena;
    struct vector timers = {0};
    struct minors by_kind[2] = {0};
    for (uint32_t e = 0; e < model->calls->entity_count; e++) {
        if (model->calls->entities[e].type != ENTITY_TOKEN)
            continue;
        code_token(model, e, by_kind);
        for (enum timer_kind kind = TIMER_GAP; kind <= TIMER_DURATION; kind++)
            for (size_t i = 0; i < by_kind[kind].count; i++) {
                struct timer timer = timer_of(arena, e, kind, &by_kind[kind].items[i]);
                *VECTOR_PUSH(arena, &timers, struct timer) = timer;
            }
    }
    group_add(arena, group, &(struct group){.timer_count = timers.count, VECTOR_ITEMS(arena, &timers, struct timer)});
}

void minor_timers_restore(struct arena *arena, struct timing *timing, const struct calls_section *calls)
{
    if (timing->group_count > TIMING_GROUPS)
        arena_fail_damaged(arena);
    struct minor_model *model = new_model(coder_for_reading(arena, timing->minor), calls);
    for (size_t g = 0; g < timing->group_count; g++)
        restore_group(model, &timing->groups[g]);
    coder_finish(&model->coder);
    timing->minor = (struct slice){NULL, 0};
}
