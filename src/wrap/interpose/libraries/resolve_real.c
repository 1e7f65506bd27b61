#include "wrap/interpose/libraries/resolve_real.h"

#include "base/raw_syscalls.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* HDF5 or PnetCDF, in any version. */
static const struct family {
    const char *prefix;
    const char *mark; /* a function that each copy of the library defines, and no tool that wraps it does */
} FAMILIES[] = {{"H5", "H5check_version"}, {"ncmpi_", "ncmpi_inq_format"}};

enum { FAMILY_COUNT = sizeof FAMILIES / sizeof *FAMILIES, BUCKETS = 512, MOST_BINDINGS = 4096 };
static const uint64_t FOR_GOOD = UINT64_MAX;

/* The cached target of one call site. Neither list below ever loses an item, so reading them takes no lock. */
struct binding {
    const void *caller;
    unsigned function;
    _Atomic uint64_t generation; /* modules_generation() when the target was found */
    void *_Atomic real;
    const struct library *_Atomic library;
    struct binding *next;
};

struct known_library {
    struct library library;
    struct known_library *next;
};

static struct binding *_Atomic bindings[BUCKETS];
static struct known_library *_Atomic libraries;
/* The function of each family that the thread called last. */
static __thread const void *last_called[FAMILY_COUNT] __attribute__((tls_model("initial-exec")));

static const struct family *family_of(const char *name)
{
    return &FAMILIES[name[0] != 'H'];
}

static bool is_of(const struct family *family, const char *name)
{
    return name[0] == family->prefix[0] && strncmp(name, family->prefix, strlen(family->prefix)) == 0;
}

bool is_library_name(const char *name)
{
    return is_of(family_of(name), name);
}

static bool defines(const loaded_module *module, void *name)
{
    return module_symbol(module, name) != NULL;
}

static bool is_copy_of(const struct family *family, const loaded_module *module)
{
    return module_symbol(module, family->mark) != NULL;
}

/* Returns the first definition in the global scope after the tracer's, and leaves no dlerror() behind. */
static void *next_symbol(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    if (next == NULL)
        dlerror();
    return next;
}

struct evidence {
    const struct family *family;
    bool has_imports;
    loaded_module bound; /* the copy of the library that the loader bound one of those imports to */
};

static bool is_evidence(const loaded_module *caller, const char *name, const void *address, void *data)
{
    struct evidence *evidence = data;
    if (!is_of(evidence->family, name))
        return false;
    evidence->has_imports = true;
    if (module_holds(caller, address))
        return false;
    loaded_module target = module_at(address);
    if (is_copy_of(evidence->family, &target) && !module_holds(&target, (void *)is_evidence))
        evidence->bound = target;
    return evidence->bound.dlpi_phdr != NULL;
}

/* Returns no module if the caller does not use the library, or if it can reach no copy of it. */
static loaded_module copy_used_by(const loaded_module *caller, const struct family *family)
{
    struct evidence evidence = {.family = family};
    if (is_copy_of(family, caller) && !module_is_program(caller))
        return *caller;
    if (module_has_import(caller, is_evidence, &evidence) || !evidence.has_imports)
        return evidence.bound;
    /* No import is bound yet, so search as the dynamic loader will. */
    loaded_module needed = module_search_from(caller, defines, (void *)family->mark);
    void *global = module_has_versions(&needed) ? NULL : next_symbol(family->mark);
    return global != NULL ? module_at(global) : needed;
}

/* Guesses the copy for a caller that imports none: the true caller made a tail call, or used a function pointer. */
static loaded_module likeliest_copy(const struct family *family)
{
    loaded_module latest = module_at(last_called[family - FAMILIES]);
    if (is_copy_of(family, &latest))
        return latest;
    void *global = next_symbol(family->mark);
    return global != NULL ? module_at(global) : module_search(defines, (void *)family->mark);
}

loaded_module library_module_of(const loaded_module *caller, const char *name)
{
    loaded_module copy = copy_used_by(caller, family_of(name));
    return copy.dlpi_phdr != NULL ? copy : likeliest_copy(family_of(name));
}

/* Returns a symbol of the module or of one that it needs, or else a global one. */
static void *symbol_near(const loaded_module *module, const char *name)
{
    loaded_module owner = module_search_from(module, defines, (void *)name);
    return owner.dlpi_phdr != NULL ? module_symbol(&owner, name) : next_symbol(name);
}

