#include "wrap/interpose/tracer_detection.h"

#include "base/executable_info.h"
#include "wrap/interpose/elf_symbols.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

/* A link asks for this name with -u, so that it takes the tracer even if the program calls nothing that is traced.
 * It is hidden, so that a shared library with a tracer of its own does not answer. */
const char rondo_tracer[] = TRACER_NOTE;

_Static_assert(sizeof TRACER_NOTE == 6 && TRACER_NOTE_TYPE == 1, "as in the note");
__asm__(".pushsection .note.rondo, \"a\", %note\n"
        ".balign 4\n"
        ".long 6, 0, 1\n"
        ".asciz \"" TRACER_NOTE "\"\n"
        ".balign 4\n"
        ".popsection");

static struct {
    atomic_bool known;
    bool yields;
    const char *path;
} presence;

static bool has_tracer(const struct dl_phdr_info *module)
{
    for (const ElfW(Phdr) *segment = module->dlpi_phdr; segment < module->dlpi_phdr + module->dlpi_phnum; segment++)
        if (segment->p_type == PT_NOTE && program_find_note((const void *)(module->dlpi_addr + segment->p_vaddr),
                                                            segment->p_memsz, TRACER_NOTE, TRACER_NOTE_TYPE)
                                                  .data != NULL)
            return true;
    return false;
}

/* The first copy in the loader's order records, since it is the first to get each call. */
static int visit(struct dl_phdr_info *module, size_t size, void *data)
{
    (void)size, (void)data;
    if (!symbols_are_own(symbols_of(module))) {
        presence.yields |= has_tracer(module);
        return 0;
    }
    presence.path = strstr(module->dlpi_name, PRELOAD_NAME) != NULL ? module->dlpi_name : NULL;
    return 1;
}

static void look_around(void)
{
    if (!presence.known)
        dl_iterate_phdr(visit, NULL);
    presence.known = true;
}

bool presence_yields(void)
{
    look_around();
    return presence.yields;
}

const char *presence_preload_path(void)
{
    look_around();
    return presence.path;
}

static bool preloads_tracer(char *const environment[])
{
    static const char VARIABLE[] = "LD_PRELOAD=";
    const char *libraries = "";
    /* Of several, the loader takes the last. */
    for (; environment != NULL && *environment != NULL; environment++)
        if (strncmp(*environment, VARIABLE, sizeof VARIABLE - 1) == 0)
            libraries = *environment;
    return strstr(libraries, PRELOAD_NAME) != NULL;
}

bool presence_follows_exec(const char *path, char *const environment[])
{
    int error = errno;
    struct program program = program_inspect(path);
    errno = error;
    return program.has_tracer ||
           (preloads_tracer(environment) && !program.is_static && !program.is_privileged && !program.is_foreign);
}
