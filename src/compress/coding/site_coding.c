#include "compress/coding/site_coding.h"

#include "base/hash_table.h"

enum { MOST_LISTED = 64, MOST_SHARED = 4, POSITIONS = 6, DISTANCES = 4 };
enum { GUESS_REPEATED, GUESS_ON_STACK, GUESS_OF_PREFIX, GUESSES };

/* Frames in the order of their latest use, the latest first. */
struct frame_list {
    struct frame *frame;
    struct frame_list *next;
};

struct frame {
    uint64_t offset;
    uint32_t module;
    struct frame_list *callers;
    struct frame_list *followers; /* the innermost frames of the sites after those that begin with this frame */
};

struct site {
    const struct site *similar, *next;
    uint32_t entity, count;
    struct frame *frames[];
};

/* The first frames of one or more sites. */
struct prefix {
    const struct site *latest;
    const struct prefix *shorter;
    const struct frame *last;
};

struct site_model {
    struct coder *coder;
    struct table frames, prefixes;
    struct site *previous;
    struct bit_model guessed[GUESSES][POSITIONS][DISTANCES][1 << GUESSES], is_listed[2][DISTANCES];
    struct bitwise_model count, place[2], base[POSITIONS], module, offset[2];
};

struct site_model *site_model_new(struct coder *coder)
{
    struct site_model *model = ARENA_NEW(coder->arena, struct site_model, 1);
    model->coder = coder;
    model->previous = ARENA_NEW(coder->arena, struct site, 1);
    return model;
}

static struct frame *intern_frame(struct site_model *model, uint32_t module, uint64_t offset)
{
    struct arena *arena = model->coder->arena;
    uint64_t key = hash_pair(module, offset);
    for (ref found; (found = (ref)table_get(arena, &model->frames, key)) != 0; key = table_next(key)) {
        struct frame *frame = arena_at(arena, found);
        if (frame->module == module && frame->offset == offset)
            return frame;
    }
    struct frame *frame = arena_copy(arena, &(struct frame){offset, module, NULL, NULL}, sizeof *frame);
    table_put(arena, &model->frames, key, arena_ref(arena, frame));
    return frame;
}

static struct prefix *longer_prefix(struct site_model *model, const struct prefix *shorter, const struct frame *last)
{
    struct arena *arena = model->coder->arena;
    uint64_t key = (uint64_t)(shorter == NULL ? 0 : arena_ref(arena, shorter)) << 32 | arena_ref(arena, last);
    key = hash_pair(key, 0);
    for (ref found; (found = (ref)table_get(arena, &model->prefixes, key)) != 0; key = table_next(key)) {
        struct prefix *prefix = arena_at(arena, found);
        if (prefix->shorter == shorter && prefix->last == last)
            return prefix;
    }
    struct prefix *prefix = arena_copy(arena, &(struct prefix){NULL, shorter, last}, sizeof *prefix);
    table_put(arena, &model->prefixes, key, arena_ref(arena, prefix));
    return prefix;
}

static struct frame *frame_at(const struct site *site, size_t position)
{
    return site != NULL && position < site->count ? site->frames[position] : NULL;
}

struct nearest {
    size_t position;
    uint64_t distance;
};

/* Finds the site's frame that is nearest in the code, and so most likely in the same function. */
static struct nearest nearest_frame(const struct site *site, const struct frame *frame)
{
    struct nearest nearest = {0, UINT64_MAX};
    for (size_t i = 0; i < site->count; i++) {
        const struct frame *other = site->frames[i];
        uint64_t distance = larger(other->offset, frame->offset) - smaller(other->offset, frame->offset);
        if (other->module == frame->module && distance < nearest.distance)
            nearest = (struct nearest){i, distance};
    }
    return nearest;
}

/* Returns the frame that the site has where its similar site has this one. */
static struct frame *counterpart(const struct site *site, struct frame *frame)
{
    for (size_t i = 0; i < smaller(site->count, site->similar->count); i++)
        if (site->similar->frames[i] == frame)
            return site->frames[i];
    return frame;
}

/* Returns MOST_LISTED for a frame that is not in the list. */
static size_t place_in(const struct frame_list *list, const struct frame *frame)
{
    size_t place = 0;
    for (; list != NULL && list->frame != frame && place < MOST_LISTED; list = list->next)
        place++;
    return list == NULL ? MOST_LISTED : place;
}

static void move_to_front(struct arena *arena, struct frame_list **list, struct frame *frame)
{
    struct frame_list **link = list;
    for (size_t place = 0; *link != NULL && (*link)->frame != frame && place + 1 < MOST_LISTED; place++)
        link = &(*link)->next;
    struct frame_list *item = *link != NULL ? *link : ARENA_NEW(arena, struct frame_list, 1);
    *link = item->next;
    *item = (struct frame_list){frame, *list};
    *list = item;
}

/* What is known before a frame is coded. */
struct clues {
    size_t position, distance;
    struct frame *guesses[GUESSES];
    const struct frame_list *list;
};

