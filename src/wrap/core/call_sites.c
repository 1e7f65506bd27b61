#include "wrap/core/call_sites.h"

#include "base/raw_syscalls.h"
#include "format/build_id_fallback.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unwinding.h"

enum { RUNTIME_FRAMES = 15, MOST_FRAMES = RUNTIME_FRAMES + STREAM_SITE_FRAMES };
enum { MOST_CACHE_BYTES = 16 << 20, MODULE_PATH_ROOM = 1024, BUILD_ID_ROOM = 64, IS_STACK = 1 };

/* Returns the stack word that holds the return address into `frame`, or NULL if it is not found. */
static const void *const *find_return_address(const struct unwound_frame *frame, uintptr_t innermost)
{
    if (frame[-1].bottom < innermost || frame->bottom - innermost > MOST_STACK_BYTES)
        return NULL;
    for (const void *const *at = (const void *const *)frame->bottom - 1; at >= (const void *const *)frame[-1].bottom;
         at--)
        if (unsigned_return_address(*at) == frame->address)
            return at;
    return NULL;
}

/* Returns the stack word in which a frame's pointer is saved, or NULL. The next function to change it has done that. */
static const void *const *find_frame_pointer(const struct unwound_frame *frames, size_t index, uintptr_t innermost)
{
    uintptr_t pointer = frames[index].frame_pointer;
    while (index > 0 && frames[index - 1].frame_pointer == pointer)
        index--;
    const uintptr_t *lowest = (const uintptr_t *)(index == 0 ? innermost : frames[index - 1].bottom);
    for (const uintptr_t *at = (const uintptr_t *)frames[index].bottom - 1; at >= lowest; at--)
        if (*at == pointer)
            return (const void *const *)at;
    return NULL;
}

static enum owner owner_at(struct site_cache *cache, const void *address)
{
    const struct known_frame *known = frame_at(&cache->arena, &cache->sizes, address);
    return known != NULL ? known->owner : site_identify_caller(cache, address)->owner;
}

/* The stack includes the first address that a site leaves out, since on a later call that word may lie in user code. */
static void fill_stack(struct site_cache *cache, struct call_stack *stack, const struct unwound_frame *frames,
                       size_t count)
{
    bool is_in_runtime = owner_at(cache, stack->caller) == OWNER_RUNTIME;
    for (size_t i = 1, first = 0; i < count && (is_in_runtime || i < first + STREAM_SITE_FRAMES); i++) {
        const void *const *place = find_return_address(&frames[i], stack->frame);
        if (place == NULL)
            return;
        const void *const *saved =
            frame_uses_pointer(&frames[i - 1]) ? find_frame_pointer(frames, i - 1, stack->frame) : NULL;
        if (saved != NULL) {
            stack->frame_pointers |= (uint64_t)1 << stack->count;
            stack->outer[stack->count++] = (struct return_slot){saved, *saved};
        }
        stack->outer[stack->count++] = (struct return_slot){place, *place};
        enum owner owner = owner_at(cache, frames[i].address);
        if (owner == OWNER_SYSTEM)
            return;
        if (is_in_runtime && owner == OWNER_USER) {
            stack->user_frame = stack->count;
            first = i;
        }
        is_in_runtime &= owner == OWNER_RUNTIME;
    }
}

static struct call_stack *stack_of_branch(uint64_t branch)
{
    return (struct call_stack *)(branch & ~(uint64_t)IS_STACK);
}

/* A stack is filed under only as many frames as tell it from the others. */
static void add_branches(struct site_cache *cache, struct call_stack *stack)
{
    uint64_t key = hash_pair((uintptr_t)stack->caller, stack->frame);
    uint64_t branch = table_get(&cache->arena, &cache->branches, key);
    stack->is_sibling = branch != 0;
    for (size_t i = 0; branch != 0 && i < stack->count; i++) {
        const struct call_stack *other = branch & IS_STACK ? stack_of_branch(branch) : NULL;
        const struct return_slot *slot = &stack->outer[i];
        if (other != NULL && i < other->count && other->outer[i].place == slot->place)
            table_put(&cache->arena, &cache->branches, hash_pair(key, (uintptr_t)other->outer[i].address), branch);
        table_put(&cache->arena, &cache->branches, key, (uintptr_t)slot->place);
        key = hash_pair(key, (uintptr_t)slot->address);
        branch = table_get(&cache->arena, &cache->branches, key);
    }
    table_put(&cache->arena, &cache->branches, key, (uintptr_t)stack | IS_STACK);
}

