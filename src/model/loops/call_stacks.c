#include "model/loops/call_stacks.h"

#include "base/json_string.h"
#include "compress/stream_recorder.h"
#include "model/python_modules.h"

#include <inttypes.h>

enum { MOST_INLINED = 8, LONGEST_NAME = 200 };

/* Places from the innermost outwards. */
struct places {
    size_t count;
    bool is_runtime; /* none is in the user's own code, and only the innermost is kept */
    const struct stack_place *items[];
};

const char *call_stacks_intern(struct call_stacks *stacks, const char *text)
{
    struct arena *arena = stacks->arena;
    struct slice bytes = slice_of_string(text);
    uint64_t key = hash_bytes(bytes.data, bytes.size, 0);
    if (table_get(arena, &stacks->texts, key) == 0) {
        struct buffer escaped = {.arena = arena};
        struct printer printer;
        printer_start_buffer(&printer, &escaped, false);
        put_escaped(&printer, (struct slice){bytes.data, smaller(bytes.size, LONGEST_NAME)});
        put_text(&printer, bytes.size > LONGEST_NAME ? "..." : "");
        put_char(&printer, '\0');
        printer_flush(&printer);
        table_put(arena, &stacks->texts, key, arena_ref(arena, escaped.data));
    }
    return arena_at(arena, (ref)table_get(arena, &stacks->texts, key));
}

/* Shortens "void ns::Class<int>::run(int) const" to "Class::run". */
static const char *short_name(struct call_stacks *stacks, const char *function)
{
    static const char ANONYMOUS[] = "(anonymous namespace)::";
    char name[LONGEST_NAME + 1];
    size_t length = 0, scope = 0, last = 0, nesting = 0;
    for (const char *at = function; *at != '\0' && length < LONGEST_NAME; at++) {
        if (strncmp(at, ANONYMOUS, strlen(ANONYMOUS)) == 0) {
            at += strlen(ANONYMOUS) - 1;
        } else if (*at == '<' || nesting > 0) {
            nesting += (size_t)(*at == '<') - (size_t)(*at == '>');
        } else if (strncmp(at, "()(", 3) == 0 && length + 2 <= LONGEST_NAME) {
            name[length++] = *at++;
            name[length++] = *at;
        } else if (*at == '(') {
            break;
        } else if (*at == ' ') {
            length = scope = last = 0;
        } else {
            name[length++] = *at;
            if (*at == ':' && at > function && at[-1] == ':')
                scope = last, last = length;
        }
    }
    name[length] = '\0';
    return call_stacks_intern(stacks, length > scope ? name + scope : function);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash == NULL ? path : slash + 1;
}

static const struct stack_place *place_of(struct call_stacks *stacks, const rondo_frame *frame,
                                          const struct code_place *found)
{
    char address[LONGEST_NAME];
    snprintf(address, sizeof address, "%.100s+0x%" PRIx64, module_name_of(frame->module->path).text, frame->offset);
    struct stack_place place = {found->function == NULL ? NULL : short_name(stacks, found->function),
                                found->file == NULL ? NULL : call_stacks_intern(stacks, last_part(found->file)),
                                found->line, call_stacks_intern(stacks, address)};
    uint64_t key = hash_pair(hash_pair((uintptr_t)place.function, (uint64_t)place.line),
                             (uintptr_t)(place.file != NULL ? place.file : place.address));
    if (table_get(stacks->arena, &stacks->places, key) == 0)
        table_put(stacks->arena, &stacks->places, key,
                  arena_ref(stacks->arena, arena_copy(stacks->arena, &place, sizeof place)));
    return arena_at(stacks->arena, (ref)table_get(stacks->arena, &stacks->places, key));
}

static struct places *new_places(struct call_stacks *stacks, struct table *cache, uint64_t key, size_t room)
{
    struct places *places = arena_array(stacks->arena, 1, sizeof *places + room * sizeof(void *));
    table_put(stacks->arena, cache, key, arena_ref(stacks->arena, places));
    return places;
}

static const struct places *places_of_frame(struct call_stacks *stacks, const rondo_frame *frame)
{
    uint64_t key = hash_pair(frame->module->index, frame->offset);
    ref known = (ref)table_get(stacks->arena, &stacks->frames, key);
    if (known != 0)
        return arena_at(stacks->arena, known);
    const struct listing_options *options = stacks->options;
    struct code_place found[MOST_INLINED] = {{0}};
    size_t count =
        options->find_places == NULL ? 1 : options->find_places(frame, found, MOST_INLINED, options->context);
    struct places *places = new_places(stacks, &stacks->frames, key, count);
    for (size_t i = 0; i < count; i++)
        if (!found[i].is_runtime)
            places->items[places->count++] = place_of(stacks, frame, &found[i]);
    places->is_runtime = places->count == 0;
    if (places->is_runtime)
        places->items[places->count++] = place_of(stacks, frame, found);
    return places;
}

static const struct places *places_of_site(struct call_stacks *stacks, const rondo_site *site)
{
    ref known = (ref)table_get(stacks->arena, &stacks->sites, site->index);
    if (known != 0)
        return arena_at(stacks->arena, known);
    const struct stack_place *own[DEEPEST_STACK];
    size_t count = 0;
    for (size_t f = 0; f < site->frame_count; f++) {
        const struct places *frame = places_of_frame(stacks, &site->frames[f]);
        for (size_t i = 0; i < frame->count && !frame->is_runtime && count < DEEPEST_STACK; i++)
            own[count++] = frame->items[i];
    }
    bool is_runtime = count == 0;
    if (is_runtime && site->frame_count > 0)
        own[count++] = places_of_frame(stacks, site->frames)->items[0];
    struct places *places = new_places(stacks, &stacks->sites, site->index, count);
    *places = (struct places){count, is_runtime};
    memcpy(places->items, own, count * sizeof(void *));
    return places;
}

