#include "wrap/site.h"

#include "wrap/system.h"
#include "wrap/tracer.h"

#include <execinfo.h>
#include <link.h>

enum { OWN_FRAMES = 8, CACHE_WAYS = 4, MODULE_PATH_ROOM = 1024, BUILD_ID_ROOM = 64 };

struct module {
    uintptr_t address; /* the one to look for */
    uintptr_t base;
    const char *path; /* empty for the program; NULL if no module holds the address */
    struct slice build_id;
};

static struct slice find_build_id(const uint8_t *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t content = at + sizeof *note + ((size_t)note->n_namesz + 3) / 4 * 4;
        at = content + ((size_t)note->n_descsz + 3) / 4 * 4;
        if (at <= size && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0)
            return (struct slice){notes + content, smaller(note->n_descsz, BUILD_ID_ROOM)};
    }
    return (struct slice){NULL, 0};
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
        if (segment->p_type == PT_NOTE) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives integers */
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

enum origin site_find_origin(const void *caller)
{
    static const char *const MPI[] = {"libmpi.",      "libmpi_", "libmpich.", "libmpich_", "libopen-pal.",
                                      "libopen-rte.", "mca_",    "libmca_",   NULL};
    static const char *const TRANSPORT[] = {
        "libucp.",     "libucs.",    "libuct.",  "libuct_", "libucm.",   "libfabric.", "libhwloc.", "libpmi",
        "libibverbs.", "librdmacm.", "libpsm2.", "libcxi.", "libxpmem.", "libnuma.",   "libnl-",    NULL};
    struct module module = module_of(caller);
    return is_named(&module, MPI) ? ORIGIN_MPI : is_named(&module, TRANSPORT) ? ORIGIN_TRANSPORT : ORIGIN_PROGRAM;
}

void site_load_unwinder(void)
{
    void *frame;
    backtrace(&frame, 1);
}

static ref intern_module(struct stream *stream, const struct module *module)
{
    char bytes[MODULE_PATH_ROOM + 1 + BUILD_ID_ROOM];
    size_t length = strnlen(module->path, MODULE_PATH_ROOM);
    memcpy(bytes, module->path, length);
    if (length == 0) {
        long linked = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", bytes, MODULE_PATH_ROOM);
        length = linked < 0 ? 0 : (size_t)linked;
    }
    bytes[length++] = '\0';
    if (module->build_id.size > 0)
        memcpy(bytes + length, module->build_id.data, module->build_id.size);
    return stream_text(stream, ENTITY_MODULE, bytes, length + module->build_id.size);
}

static ref unwind(struct stream *stream, const void *caller)
{
    static const char *const LIBC[] = {"libc.so", "libpthread.so", NULL};
    void *stack[OWN_FRAMES + STREAM_SITE_FRAMES];
    int depth = tracer.prepared ? backtrace(stack, (int)COUNT_OF(stack)) : 0, first = 0;
    while (first < depth && stack[first] != caller)
        first++;

    struct site_frame frames[STREAM_SITE_FRAMES];
    size_t count = 0;
    do {
        const void *address = count == 0 ? caller : stack[first + (int)count];
        struct module module = module_of(address);
        /* What lies beyond libc only started the program or the thread. */
        if (module.path == NULL || is_named(&module, LIBC))
            break;
        frames[count++] = (struct site_frame){intern_module(stream, &module), (uintptr_t)address - module.base};
    } while (count < STREAM_SITE_FRAMES && first + (int)count < depth);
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
    return cache->sites[at].site = unwind(stream, caller);
}
