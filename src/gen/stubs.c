/* Writes the bodies of all stubs, and the C library's doors. Each of its functions has a body, rondo_traced_NAME, that
 * takes the real function as an argument, and two doors to it: __wrap_NAME for the program's own objects, and NAME
 * itself for shared libraries. Assembler labels give the doors their names, which keeps libc's prototypes away. */
#include "gen/stubs.h"

#include <ctype.h>
#include <string.h>

static const char *joined(const char *list, const char *item)
{
    return *list == '\0' ? item : format("%s, %s", list, item);
}

static const struct param *param_named(const struct entry *entry, const char *name)
{
    for (int i = 0; i < entry->param_count; i++)
        if (strcmp(entry->params[i].name, name) == 0)
            return &entry->params[i];
    return NULL;
}

static void add_to_symbol(struct symbol *symbol, const char *declaration, const char *name,
                          const struct param *variadic)
{
    symbol->declared = joined(symbol->declared, declaration);
    symbol->passed = joined(symbol->passed, name);
    symbol->prototype = joined(symbol->prototype, variadic != NULL ? "..." : declaration);
    symbol->variadic = variadic;
    if (variadic == NULL)
        symbol->last_fixed = name;
}

static bool has_own_params(const struct alias *alias)
{
    return alias != NULL && alias->param_count >= 0;
}

struct symbol symbol_of(const struct entry *entry, const struct alias *alias)
{
    struct symbol symbol = {entry,
                            alias,
                            alias != NULL ? alias->name : entry->name,
                            has_own_params(alias) ? alias->name : entry->name,
                            expand(entry, &entry->params[entry->param_count], LINE_TYPE),
                            "",
                            "",
                            "",
                            NULL,
                            NULL};
    for (int i = 0; i < (has_own_params(alias) ? alias->param_count : entry->param_count); i++) {
        const struct param *param = has_own_params(alias) ? param_named(entry, alias->params[i]) : &entry->params[i];
        if (param == NULL)
            add_to_symbol(&symbol, alias->params[i], strrchr(alias->params[i], ' ') + 1, NULL);
        else if (param->form->lines[LINE_TYPE] != NULL)
            add_to_symbol(&symbol, expand(entry, param, LINE_TYPE), param->name,
                          param->form->lines[LINE_VARIADIC] != NULL ? param : NULL);
    }
    return symbol;
}

/* Declares as zero the entry's parameters that an alias lacks. */
static void emit_missing(FILE *out, const struct symbol *symbol)
{
    for (const struct param *param = symbol->entry->params; param < symbol->entry->params + symbol->entry->param_count;
         param++) {
        bool present = !has_own_params(symbol->alias) || param->form->lines[LINE_TYPE] == NULL;
        for (int i = 0; !present && i < symbol->alias->param_count; i++)
            present = strcmp(symbol->alias->params[i], param->name) == 0;
        if (!present)
            (void)fprintf(out, "    %s = 0;\n", expand(symbol->entry, param, LINE_TYPE));
    }
}

static const char *layer_constant(const struct entry *entry)
{
    char *constant = format("LAYER_%s", entry->layer);
    for (char *at = constant; *at != '\0'; at++)
        *at = (char)toupper(*at);
    return constant;
}

void emit_body(FILE *out, const struct symbol *symbol, const char *real, const char *caller)
{
    const struct entry *entry = symbol->entry;
    const char *real_call = format("%s(%s)", real, symbol->passed);
    (void)fputs("{\n", out);
    if (is_watched(entry)) {
        (void)fputs("    (void)caller;\n", out);
        emit_step(out, entry, LINE_BEFORE, 4);
        (void)fprintf(out, "    return %s;\n}\n\n", real_call);
        return;
    }
    emit_missing(out, symbol);
    (void)fprintf(out,
                  "    struct call *call = call_enter(FUNCTION_%s, %s, %s, __builtin_frame_address(0));\n"
                  "    if (call == NULL)\n        return %s;\n",
                  entry->name, layer_constant(entry), caller, real_call);
    emit_step(out, entry, LINE_BEFORE, 4);
    (void)fprintf(out,
                  "    call_start(call);\n    %s result = %s;\n    int saved_errno = errno;\n"
                  "    if (!call_stop(call, __builtin_frame_address(0), %s, saved_errno))\n        return result;\n",
                  symbol->result, real_call, expand(entry, &entry->params[entry->param_count], LINE_OK));
    emit_step(out, entry, LINE_TRACK, 4);
    (void)fputs("    if (call_select(call)) {\n", out);
    emit_step(out, entry, LINE_PUT, 8);
    (void)fputs("        call_commit(call);\n    }\n", out);
    emit_step(out, entry, LINE_RELEASE, 4);
    (void)fputs("    call_leave(call);\n    errno = saved_errno;\n    return result;\n}\n\n", out);
}

