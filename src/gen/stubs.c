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
    if (*symbol.prototype == '\0')
        symbol.prototype = "void";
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
            (void)fprintf(out, "    __attribute__((unused)) %s = 0;\n", expand(symbol->entry, param, LINE_TYPE));
    }
}

static const char *layer_constant(const struct entry *entry)
{
    char *constant = format("LAYER_%s", entry->layer);
    for (char *at = constant; *at != '\0'; at++)
        *at = (char)toupper(*at);
    return constant;
}

/* In the C library, `through` gets the real function as its first argument. Elsewhere it stands for that function. */
static const char *real_call_of(const struct symbol *symbol, const char *real)
{
    const struct entry *entry = symbol->entry;
    if (entry->through == NULL || !is_libc(entry))
        return format("%s(%s)", real, symbol->passed);
    return format("%s(%s%s%s)", entry->through, real, *symbol->passed == '\0' ? "" : ", ", symbol->passed);
}

static void emit_watching(FILE *out, const struct entry *entry, const char *real_call)
{
    (void)fputs("    (void)caller;\n", out);
    emit_step(out, entry, LINE_BEFORE, 4);
    (void)fprintf(out, "    %s%s;\n    int saved_errno = errno;\n", result_assignment(entry), real_call);
    emit_step(out, entry, LINE_TRACK, 4);
}

static void emit_recording(FILE *out, const struct entry *entry, const char *real_call, const char *caller)
{
    (void)fprintf(out,
                  "    struct call *call = call_enter(FUNCTION_%s, %s, %s, __builtin_frame_address(0));\n"
                  "    if (call == NULL)\n        return %s;\n",
                  entry->name, layer_constant(entry), caller, real_call);
    emit_step(out, entry, LINE_BEFORE, 4);
    (void)fprintf(out,
                  "    call_start(call);\n    %s%s;\n    int saved_errno = errno;\n"
                  "    if (!call_stop(call, __builtin_frame_address(0), %s, saved_errno))\n        return%s;\n",
                  result_assignment(entry), real_call, expand(entry, &entry->params[entry->param_count], LINE_OK),
                  returns_value(entry) ? " result" : "");
    emit_step(out, entry, LINE_TRACK, 4);
    (void)fputs("    if (call_select(call)) {\n", out);
    emit_step(out, entry, LINE_PUT, 8);
    (void)fputs("        call_commit(call);\n    }\n", out);
    emit_step(out, entry, LINE_RELEASE, 4);
    (void)fputs("    call_leave(call);\n", out);
}

void emit_body(FILE *out, const struct symbol *symbol, const char *real, const char *caller)
{
    const struct entry *entry = symbol->entry;
    (void)fputs("{\n", out);
    emit_missing(out, symbol);
    if (is_watched(entry))
        emit_watching(out, entry, real_call_of(symbol, real));
    else
        emit_recording(out, entry, real_call_of(symbol, real), caller);
    (void)fprintf(out, "    errno = saved_errno;\n%s}\n\n", returns_value(entry) ? "    return result;\n" : "");
}

/* The symbol whose real function does the work: itself, unless the table names another. */
static struct symbol real_of(const struct symbol *symbol)
{
    struct target target = symbol->alias != NULL ? symbol->alias->real : symbol->entry->real;
    return target.entry != NULL ? symbol_of(target.entry, target.alias) : *symbol;
}

static const char *real_declaration(const struct symbol *symbol)
{
    struct symbol real = real_of(symbol);
    return format("%s (*real)(%s)", real.result, real.prototype);
}

static const char *body_signature(const struct symbol *symbol)
{
    return format("PUBLIC %s rondo_traced_%s(%s, const void *caller)", symbol->result, symbol->body,
                  joined(symbol->declared, real_declaration(symbol)));
}

/* A variadic parameter is either one optional argument or, if its condition is "...", all that remain. */
static bool is_tail(const struct symbol *symbol)
{
    return strcmp(symbol->variadic->form->lines[LINE_VARIADIC], "...") == 0;
}