void site_forget_stacks(struct site_cache *cache)
{
    if (cache->arena.base == NULL)
        return;
    tracer_end_repeats();
    arena_reset(&cache->arena);
    cache->branches = (struct table){0};
    cache->sizes = (struct frame_sizes){0};
    cache->previous = NULL;
    memset(cache->recent, 0, sizeof cache->recent);
}

struct new_stack {
    struct site_cache *cache;
    const void *caller;
    uintptr_t frame;
    struct call_stack *stack;
};

/* Returns NULL if memory ran out. */
static struct call_stack *add_stack(const struct new_stack *wanted, const struct unwound_frame *frames, size_t count)
{
    struct site_cache *cache = wanted->cache;
    size_t slots = 0;
    for (size_t i = 1; i < count; i++)
        slots += 1 + frame_uses_pointer(&frames[i - 1]);
    size_t size = sizeof(struct call_stack) + larger(slots, STACK_LEAST_SLOTS) * sizeof(struct return_slot);
    /* Reserve room for the table to grow, so that nothing below can fail. */
    if (!arena_ensure(&cache->arena, size + table_bytes_to_grow(&cache->branches)))
        return NULL;
    struct call_stack *stack = arena_array(&cache->arena, size, 1);
    stack->caller = wanted->caller;
    stack->frame = wanted->frame;
    stack->sibling = stack;
    fill_stack(cache, stack, frames, count);
    for (size_t i = stack->count; i < STACK_LEAST_SLOTS; i++)
        stack->outer[i] = (struct return_slot){&stack->caller, stack->caller};
    add_branches(cache, stack);
    return stack;
}

/* The cache is emptied at a limit, since with alloca() a program can call from ever new depths. */
static void unwind_stack(void *data)
{
    struct new_stack *wanted = data;
    struct site_cache *cache = wanted->cache;
    struct unwound_frame frames[MOST_FRAMES];
    if (cache->arena.used > MOST_CACHE_BYTES)
        site_forget_stacks(cache);
    if (cache->arena.base == NULL && !arena_open(&cache->arena, false))
        return;
    size_t most = owner_at(cache, wanted->caller) == OWNER_RUNTIME ? MOST_FRAMES : STREAM_SITE_FRAMES;
    size_t count = frames_recall(&cache->arena, &cache->sizes, wanted->caller, wanted->frame, frames, most);
    if (count == 0) {
        count = unwind_from(wanted->caller, wanted->frame, frames, most);
        frames_learn(&cache->arena, &cache->sizes, wanted->frame, frames, count);
    }
    wanted->stack = add_stack(wanted, frames, count);
}

/* The usual case needs little stack, and so can do without the system calls of a switch to the private one. */
static __attribute__((noinline)) struct call_stack *find_new_stack(struct new_stack wanted)
{
    struct site_cache *cache = wanted.cache;
    struct unwound_frame frames[STREAM_SITE_FRAMES];
    int error = errno;
    const struct known_frame *known = frame_at(&cache->arena, &cache->sizes, wanted.caller);
    size_t count =
        known == NULL || known->owner == OWNER_RUNTIME || cache->arena.used > MOST_CACHE_BYTES
            ? 0
            : frames_recall(&cache->arena, &cache->sizes, wanted.caller, wanted.frame, frames, COUNT_OF(frames));
    if (count > 0)
        wanted.stack = add_stack(&wanted, frames, count);
    else
        private_stack_run(unwind_stack, &wanted);
    errno = error;
    return wanted.stack;
}