static const char *body_signature(const struct symbol *symbol)
{
    return format("PUBLIC %s rondo_traced_%s(%s, %s (*real)(%s), const void *caller)", symbol->result, symbol->body,
                  symbol->declared, symbol->result, symbol->prototype);
}

/* `real` is an expression for the function to call, which may be NULL if the C library has none. */
static void emit_door(FILE *out, const struct symbol *symbol, const char *head, const char *real)
{
    bool returns = strcmp(symbol->result, "void") != 0;
    const char *failed = !returns ? "" : strchr(symbol->result, '*') != NULL ? " NULL" : " -1";
    (void)fprintf(out, "%s(%s)\n{\n    %s (*real)(%s) = %s;\n    if (real == NULL)\n        return%s;\n", head,
                  symbol->prototype, symbol->result, symbol->prototype, real, failed);
    const struct param *variadic = symbol->variadic;
    if (variadic != NULL)
        (void)fprintf(out,
                      "    %s = 0;\n    va_list rest;\n    va_start(rest, %s);\n"
                      "    if (%s)\n        %s = va_arg(rest, __typeof__(+%s));\n    va_end(rest);\n",
                      expand(symbol->entry, variadic, LINE_TYPE), symbol->last_fixed,
                      expand(symbol->entry, variadic, LINE_VARIADIC), variadic->name, variadic->name);
    (void)fprintf(out, "    return rondo_traced_%s(%s, real, __builtin_return_address(0));\n}\n\n", symbol->body,
                  symbol->passed);
}

static bool is_old(const struct symbol *symbol)
{
    return symbol->alias != NULL && symbol->alias->is_old;
}

static void for_each_posix_symbol(FILE *out, const struct table *table, void (*emit)(FILE *, const struct symbol *))
{
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        for (int i = -1; is_libc(entry) && i < entry->alias_count; i++) {
            struct symbol symbol = symbol_of(entry, i < 0 ? NULL : &entry->aliases[i]);
            emit(out, &symbol);
        }
    }
}

static void emit_wrapped(FILE *out, const struct symbol *symbol)
{
    emit_guard(out, symbol->entry->only_if, true);
    if (strcmp(symbol->body, symbol->name) == 0) {
        (void)fprintf(out, "__attribute__((noinline)) %s\n", body_signature(symbol));
        emit_body(out, symbol, "real", "caller");
    }
    const char *name = symbol->name;
    (void)fprintf(out, "%s%s real_%s(%s) __asm__(\"__real_%s\");\n", is_old(symbol) ? "__attribute__((weak)) " : "",
                  symbol->result, name, symbol->prototype, name);
    (void)fprintf(out, "PUBLIC __attribute__((weak)) void *rondo_past_%s(void *real);\n", name);
    emit_door(out, symbol, format("PUBLIC %s __wrap_%s", symbol->result, name),
              format("rondo_past_%s != NULL ? rondo_past_%s(real_%s) : real_%s", name, name, name, name));
    emit_guard(out, symbol->entry->only_if, false);
}

const char PREAMBLE[] = "#include <stdarg.h>\n\n#define PUBLIC __attribute__((visibility(\"default\")))\n\n";

void emit_posix_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/capture_posix.h\"\n#include \"wrap/children.h\"\n%s", PREAMBLE);
    for_each_posix_symbol(out, table, emit_wrapped);
}

/* Weak, so that a program's own definition of the name wins. To the __wrap_ door this one is the real function, so
 * rondo_past_NAME leads that past it, and a call is recorded once. */
static void emit_hook(FILE *out, const struct symbol *symbol)
{
    const char *name = symbol->name, *guard = symbol->entry->only_if != NULL ? symbol->entry->only_if
                                              : is_old(symbol)               ? NULL
                                                                             : symbol->entry->hooked_if;
    const char *next = format("HOOK_NEXT(next_%s, \"%s\")", name, name);
    emit_guard(out, guard, true);
    (void)fprintf(out, "%s;\nstatic void *_Atomic next_%s;\n", body_signature(symbol), name);
    emit_door(out, symbol, format("static %s door_%s", symbol->result, name), next);
    (void)fprintf(out, "PUBLIC %s hook_%s(%s) __asm__(\"%s\") __attribute__((weak, alias(\"door_%s\")));\n",
                  symbol->result, name, symbol->prototype, name, name);
    (void)fprintf(out, "PUBLIC void *rondo_past_%s(void *real)\n{\n    return real == door_%s ? %s : real;\n}\n", name,
                  name, next);
    emit_guard(out, guard, false);
}

void emit_hooks(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/hook.h\"\n%s", PREAMBLE);
    for_each_posix_symbol(out, table, emit_hook);
}
