#include "model/call_meaning.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

static const struct call_meaning MEANINGS[] = {
#include "call_meanings.def"
};

static int by_name(const void *name, const void *meaning)
{
    return strcmp(name, ((const struct call_meaning *)meaning)->name);
}

struct call_meaning call_meaning_of(const rondo_function *function)
{
    const struct call_meaning *found = bsearch(function->name, MEANINGS, COUNT_OF(MEANINGS), sizeof *MEANINGS, by_name);
    return found != NULL ? *found : (struct call_meaning){function->name, 0, NULL};
}