struct call_stack *stack_search(struct site_cache *cache, const void *caller, uintptr_t frame, bool may_unwind)
{
    uint64_t key = hash_pair((uintptr_t)caller, frame), branch;
    while ((branch = table_get(&cache->arena, &cache->branches, key)) != 0 && !(branch & IS_STACK))
        key = hash_pair(key, *(const uintptr_t *)branch);
    struct call_stack *stack = stack_of_branch(branch);
    stack = stack != NULL && stack->caller == caller && stack->frame == frame && stack_is_current(stack) ? stack : NULL;
    if (stack == NULL && may_unwind)
        stack = find_new_stack((struct new_stack){cache, caller, frame, NULL});
    if (stack == NULL)
        return NULL;
    ref *recent = recent_stack(cache, caller, frame);
    struct call_stack *expected = arena_at(&cache->arena, *recent);
    if (*recent != 0 && expected->caller == caller && expected->frame == frame)
        stack->sibling = expected;
    *recent = arena_ref(&cache->arena, stack);
    return stack;
}

/* Returns the path's length. The first thread to ask caches the path. */
static size_t copy_program_path(char path[MODULE_PATH_ROOM])
{
    static char known[MODULE_PATH_ROOM];
    static _Atomic size_t known_length;
    static atomic_bool is_claimed;
    size_t length = known_length;
    if (length > 0) {
        memcpy(path, known, length);
        return length;
    }
    long linked = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, MODULE_PATH_ROOM);
    length = linked < 0 ? 0 : (size_t)linked;
    if (!atomic_exchange(&is_claimed, true)) {
        memcpy(known, path, length);
        known_length = length;
    }
    return length;
}

static struct elf_note find_build_id(const loaded_module *module, uint64_t *stand_in)
{
    struct elf_note id = module_find_note(module, "GNU", NT_GNU_BUILD_ID);
    if (id.size > 0)
        return (struct elf_note){id.data, smaller(id.size, BUILD_ID_ROOM)};
    ElfW(Phdr) table = build_id_fallback_segment(module->dlpi_phdr, module->dlpi_phnum);
    *stand_in =
        build_id_fallback_hash(module->dlpi_phdr, module->dlpi_phnum,
                               (struct slice){(const uint8_t *)(module->dlpi_addr + table.p_vaddr), table.p_filesz});
    return (struct elf_note){(const uint8_t *)stand_in, sizeof *stand_in};
}

static ref intern_module(struct stream *stream, const loaded_module *module)
{
    char bytes[MODULE_PATH_ROOM + 1 + BUILD_ID_ROOM];
    uint64_t stand_in;
    struct elf_note id = find_build_id(module, &stand_in);
    size_t length = strnlen(module->dlpi_name, MODULE_PATH_ROOM);
    memcpy(bytes, module->dlpi_name, length);
    if (length == 0)
        length = copy_program_path(bytes);
    bytes[length++] = '\0';
    memcpy(bytes + length, id.data, id.size);
    return stream_text(stream, ENTITY_MODULE, bytes, length + id.size);
}

/* Returns a frame without a module where a site ends: those beyond the C library only started the program or thread. */
static struct site_frame site_frame_of(struct site_cache *cache, struct stream *stream, const void *address)
{
    struct known_frame unknown = {0}, *known = frame_at(&cache->arena, &cache->sizes, address);
    known = known != NULL ? known : &unknown;
    if (known->module == 0 && known->owner != OWNER_SYSTEM) {
        loaded_module module = module_at(address);
        if (module.dlpi_name != NULL && owner_of(&module) != OWNER_SYSTEM)
            known->module = intern_module(stream, &module);
        known->offset = (uintptr_t)address - module.dlpi_addr;
    }
    return (struct site_frame){known->module, known->offset};
}

ref site_of_stack(struct site_cache *cache, struct stream *stream, const struct call_stack *stack)
{
    struct site_frame frames[STREAM_SITE_FRAMES] = {site_frame_of(cache, stream, stack_user_caller(stack))};
    size_t count = frames[0].module != 0;
    for (size_t i = stack->user_frame; i < stack->count && count > 0 && count < STREAM_SITE_FRAMES; i++) {
        if (stack->frame_pointers >> i & 1)
            continue;
        frames[count] = site_frame_of(cache, stream, unsigned_return_address(stack->outer[i].address));
        if (frames[count].module == 0)
            break;
        count++;
    }
    return stream_text(stream, ENTITY_SITE, frames, count * sizeof *frames);
}

ref site_of_caller(struct site_cache *cache, struct stream *stream, const void *caller)
{
    return site_of_stack(cache, stream, &(struct call_stack){.caller = caller});
}