static struct library library_in(const loaded_module *module, const struct family *family)
{
    struct library library = {0};
#define AS_OWN(result, name, ...) library.name = module_symbol(module, #name);
#define AS_NEAR(result, name, ...) library.name = symbol_near(module, #name);
    if (family == family_of("H5")) {
        HDF5_QUERIES(AS_OWN)
        HDF5_OPTIONAL_QUERIES(AS_OWN)
    } else {
        PNETCDF_QUERIES(AS_OWN)
        PNETCDF_OPTIONAL_QUERIES(AS_NEAR)
    }
    return library;
}

/* Returns the one stored copy of `library`, or NULL if memory ran out. The program may be inside malloc, and plain
 * mmap() is the tracer's stub, so this uses the system call. If two threads add one library at once, a page stays
 * unused. */
static const struct library *intern(struct library library)
{
    struct known_library *first = libraries, *added = NULL;
    do {
        for (const struct known_library *known = first; known != NULL; known = known->next) {
            if (memcmp(&known->library, &library, sizeof library) == 0)
                return &known->library;
        }
        added = added != NULL ? added : raw_mmap(NULL, sizeof *added, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (added == NULL)
            return NULL;
        *added = (struct known_library){library, first};
    } while (!atomic_compare_exchange_strong(&libraries, &first, added));
    return &added->library;
}

/* Another tool that wraps the function stays in the chain, if it leads to the same copy of the library. */
static void *real_function(const loaded_module *copy, const char *name)
{
    const struct family *family = family_of(name);
    void *own = module_symbol(copy, name), *next = next_symbol(name);
    loaded_module owner = module_at(next);
    bool is_tool = next != NULL && !is_copy_of(family, &owner);
    return own != NULL && is_tool && next_symbol(family->mark) == module_symbol(copy, family->mark) ? next : own;
}

struct copy_count {
    const struct family *family;
    int copies;
};

static bool is_second_copy(const loaded_module *module, void *data)
{
    struct copy_count *copy_count = data;
    return is_copy_of(copy_count->family, module) && ++copy_count->copies > 1;
}

/* Returns the generation of the modules for which the result holds, or 0 if it holds only for this call. */
static uint64_t resolve(struct library_target *target, const char *name, uint64_t generation)
{
    const struct family *family = family_of(name);
    loaded_module caller = module_at(target->caller), copy = copy_used_by(&caller, family);
    if (copy.dlpi_phdr == NULL) {
        copy = likeliest_copy(family);
        if (module_search(is_second_copy, &(struct copy_count){family, 0}).dlpi_phdr != NULL)
            generation = 0;
    } else if (module_is_program(&caller)) {
        generation = FOR_GOOD;
    }
    target->real = real_function(&copy, name);
    target->library = target->real != NULL ? intern(library_in(&copy, family)) : NULL;
    /* The name may belong to a function that has nothing to do with the library. */
    if (target->real == NULL)
        target->real = symbol_near(&caller, name);
    return generation;
}

/* Returns NULL when there are too many call sites. Further sites are then resolved on every call. */
static struct binding *add_binding(struct binding *_Atomic *bucket, const struct library_target *target)
{
    static struct binding pool[MOST_BINDINGS];
    static atomic_size_t used;
    size_t index = used++;
    if (index >= MOST_BINDINGS)
        return NULL;
    struct binding *binding = &pool[index];
    binding->caller = target->caller;
    binding->function = target->function;
    binding->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &binding->next, binding)) {
    }
    return binding;
}

static void bind_anew(struct library_target *target, const char *name, struct binding *binding)
{
    int error = errno;
    uint64_t generation = resolve(target, name, modules_generation());
    if (binding != NULL && generation != 0) {
        binding->real = target->real;
        binding->library = target->library;
        binding->generation = generation;
    }
    errno = error;
}

const struct library_target *library_resolve(struct library_target *target, unsigned function, const void *caller,
                                             const char *name)
{
    *target = (struct library_target){.function = function, .caller = caller};
    struct binding *_Atomic *bucket = &bindings[((uintptr_t)target->caller + target->function) % BUCKETS];
    struct binding *binding = *bucket;
    while (binding != NULL && (binding->caller != target->caller || binding->function != target->function))
        binding = binding->next;
    uint64_t generation = binding != NULL ? binding->generation : 0;
    if (generation == FOR_GOOD || (generation != 0 && generation == modules_generation())) {
        target->real = binding->real;
        target->library = binding->library;
    } else {
        bind_anew(target, name, binding != NULL ? binding : add_binding(bucket, target));
    }
    last_called[family_of(name) - FAMILIES] = target->real;
    return target;
}
