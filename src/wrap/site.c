#include "wrap/site.h"

#include "wrap/program.h"
#include "wrap/system.h"
#include "wrap/tracer.h"

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

enum { MOST_SKIPPED = 128, MOST_ROUTE_BYTES = 1 << 20, CACHE_WAYS = 4, MODULE_PATH_ROOM = 1024, BUILD_ID_ROOM = 64 };

struct module {
    uintptr_t address; /* the one to look for */
    uintptr_t base;
    const char *path; /* empty for the program; NULL if no module holds the address */
    struct slice build_id;
};

static struct slice find_build_id(const void *notes, size_t size)
{
    struct note note = program_find_note(notes, size, "GNU", NT_GNU_BUILD_ID);
    return (struct slice){note.data, smaller(note.size, BUILD_ID_ROOM)};
}

static int match_module(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct module *module = data;
    const ElfW(Phdr) *first = info->dlpi_phdr, *end = first + info->dlpi_phnum;
    for (const ElfW(Phdr) *segment = first; segment < end; segment++)
        if (segment->p_type == PT_LOAD && module->address - (info->dlpi_addr + segment->p_vaddr) < segment->p_memsz)
            module->path = info->dlpi_name;
    if (module->path == NULL)
        return 0;
    module->base = info->dlpi_addr;
    for (const ElfW(Phdr) *segment = first; segment < end && module->build_id.size == 0; segment++)
        if (segment->p_type == PT_NOTE)
            module->build_id = find_build_id((const uint8_t *)(info->dlpi_addr + segment->p_vaddr), segment->p_memsz);
    return 1;
}

static struct module module_of(const void *address)
{
    struct module module = {.address = (uintptr_t)address};
    dl_iterate_phdr(match_module, &module);
    return module;
}

