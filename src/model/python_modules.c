#include "model/python_modules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

bool is_python_interpreter(const char *path)
{
    return fnmatch("?(lib|platform-)python*([0-9.])*([dmt])?(.so*)", basename(path), FNM_EXTMATCH) == 0;
}

struct module_name module_name_of(const char *path)
{
    static const char PACKAGES[] = "-packages/";
    struct module_name name;
    const char *file = basename(path), *packages = strstr(path, PACKAGES);
    if (fnmatch("+([!.]).@(cpython-*|abi3).so", file, FNM_EXTMATCH) != 0) {
        snprintf(name.text, sizeof name.text, "%s", file);
        return name;
    }
    const char *start = packages != NULL ? packages + strlen(PACKAGES) : file;
    snprintf(name.text, sizeof name.text, "%.*s", (int)(strchr(file, '.') - start), start);
    for (char *slash = name.text; (slash = strchr(slash, '/')) != NULL;)
        *slash = '.';
    return name;
}
