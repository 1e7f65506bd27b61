#include "analyze/source/debug_info.h"

#include "config.h"

#ifdef HAVE_LIBDW

#include "format/build_id_fallback.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct binary {
    Dwfl_Module *module;
    struct slice build_id;
    uint64_t layout; /* without a build id: the hash that replaces it */
    double modified; /* without a build id: the file's time, in seconds since 1970 */
};

/* Returns the hash that replaces a build id, or 0 if the file cannot be read. */
static uint64_t read_layout(const char *path)
{
    enum { MOST_SEGMENTS = 64 };
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    uint8_t bytes[BUILD_ID_FALLBACK_BYTES];
    uint64_t layout = 0;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return 0;
    if (pread(fd, &header, sizeof header, 0) == sizeof header && header.e_phnum <= MOST_SEGMENTS &&
        pread(fd, segments, sizeof segments, (off_t)header.e_phoff) >= (ssize_t)(header.e_phnum * sizeof *segments)) {
        ElfW(Phdr) table = build_id_fallback_segment(segments, header.e_phnum);
        if (pread(fd, bytes, table.p_filesz, (off_t)table.p_offset) == (ssize_t)table.p_filesz)
            layout = build_id_fallback_hash(segments, header.e_phnum, (struct slice){bytes, table.p_filesz});
    }
    close(fd);
    return layout;
}

static void end_session(void *session)
{
    dwfl_end(session);
}

const struct binary *binary_open(struct analysis *analysis, const char *path, const char **problem)
{
    /* The standard search for debugging information may go out to the network. */
    static const Dwfl_Callbacks CALLBACKS = {.find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat status;
    /* A trace could name a pipe or a device, and opening that could block. */
    *problem = stat(path, &status) != 0 ? strerror(errno) : !S_ISREG(status.st_mode) ? "not a regular file" : NULL;
    Dwfl *session = *problem == NULL ? dwfl_begin(&CALLBACKS) : NULL;
    struct binary binary = {0};
    if (session != NULL) {
        analysis_defer(analysis, end_session, session);
        binary.module = dwfl_report_elf(session, path, path, -1, 0, true);
    }
    if (binary.module == NULL) {
        *problem = *problem != NULL ? *problem : dwfl_errmsg(-1);
        return NULL;
    }
    dwfl_report_end(session, NULL, NULL);
    GElf_Addr address;
    int size = dwfl_module_build_id(binary.module, &binary.build_id.data, &address);
    binary.build_id.size = size > 0 ? (size_t)size : 0;
    if (size <= 0) {
        binary.layout = read_layout(path);
        binary.modified = (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
    }
    return arena_copy(&analysis->lasting, &binary, sizeof binary);
}

bool binary_matches(const struct binary *binary, const rondo_module *module, double job_end)
{
    struct slice hash = {(const uint8_t *)&binary->layout, sizeof binary->layout};
    struct slice wanted = {module->build_id, module->build_id_size};
    return binary->build_id.size > 0 ? slice_equal(binary->build_id, wanted)
                                     : slice_equal(hash, wanted) && binary->modified <= job_end;
}

/* Finds the compilation unit at an address. Clang writes no address index, so this may have to try every unit. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);
    if (unit != NULL && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias)) != NULL;)
        if (dwarf_haspc(unit, address - *bias) > 0)
            break;
    return unit;
}

enum { MOST_SCOPES = 64 };

struct scopes {
    size_t count;
    Dwarf_Die functions[MOST_SCOPES]; /* outermost first */
};

/* Collects the functions around an address. It must also search entries that do not contain the address: namespaces,
 * classes and Fortran modules have no addresses, and a contained procedure lies outside the range of its host. */
static bool find_scopes(Dwarf_Die *parent, uint64_t address, struct scopes *scopes, int depth)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); end == 0 && depth < MOST_SCOPES;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds = (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) > 0;
        if (holds && is_function)
            scopes->functions[scopes->count++] = child;
        if ((dwarf_haschildren(&child) > 0 && find_scopes(&child, address, scopes, depth + 1)) || holds)
            return true;
    }
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

void binary_visit_lines(const struct binary *binary, uint64_t address,
                        void (*visit)(const char *function, const char *file, int line, void *context), void *context)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(binary->module, address, &bias);
    Dwarf_Line *row = unit == NULL ? NULL : dwarf_getsrc_die(unit, address - bias);
    int line = 0;
    const char *file = row != NULL && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    struct scopes scopes = {0};
    Dwarf_Files *files = NULL;
    if (file == NULL || !find_scopes(unit, address - bias, &scopes, 0) || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        scopes.count = 0;
    if (scopes.count == 0)
        visit(dwfl_module_addrname(binary->module, address), file, line, context);
    while (scopes.count-- > 0 && file != NULL) {
        Dwarf_Die *function = &scopes.functions[scopes.count];
        visit(dwarf_diename(function), file, line, context);
        line = (int)number_of(function, DW_AT_call_line);
        file = line == 0 ? NULL : dwarf_filesrc(files, number_of(function, DW_AT_call_file), NULL, NULL);
    }
}

#else

const struct binary *binary_open(struct analysis *analysis, const char *path, const char **problem)
{
    (void)analysis, (void)path;
    *problem = "this Rondo was built without libdw (Debian: libdw-dev)";
    return NULL;
}

bool binary_matches(const struct binary *binary, const rondo_module *module, double job_end)
{
    (void)binary, (void)module, (void)job_end;
    return false;
}

void binary_visit_lines(const struct binary *binary, uint64_t address,
                        void (*visit)(const char *function, const char *file, int line, void *context), void *context)
{
    (void)binary, (void)address;
    visit(NULL, NULL, 0, context);
}

#endif
