#include "analyze/source/demangle.h"

#include "base/bytes.h"
#include "config.h"

#ifdef HAVE_DEMANGLER

#include <stdlib.h>

/* From <cxxabi.h>, which is for C++ only. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

const char *demangle(struct arena *arena, const char *symbol)
{
    /* The demangler also accepts type names, and would turn a C function "f" into "float". */
    if (symbol == NULL || strncmp(symbol, "_Z", 2) != 0)
        return symbol;
    char *name = __cxa_demangle(arena_string(arena, symbol, strcspn(symbol, "@")), NULL, NULL, NULL);
    const char *result = name == NULL ? symbol : arena_string(arena, name, strlen(name));
    free(name);
    return result;
}

#else

const char *demangle(struct arena *arena, const char *symbol)
{
    (void)arena;
    return symbol;
}

#endif