static bool is_named(const struct module *module, const char *const *prefixes)
{
    const char *path = module->path == NULL ? "" : module->path, *slash = strrchr(path, '/');
    for (; *prefixes != NULL; prefixes++)
        if (strncmp(slash == NULL ? path : slash + 1, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

static enum owner owner_of(const struct module *module)
{
    static const char *const RUNTIME[] = {
        "libgfortran", "libstdc++.",   "libc++.",       "libifcore",   "libnvf.",   "libflang",   "libmpichfort",
        "libmpifort",  "libmpi_mpifh", "libmpi_usempi", "libmpichcxx", "libmpicxx", "libmpi_cxx", NULL};
    static const char *const SYSTEM[] = {"libc.so", "libpthread.so", "ld-linux", "ld64.so", NULL};
    return is_named(module, RUNTIME) ? OWNER_RUNTIME : is_named(module, SYSTEM) ? OWNER_SYSTEM : OWNER_USER;
}

struct known_caller site_identify(const void *caller)
{
    static const char *const MPI[] = {"libmpi.",      "libmpi_", "libmpich.", "libmpich_", "libopen-pal.",
                                      "libopen-rte.", "mca_",    "libmca_",   NULL};
    static const char *const TRANSPORT[] = {
        "libucp.",     "libucs.",    "libuct.",  "libuct_", "libucm.",   "libfabric.", "libhwloc.", "libpmi",
        "libibverbs.", "librdmacm.", "libpsm2.", "libcxi.", "libxpmem.", "libnuma.",   "libnl-",    NULL};
    struct module module = module_of(caller);
    enum owner owner = owner_of(&module);
    enum origin origin = is_named(&module, TRANSPORT) ? ORIGIN_TRANSPORT : ORIGIN_PROGRAM;
    return (struct known_caller){caller, owner == OWNER_USER && is_named(&module, MPI) ? ORIGIN_MPI : origin, owner};
}

/* The frames from the one that `caller` lies in, outwards. */
struct stack {
    const void *caller;
    uintptr_t frame;
    size_t wanted, count, skipped;
    struct {
        const void *address;
        uintptr_t bottom; /* its stack pointer when it made the call */
    } frames[ROUTE_FRAMES + 1];
};
_Static_assert(STREAM_SITE_FRAMES <= ROUTE_FRAMES + 1, "a stack has room for a site");

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    struct stack *stack = data;
    const void *address = (const void *)_Unwind_GetIP(context);
    uintptr_t bottom = _Unwind_GetCFA(context);
    if (stack->count == 0 && (address != stack->caller || bottom < stack->frame))
        return ++stack->skipped < MOST_SKIPPED ? _URC_NO_REASON : _URC_END_OF_STACK;
    stack->frames[stack->count].address = address;
    stack->frames[stack->count].bottom = bottom;
    return ++stack->count < stack->wanted ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static atomic_bool has_frame_tables;

/* The compiler's unwinder, since backtrace() would load a library into the program. */
static struct stack stack_from(const void *caller, uintptr_t frame, size_t wanted)
{
    struct stack stack = {.caller = caller, .frame = frame, .wanted = wanted};
    if (frame != 0 && (has_frame_tables || getauxval(AT_BASE) != 0))
        _Unwind_Backtrace(take_frame, &stack);
    stack.frames[0].address = caller;
    stack.count = larger(stack.count, 1);
    return stack;
}

/* A static program registers its frames in its first plain constructor and withdraws them in its last destructor. The
 * unwinder aborts outside that time, and allocates when it is first used. */
__attribute__((constructor)) static void load_unwinder(void)
{
    if (getauxval(AT_BASE) == 0)
        _Unwind_Backtrace(take_frame, &(struct stack){.wanted = 1});
    has_frame_tables = true;
}

__attribute__((destructor)) static void unload_unwinder(void)
{
    has_frame_tables = false;
}

/* Where a frame keeps its return address, or NULL. */
static const void *const *find_return_address(const struct stack *stack, size_t frame)
{
    const void *const *bottom = (const void *const *)stack->frames[frame].bottom;
    for (const void *const *at = (const void *const *)stack->frames[frame + 1].bottom - 1; at >= bottom; at--)
        if (*at == stack->frames[frame + 1].address)
            return at;
    return NULL;
}

static void find_route(struct site_cache *cache, struct route *route, const void *caller, uintptr_t frame)
{
    struct stack stack = stack_from(caller, frame, ROUTE_FRAMES + 1);
    *route = (struct route){.caller = caller, .frame = frame};
    for (uint32_t i = 0; i + 1 < stack.count; i++) {
        /* A signal handler on a stack of its own lies far from what it interrupted. */
        bool is_near = stack.frames[i].bottom >= frame && stack.frames[i + 1].bottom - frame <= MOST_ROUTE_BYTES;
        const void *const *place = is_near ? find_return_address(&stack, i) : NULL;
        if (place == NULL)
            return;
        route->places[i] = (uint32_t)((uintptr_t)place - frame);
        route->addresses[i] = *place;
        if (site_know(cache, *place)->owner != OWNER_RUNTIME) {
            route->count = i + 1;
            return;
        }
    }
}

/* NULL if the call came another way. Each address that matches shows that the next place is a return address too. */
static const void *follow(struct site_cache *cache, const struct route *route)
{
    const void *address = route->caller;
    for (uint32_t i = 0; i < route->count; i++) {
        address = *(const void *const *)(route->frame + route->places[i]);
        if (i + 1 < route->count && address != route->addresses[i])
            return NULL;
    }
    enum owner owner = route->count == 0 ? OWNER_SYSTEM : site_know(cache, address)->owner;
    return owner == OWNER_USER ? address : owner == OWNER_SYSTEM ? route->caller : NULL;
}

const void *site_leave_runtime(struct site_cache *cache, const void *caller, uintptr_t frame)
{
    struct route *home = &cache->routes[hash_pair((uintptr_t)caller, frame) % (ROUTE_CACHE - CACHE_WAYS)], *at = home;
    for (; at < home + CACHE_WAYS && at->caller != NULL; at++) {
        const void *address = at->caller == caller && at->frame == frame ? follow(cache, at) : NULL;
        if (address != NULL)
            return address;
    }
    at = at < home + CACHE_WAYS ? at : home + cache->evictions++ % CACHE_WAYS;
    cache->has_routes = true;
    find_route(cache, at, caller, frame);
    const void *address = follow(cache, at);
    return address != NULL ? address : caller;
}

/* Returns its length. The first thread to ask keeps it for later. */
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

static ref intern_module(struct stream *stream, const struct module *module)
{
    char bytes[MODULE_PATH_ROOM + 1 + BUILD_ID_ROOM];
    size_t length = strnlen(module->path, MODULE_PATH_ROOM);
    memcpy(bytes, module->path, length);
    if (length == 0)
        length = copy_program_path(bytes);
    bytes[length++] = '\0';
    if (module->build_id.size > 0)
        memcpy(bytes + length, module->build_id.data, module->build_id.size);
    return stream_text(stream, ENTITY_MODULE, bytes, length + module->build_id.size);
}

static ref unwind(struct stream *stream, const void *caller, uintptr_t frame)
{
    struct stack stack = stack_from(caller, frame, STREAM_SITE_FRAMES);
    struct site_frame frames[STREAM_SITE_FRAMES];
    size_t count = 0;
    for (; count < stack.count; count++) {
        struct module module = module_of(stack.frames[count].address);
        /* What lies beyond libc only started the program or the thread. */
        if (module.path == NULL || owner_of(&module) == OWNER_SYSTEM)
            break;
        frames[count] = (struct site_frame){intern_module(stream, &module), module.address - module.base};
    }
    return stream_text(stream, ENTITY_SITE, frames, count * sizeof *frames);
}

ref site_of(struct site_cache *cache, struct stream *stream, const void *caller, uintptr_t frame)
{
    size_t home = hash_pair((uintptr_t)caller, frame) % (SITE_CACHE - CACHE_WAYS), at = home;
    for (; at < home + CACHE_WAYS && cache->sites[at].caller != NULL; at++)
        if (cache->sites[at].caller == caller && cache->sites[at].frame == frame)
            return cache->sites[at].site;
    at = at == home + CACHE_WAYS ? home : at;
    cache->sites[at].caller = caller;
    cache->sites[at].frame = frame;
    return cache->sites[at].site = unwind(stream, caller, frame);
}