static struct frame *code_guess(struct site_model *model, const struct clues *clues, const struct frame *wanted)
{
    for (size_t g = 0; g < GUESSES; g++) {
        struct frame *guess = clues->guesses[g];
        unsigned alike = 0;
        for (size_t other = 0; other < GUESSES; other++)
            alike |= (unsigned)(clues->guesses[other] == guess) << other;
        if (guess == NULL || (alike & ((1U << g) - 1)) != 0)
            continue;
        /* A guess always equals itself, so that bit is free to say whether the list holds it. */
        alike ^= (unsigned)(place_in(clues->list, guess) == MOST_LISTED) << g;
        if (code_bit(model->coder, &model->guessed[g][clues->position][clues->distance][alike], wanted == guess))
            return guess;
    }
    return NULL;
}

static struct frame *code_listed(struct site_model *model, const struct clues *clues, const struct frame *wanted)
{
    const struct frame_list *list = clues->list;
    size_t place = place_in(list, wanted), is_outer = clues->position > 0;
    if (list == NULL || !code_bit(model->coder, &model->is_listed[is_outer][clues->distance], place < MOST_LISTED))
        return NULL;
    for (uint64_t left = code_number(model->coder, &model->place[is_outer], place); left > 0; left--) {
        if (list->next == NULL)
            arena_fail_damaged(model->coder->arena);
        list = list->next;
    }
    return list->frame;
}

static struct frame *code_address(struct site_model *model, size_t position, const struct frame *wanted, uint32_t index)
{
    static const struct frame NONE;
    const struct site *previous = model->previous;
    struct coder *coder = model->coder;
    const struct frame *base = &NONE;
    wanted = wanted != NULL ? wanted : &NONE;
    if (previous->count > 0)
        base = previous->frames[code_below(coder, &model->base[position], nearest_frame(previous, wanted).position,
                                           previous->count)];
    uint32_t module = (uint32_t)code_near_below(coder, &model->module, wanted->module, base->module, index);
    return intern_frame(model, module, code_near(coder, &model->offset[position > 0], wanted->offset, base->offset));
}

static void code_frames(struct site_model *model, struct site *site)
{
    enum { SAME_STATEMENT = 256, SAME_FUNCTION = 4096 };
    const struct site *previous = model->previous, *repeated = previous->similar ? previous->similar->next : NULL;
    const struct site *of_prefix = NULL;
    struct prefix *prefix = NULL;
    struct frame_list *unused = NULL, **list = previous->count > 0 ? &previous->frames[0]->followers : &unused;
    for (size_t i = 0; i < site->count; i++) {
        struct clues clues = {smaller(i, POSITIONS - 1), .list = *list};
        if (frame_at(repeated, i) != NULL)
            clues.guesses[GUESS_REPEATED] = counterpart(previous, repeated->frames[i]);
        if (i > 0) {
            struct nearest callee = nearest_frame(previous, site->frames[i - 1]);
            clues.distance = (size_t)(callee.distance > 0) + (callee.distance >= SAME_STATEMENT) +
                             (callee.distance >= SAME_FUNCTION);
            clues.guesses[GUESS_ON_STACK] = frame_at(previous, callee.position + 1);
            clues.guesses[GUESS_OF_PREFIX] = frame_at(of_prefix, i);
        }
        struct frame *frame = code_guess(model, &clues, site->frames[i]);
        frame = frame != NULL ? frame : code_listed(model, &clues, site->frames[i]);
        frame = frame != NULL ? frame : code_address(model, clues.position, site->frames[i], site->entity);
        site->frames[i] = frame;
        move_to_front(model->coder->arena, list, frame);
        list = &frame->callers;
        repeated = clues.guesses[GUESS_REPEATED] != NULL && frame == clues.guesses[GUESS_REPEATED] ? repeated : NULL;
        if (i >= MOST_SHARED)
            continue;
        prefix = longer_prefix(model, prefix, frame);
        of_prefix = prefix->latest;
        site->similar = of_prefix != NULL ? of_prefix : site->similar;
        prefix->latest = site;
    }
}

static void store_frames(struct arena *arena, const struct site *site, struct entity *entity)
{
    uint8_t offsets[SITE_MOST_FRAMES * VARINT_MAX], *end = offsets;
    entity->ref_count = site->count;
    entity->refs = ARENA_NEW(arena, uint32_t, site->count);
    for (size_t i = 0; i < site->count; i++) {
        entity->refs[i] = site->frames[i]->module;
        end = store_varint(end, site->frames[i]->offset);
    }
    entity->bytes = (struct slice){arena_copy(arena, offsets, (size_t)(end - offsets)), (size_t)(end - offsets)};
}

uint32_t code_site(struct site_model *model, struct entity *entity, uint32_t index)
{
    struct coder *coder = model->coder;
    size_t count =
        code_near_below(coder, &model->count, entity->ref_count, model->previous->count, SITE_MOST_FRAMES + 1);
    struct site *site = arena_array(coder->arena, sizeof *site + count * sizeof(void *), 1);
    site->entity = index;
    site->count = (uint32_t)count;
    struct input offsets = input_of(coder->arena, entity->bytes);
    for (size_t i = 0; i < count && !coder->is_reading; i++)
        site->frames[i] = intern_frame(model, entity->refs[i], read_unsigned(&offsets));
    code_frames(model, site);
    if (coder->is_reading)
        store_frames(coder->arena, site, entity);
    model->previous->next = site;
    model->previous = site;
    return site->similar == NULL ? 0 : 1 + site->similar->entity;
}