/* What is known about the callers of a place or a function. */
struct callers {
    struct caller {
        const struct stack_place *place;
        struct caller *next;
    } * first;
    enum { UNSOLVED, SOLVING, SOLVED } state;
    /* Once solved: the innermost place that is on the stack whichever of them calls, or NULL; and its depth. */
    const struct stack_place *common;
    size_t depth;
};

static struct callers *callers_of(const struct call_stacks *stacks, const void *callee)
{
    ref known = (ref)table_get(stacks->arena, &stacks->callers, (uintptr_t)callee);
    return known == 0 ? NULL : arena_at(stacks->arena, known);
}

static void note_caller(struct call_stacks *stacks, const void *callee, const struct stack_place *place)
{
    struct arena *arena = stacks->arena;
    uint64_t key = hash_pair((uintptr_t)callee, (uintptr_t)place);
    if (table_get(arena, &stacks->calls, key) != 0)
        return;
    table_put(arena, &stacks->calls, key, 1);
    if (callers_of(stacks, callee) == NULL)
        table_put(arena, &stacks->callers, (uintptr_t)callee, arena_ref(arena, ARENA_NEW(arena, struct callers, 1)));
    struct callers *callers = callers_of(stacks, callee);
    callers->first = arena_copy(arena, &(struct caller){place, callers->first}, sizeof(struct caller));
}

void call_stacks_add(struct call_stacks *stacks, const rondo_site *site)
{
    const struct places *places = places_of_site(stacks, site);
    for (size_t i = 0; i + 1 < places->count; i++) {
        note_caller(stacks, places->items[i], places->items[i + 1]);
        if (places->items[i]->function != NULL)
            note_caller(stacks, places->items[i]->function, places->items[i + 1]);
    }
}

bool call_stacks_has_callers(const struct call_stacks *stacks, const struct stack_place *place)
{
    return callers_of(stacks, place) != NULL;
}

bool call_stacks_has_caller(const struct call_stacks *stacks, const struct stack_place *place,
                            const struct stack_place *caller)
{
    return table_get(stacks->arena, &stacks->calls, hash_pair((uintptr_t)place, (uintptr_t)caller)) != 0;
}

void call_stacks_forget(struct call_stacks *stacks)
{
    table_clear(stacks->arena, &stacks->callers);
    table_clear(stacks->arena, &stacks->calls);
}

static const struct callers *solve(struct call_stacks *stacks, const struct stack_place *place, size_t nesting);

static const struct stack_place *common_place(struct call_stacks *stacks, const struct stack_place *a,
                                              const struct stack_place *b, size_t nesting)
{
    for (size_t steps = 0; a != b && a != NULL && b != NULL && steps < 2 * (size_t)DEEPEST_STACK; steps++) {
        const struct callers *of_a = solve(stacks, a, nesting), *of_b = solve(stacks, b, nesting);
        if (of_a->depth >= of_b->depth)
            a = of_a->common;
        else
            b = of_b->common;
    }
    return a == b ? a : NULL;
}

/* Recursion leaves a place without known callers. */
static const struct callers *solve(struct call_stacks *stacks, const struct stack_place *place, size_t nesting)
{
    static const struct callers NONE;
    struct callers *callers = callers_of(stacks, place);
    if (callers == NULL && place->function != NULL)
        callers = callers_of(stacks, place->function);
    if (callers == NULL || callers->state == SOLVING || (callers->state == UNSOLVED && nesting >= DEEPEST_STACK))
        return &NONE;
    if (callers->state == SOLVED)
        return callers;
    callers->state = SOLVING;
    const struct stack_place *common = callers->first->place;
    for (const struct caller *caller = callers->first->next; caller != NULL; caller = caller->next)
        common = common_place(stacks, common, caller->place, nesting + 1);
    callers->depth = common == NULL ? 0 : solve(stacks, common, nesting + 1)->depth + 1;
    callers->common = common;
    callers->state = SOLVED;
    return callers;
}

void call_stacks_find(struct call_stacks *stacks, const rondo_site *site, struct call_stack *stack)
{
    const struct places *places = places_of_site(stacks, site);
    const struct stack_place **items = stack->places;
    size_t count = places->count;
    memcpy(items, places->items, count * sizeof(void *));
    uint64_t skips = 0;
    stack->is_cut = site->frame_count >= STREAM_SITE_FRAMES;
    for (bool continues = stack->is_cut; continues && count < DEEPEST_STACK;) {
        const struct callers *callers = solve(stacks, items[count - 1], 0);
        skips |= callers->first != NULL && callers->first->next != NULL;
        continues = callers->common != NULL;
        for (size_t i = 0; i < count; i++)
            continues &= items[i] != callers->common;
        if (continues) {
            items[count++] = callers->common;
            skips <<= 1;
        }
    }
    stack->skips = skips;
    stack->recorded = places->count;
    for (size_t i = 0; i < count / 2; i++) {
        const struct stack_place *inner = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = inner;
    }
    stack->depth = count;
}
