#include "wrap/interpose/dlopen_hooks.h"

#include "wrap/core/code_origin.h"
#include "wrap/core/tracer.h"
#include "wrap/interpose/absent_functions.h"
#include "wrap/interpose/dlsym_hook.h"
#include "wrap/interpose/got_patch.h"
#include "wrap/interpose/mpi/fortran_stubs.h"
#include "wrap/interpose/syscall_hook.h"
#include "wrap/interpose/tracer_detection.h"
#include "wrap/interpose/unexported_hooks.h"
#include "wrap/interpose/unrecorded_mpi.h"
#include "wrap/posix/libaio.h"
#include "wrap/spool/sigterm_handler.h"

#include <errno.h>

static atomic_bool has_started;
static bool had_mpi; /* changes only at start-up, or with the loader's lock held */

struct redirection {
    const loaded_module *module;
    struct symbol_table own;
    bool is_new, has_libaio, has_mpi;
};

struct first_definition {
    const loaded_module *from;
    const char *name;
    bool has_begun;
    void *address;
};

static bool find_first_definition(const loaded_module *module, void *data)
{
    struct first_definition *search = data;
    search->has_begun |= module->dlpi_phdr == search->from->dlpi_phdr;
    search->address = search->has_begun ? module_symbol(module, search->name) : NULL;
    return search->address != NULL;
}

/* A relinked program exports its own functions too. The stubs are the weak ones that replace MPI's or libc's. */
static bool is_stub(const char *name, struct definition definition, const void *next)
{
    if (tracer_preload_path() != NULL)
        return true;
    loaded_module home = module_at(next);
    return definition.is_weak && (strncmp(name, "MPI_", strlen("MPI_")) == 0 || owner_of(&home) == OWNER_SYSTEM);
}

/* A call is redirected only if it would reach the same function as the stub does. So a library that was opened with
 * RTLD_DEEPBIND in order to use its own definitions keeps them. */
static void *choose_stub(const struct redirection *redirection, const char *name, void *bound)
{
    struct definition stub = symbols_find(redirection->own, name);
    if (stub.address == NULL || stub.address == bound || symbols_before(name, NULL).address != NULL)
        return NULL;
    void *next = symbols_after(name, NULL).address;
    if (next == NULL || !is_stub(name, stub, next))
        return NULL;
    if (bound == next)
        return stub.address;
    /* An unbound slot points into its own module. The libraries that were loaded with that module come after it. */
    struct first_definition search = {redirection->module, name, false, NULL};
    if (module_at(bound).dlpi_phdr != redirection->module->dlpi_phdr)
        return NULL;
    module_search(find_first_definition, &search);
    return search.address == NULL || search.address == next ? stub.address : NULL;
}

/* The tracer for programs without MPI has no such stubs. */
__attribute__((weak)) void *fortran_stub_named(const loaded_module *module, const char *name)
{
    (void)module, (void)name;
    return NULL;
}

static void *choose(const char *name, void *bound, void *data)
{
    const struct redirection *redirection = data;
    void *function = redirection->has_libaio ? libaio_stub_named(name) : NULL;
    if (function == NULL && redirection->has_mpi)
        function = dlsym_hook_stub_named(name);
    if (function == NULL && redirection->has_mpi && bound != NULL)
        function = unrecorded_mpi_stub_named(redirection->module, name);
    if (function == NULL && redirection->has_mpi)
        function = fortran_stub_named(redirection->module, name);
    if (function == NULL)
        function = sigterm_stub_named(name);
    if (function == NULL)
        function = syscall_hook_stub_named(redirection->module, name);
    return function == NULL && redirection->is_new ? choose_stub(redirection, name, bound) : function;
}

static bool redirect_module(const loaded_module *module, void *data)
{
    struct redirection *redirection = data;
    redirection->module = module;
    got_patch(module, choose, redirection);
    return false;
}

static struct redirection look_at_modules(void)
{
    loaded_module own = module_at((const void *)look_at_modules);
    bool has_mpi = tracer_records(LAYER_MPI) && symbols_after(MPI_MARK, NULL).address != NULL;
    return (struct redirection){.own = symbols_of(&own), .has_libaio = libaio_find(), .has_mpi = has_mpi};
}

void dlopen_hooks_init(void)
{
    struct redirection redirection = look_at_modules();
    bool is_task = sigterm_handler_init(), has_raw_calls = syscall_hook_init();
    if (is_task || has_raw_calls || redirection.has_libaio || redirection.has_mpi)
        module_search(redirect_module, &redirection);
    unexported_hooks_install_everywhere();
    had_mpi = redirection.has_mpi;
    has_started = true;
}

static void *choose_dlsym(const char *name, void *bound, void *unused)
{
    (void)bound, (void)unused;
    return dlsym_hook_stub_named(name);
}

/* The tracer's names are exported whether it records or not. */
static bool hide_absent_functions(const loaded_module *module, void *unused)
{
    (void)unused;
    absent_functions_hide(module);
    got_patch(module, choose_dlsym, NULL);
    return false;
}

/* A program that is relinked, or built with -pg, has a __gmon_start__() of its own. */
__attribute__((constructor(101))) static void hide_without_gmon_start(void)
{
    int error = errno;
    if (tracer_preload_path() != NULL && symbols_before("__gmon_start__", NULL).address != NULL)
        module_search(hide_absent_functions, NULL);
    errno = error;
}

static void redirect_new_module(const loaded_module *module)
{
    struct redirection redirection = look_at_modules();
    if (redirection.has_mpi && !had_mpi)
        module_search(redirect_module, &redirection);
    had_mpi = redirection.has_mpi;
    redirection.is_new = true;
    redirect_module(module, &redirection);
}

/* The start-up code of every module calls this name if it is defined, after relocation and before any constructor. A
 * wrapper of dlopen() would run too late for constructors, and would change whose library search path dlopen() uses. */
__attribute__((visibility("default"), weak)) void __gmon_start__(void) /* NOLINT: the name is the C library's */
{
    int error = errno;
    loaded_module module = module_at(__builtin_return_address(0));
    unexported_hooks_install(&module);
    if (module.dlpi_name != NULL && tracer_preload_path() != NULL)
        hide_absent_functions(&module, NULL);
    if (module.dlpi_name != NULL && has_started && tracer_is_active())
        redirect_new_module(&module);
    errno = error;
}
