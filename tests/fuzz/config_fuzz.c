/* Fuzzes the file of settings: its lines and their values. */
#include "fuzz.h"
#include "wrap/core/config_file.h"
#include "wrap/core/settings.h"
#include "wrap/core/tracer.h"
#include "wrap/core/warnings.h"

#include <string.h>

/* These two keep the rest of the tracer out of the link. */
void warn_user(const char *format, ...)
{
    (void)format;
}

const char *tracer_error_text(int error)
{
    return strerror(error);
}

static void check_line(int line, const char *name, const char *value)
{
    REQUIRE(line > 0 && strpbrk(name, "\r\n") == NULL && strpbrk(value, "\r\n") == NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    REQUIRE(text != NULL);

    config_parse(text, check_line);
    free(text);

    setenv("RONDO_CONFIG", file_holding(data, size), true);
    settings_load();
    settings_warn();
    REQUIRE(settings.memory > 0 && settings.layers != 0 && settings.timing <= TIMING_NONE);
    return 0;
}
