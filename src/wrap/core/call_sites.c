#include "wrap/core/call_sites.h"

#include "base/raw_syscalls.h"
#include "format/build_id_fallback.h"
#include "wrap/core/private_stack.h"
#include "wrap/core/tracer.h"
#include "wrap/core/unwinding.h"

enum { RUNTIME_FRAMES = 15, MOST_FRAMES = RUNTIME_FRAMES + STREAM_SITE_FRAMES, MOST_STACK_BYTES = 1 << 30 };
enum { MOST_CACHE_BYTES = 8 << 20, MODULE_PATH_ROOM = 1024, BUILD_ID_ROOM = 64, IS_STACK = 1 };

/* Returns the stack word that holds the return address into `frame`, or NULL if it is not found. */
static const void *const *find_return_address(const struct unwound_frame *frame, uintptr_t innermost)
{
    if (frame[-1].bottom < innermost || frame->bottom - innermost > MOST_STACK_BYTES)
        return NULL;
    for (const void *const *at = (const void *const *)frame->bottom - 1; at >= (const void *const *)frame[-1].bottom;
         at--)
        if (*at == frame->address)
            return at;
    return NULL;
}

/* The stack includes the first address that a site leaves out, since on a later call that word may lie in user code. */
static void fill_stack(struct site_cache *cache, struct call_stack *stack)
{
    struct unwound_frame frames[MOST_FRAMES];
    bool is_in_runtime = site_identify_caller(cache, stack->caller)->owner == OWNER_RUNTIME;
    size_t count = unwind_from(stack->caller, stack->frame, frames, is_in_runtime ? MOST_FRAMES : STREAM_SITE_FRAMES);
    for (size_t i = 1; i < count && (is_in_runtime || i < stack->user_frame + (size_t)STREAM_SITE_FRAMES); i++) {
        const void *const *place = find_return_address(&frames[i], stack->frame);
        if (place == NULL)
            return;
        stack->outer[stack->count++] = (struct return_slot){place, *place};
        enum owner owner = site_identify_caller(cache, *place)->owner;
        if (owner == OWNER_SYSTEM)
            return;
        stack->user_frame = is_in_runtime && owner == OWNER_USER ? (uint8_t)i : stack->user_frame;
        is_in_runtime &= owner == OWNER_RUNTIME;
    }
}

static void add_branches(struct site_cache *cache, struct call_stack *stack)
{
    uint64_t key = hash_pair((uintptr_t)stack->caller, stack->frame);
    stack->is_sibling = table_get(&cache->arena, &cache->branches, key) != 0;
    for (uint32_t i = 0; i < stack->count; i++) {
        table_put(&cache->arena, &cache->branches, key, (uintptr_t)stack->outer[i].place);
        key = hash_pair(key, (uintptr_t)stack->outer[i].address);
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
    memset((void *)cache->recent, 0, sizeof cache->recent);
}

struct new_stack {
    struct site_cache *cache;
    const void *caller;
    uintptr_t frame;
    struct call_stack *stack;
};

/* The cache is emptied at a limit, since with alloca() a program can call from ever new depths. */
static void add_stack(void *data)
{
    struct new_stack *wanted = data;
    struct site_cache *cache = wanted->cache;
    union {
        struct call_stack stack;
        char room[sizeof(struct call_stack) + MOST_FRAMES * sizeof(struct return_slot)];
    } found = {{.caller = wanted->caller, .frame = wanted->frame}};
    fill_stack(cache, &found.stack);
    if (cache->arena.used > MOST_CACHE_BYTES)
        site_forget_stacks(cache);
    /* Reserve room for the table to grow, so that nothing below can fail. */
    size_t room = sizeof found + 4096 + 4 * sizeof(struct table_entry) * ((size_t)cache->branches.mask + 1);
    if ((cache->arena.base == NULL && !arena_open(&cache->arena, false)) || !arena_ensure(&cache->arena, room))
        return;
    wanted->stack =
        arena_copy(&cache->arena, &found, sizeof found.stack + found.stack.count * sizeof(struct return_slot));
    add_branches(cache, wanted->stack);
}

struct call_stack *stack_search(struct site_cache *cache, const void *caller, uintptr_t frame, bool may_unwind)
{
    uint64_t key = hash_pair((uintptr_t)caller, frame), branch;
    while ((branch = table_get(&cache->arena, &cache->branches, key)) != 0 && !(branch & IS_STACK))
        key = hash_pair(key, *(const uintptr_t *)branch);
    struct new_stack wanted = {cache, caller, frame, (struct call_stack *)(branch & ~(uint64_t)IS_STACK)};
    if (wanted.stack == NULL && may_unwind) {
        int error = errno;
        private_stack_run(add_stack, &wanted);
        errno = error;
    }
    if (wanted.stack != NULL)
        *recent_stack(cache, caller, frame) = wanted.stack;
    return wanted.stack;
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

static ref intern_site(struct stream *stream, const void *caller, const struct return_slot *outer, size_t outer_count)
{
    struct site_frame frames[STREAM_SITE_FRAMES];
    size_t count = 0;
    for (; count < smaller(1 + outer_count, STREAM_SITE_FRAMES); count++) {
        const void *address = count == 0 ? caller : outer[count - 1].address;
        loaded_module module = module_at(address);
        /* Frames beyond the C library only started the program or the thread. */
        if (module.dlpi_name == NULL || owner_of(&module) == OWNER_SYSTEM)
            break;
        frames[count] = (struct site_frame){intern_module(stream, &module), (uintptr_t)address - module.dlpi_addr};
    }
    return stream_text(stream, ENTITY_SITE, frames, count * sizeof *frames);
}

ref site_of_stack(struct stream *stream, const struct call_stack *stack)
{
    return intern_site(stream, stack_user_caller(stack), stack->outer + stack->user_frame,
                       stack->count - stack->user_frame);
}

ref site_of_caller(struct stream *stream, const void *caller)
{
    return intern_site(stream, caller, NULL, 0);
}