static const char *list_name(const struct symbol *symbol)
{
    return is_tail(symbol) ? symbol->variadic->name : "list_";
}

static void emit_variadic(FILE *out, const struct symbol *symbol)
{
    const char *name = symbol->variadic->name, *condition = expand(symbol->entry, symbol->variadic, LINE_VARIADIC);
    (void)fprintf(out, "    va_list %s;\n    va_start(%s, %s);\n", list_name(symbol), list_name(symbol),
                  symbol->last_fixed);
    if (!is_tail(symbol))
        (void)fprintf(out, "    %s = 0;\n    if (%s)\n        %s = va_arg(list_, __typeof__(+%s));\n",
                      expand(symbol->entry, symbol->variadic, LINE_TYPE), condition, name, name);
}

/* `real` is an expression for the function to call, which may be NULL if the C library has none. */
static void emit_door(FILE *out, const struct symbol *symbol, const char *head, const char *real)
{
    bool returns = returns_value(symbol->entry);
    const char *failed = !returns ? "" : strchr(symbol->result, '*') != NULL ? " NULL" : " -1";
    (void)fprintf(out, "%s(%s)\n{\n    %s = %s;\n    if (real == NULL)\n        return%s;\n", head, symbol->prototype,
                  real_declaration(symbol), real, failed);
    const char *call =
        format("rondo_traced_%s(%s, __builtin_return_address(0))", symbol->body, joined(symbol->passed, "real"));
    if (symbol->variadic == NULL) {
        (void)fprintf(out, "    return %s;\n}\n\n", call);
        return;
    }
    emit_variadic(out, symbol);
    (void)fprintf(out, "    %s%s;\n    va_end(%s);\n%s}\n\n", result_assignment(symbol->entry), call, list_name(symbol),
                  returns ? "    return result;\n" : "");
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
    const char *real = real_of(symbol).name;
    emit_door(out, symbol, format("PUBLIC %s __wrap_%s", symbol->result, name),
              format("rondo_past_%s != NULL ? rondo_past_%s(real_%s) : real_%s", real, real, real, real));
    emit_guard(out, symbol->entry->only_if, false);
}

const char PREAMBLE[] = "#include <stdarg.h>\n\n#define PUBLIC __attribute__((visibility(\"default\")))\n\n";

void emit_posix_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/capture_posix.h\"\n#include \"wrap/children.h\"\n%s", PREAMBLE);
    for_each_posix_symbol(out, table, emit_wrapped);
}

static const char *next_of(const char *name)
{
    return format("HOOK_NEXT(next_%s, \"%s\")", name, name);
}

/* Weak, so that a program's own definition of the name wins. To the __wrap_ door this one is the real function, so
 * rondo_past_NAME leads that past it, and a call is recorded once. */
static void emit_hook(FILE *out, const struct symbol *symbol)
{
    const char *name = symbol->name, *guard = symbol->entry->only_if != NULL ? symbol->entry->only_if
                                              : is_old(symbol)               ? NULL
                                                                             : symbol->entry->hooked_if;
    emit_guard(out, guard, true);
    (void)fprintf(out, "%s;\nstatic void *_Atomic next_%s;\n", body_signature(symbol), name);
    emit_door(out, symbol, format("static %s door_%s", symbol->result, name), next_of(real_of(symbol).name));
    (void)fprintf(out, "PUBLIC %s hook_%s(%s) __asm__(\"%s\") __attribute__((weak, alias(\"door_%s\")));\n",
                  symbol->result, name, symbol->prototype, name, name);
    (void)fprintf(out, "PUBLIC void *rondo_past_%s(void *real)\n{\n    return real == door_%s ? %s : real;\n}\n", name,
                  name, next_of(name));
    emit_guard(out, guard, false);
}

void emit_hooks(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/hook.h\"\n%s", PREAMBLE);
    for_each_posix_symbol(out, table, emit_hook);
}
