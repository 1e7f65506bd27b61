/* Writes the C library's stubs. Each function has a stub, rondo_traced_NAME, that takes the real function as an
 * argument. Two entry points lead to it: __wrap_NAME for the program's own objects, and NAME itself for shared
 * libraries. Assembler labels give the entry points their names, which avoids conflicts with libc's prototypes.
 *
 * Every build has every stub and hook, whichever glibc it is made with. That glibc decides only what a relinked program
 * may link to; see wrap/interpose/unexported_hooks.h. */
#include "gen/stub_body.h"

/* Returns the symbol whose real function does the work: this one, unless wrappers.def names another. */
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

/* A noted call has no real function. The tracer passes its result in as `outcome`. */
static const char *body_signature(const struct symbol *symbol)
{
    if (symbol->entry->is_noted)
        return format("%s note_%s(%s, %s outcome, const void *caller)", symbol->result, symbol->body, symbol->declared,
                      symbol->result);
    return format("%s %s rondo_traced_%s(%s, const void *caller)",
                  has_entry_points(symbol->entry) ? "PUBLIC" : "static", symbol->result, symbol->body,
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
static void emit_entry_point(FILE *out, const struct symbol *symbol, const char *head, const char *real)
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

/* Returns the condition under which the build's glibc has the symbol, or NULL if every glibc has it. */
static const char *libc_has(const struct symbol *symbol)
{
    const struct alias *alias = symbol->alias;
    int since = alias != NULL && (alias->since != 0 || alias->is_old) ? alias->since : symbol->entry->since;
    return since == 0 ? NULL : format("__GLIBC_PREREQ(2, %d)", since);
}

static void for_each_posix_symbol(FILE *out, const struct table *table, void (*emit)(FILE *, const struct symbol *))
{
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        for (int i = -1; has_entry_points(entry) && i < entry->alias_count; i++) {
            struct symbol symbol = symbol_of(entry, i < 0 ? NULL : &entry->aliases[i]);
            emit(out, &symbol);
        }
    }
}

static void emit_wrap_entry_point(FILE *out, const struct symbol *symbol)
{
    const char *name = symbol->name, *real = real_of(symbol).name;
    emit_guard(out, libc_has(symbol), true);
    if (symbol->alias != NULL && symbol->alias->is_old)
        (void)fprintf(out, "#if __GLIBC_PREREQ(2, %d)\n__attribute__((weak))\n#endif\n", symbol->entry->since);
    (void)fprintf(out, "%s real_%s(%s) __asm__(\"__real_%s\");\n", symbol->result, name, symbol->prototype, name);
    (void)fprintf(out, "PUBLIC __attribute__((weak)) void *rondo_past_%s(void *real);\n", name);
    (void)fprintf(out, "static void *_Atomic past_%s;\n", name);
    emit_entry_point(out, symbol, format("PUBLIC %s __wrap_%s", symbol->result, name),
                     format("past_%s;\n    if (UNLIKELY(real == NULL))\n"
                            "        past_%s = real = rondo_past_%s != NULL ? rondo_past_%s(real_%s) : (void *)real_%s",
                            name, name, real, real, real, real));
    emit_guard(out, libc_has(symbol), false);
}

static void emit_stub(FILE *out, const struct symbol *symbol)
{
    if (strcmp(symbol->body, symbol->name) == 0) {
        (void)fprintf(out, "__attribute__((noinline)) %s\n", body_signature(symbol));
        emit_body(out, symbol, "real", "caller");
    }
    if (has_entry_points(symbol->entry) && (symbol->alias != NULL || !symbol->entry->is_unwrapped))
        emit_wrap_entry_point(out, symbol);
}

void emit_posix_stubs(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/posix/stub_includes.h\"\n#include \"wrap/process/fork_exec.h\"\n%s", PREAMBLE);
    for (const struct entry *entry = table->entries; entry != NULL; entry = entry->next) {
        if (entry->recorded_as == NULL || has_entry_points(entry))
            continue;
        struct symbol symbol = symbol_of(entry, NULL);
        emit_stub(out, &symbol);
    }
    for_each_posix_symbol(out, table, emit_stub);
}

static const char *next_of(const char *name)
{
    return format("hook_next(&next_%s, \"%s\")", name, name);
}

/* A hook is weak, so that a program's own definition of the name wins. The linker takes the hook for the real function
 * of __wrap_NAME, so rondo_past_NAME gives that entry point the function behind the hook. A call is then recorded
 * once. */
static void emit_hook(FILE *out, const struct symbol *symbol)
{
    const char *name = symbol->name;
    const char *guard = libc_has(symbol) == NULL ? NULL : format("defined PRELOADED || %s", libc_has(symbol));
    (void)fprintf(out, "%s;\nstatic void *_Atomic next_%s __attribute__((unused));\n", body_signature(symbol), name);
    emit_entry_point(out, symbol, format("static %s entry_point_%s", symbol->result, name),
                     next_of(real_of(symbol).name));
    emit_guard(out, guard, true);
    (void)fprintf(out, "PUBLIC %s hook_%s(%s) __asm__(\"%s\") __attribute__((weak, alias(\"entry_point_%s\")));\n",
                  symbol->result, name, symbol->prototype, name, name);
    (void)fprintf(out, "PUBLIC void *rondo_past_%s(void *real)\n{\n    return real == entry_point_%s ? %s : real;\n}\n",
                  name, name, next_of(name));
    emit_guard(out, guard, false);
}

static void emit_unexported_hook(FILE *out, const struct symbol *symbol)
{
    if (libc_has(symbol) != NULL)
        (void)fprintf(out, "#if !defined PRELOADED && !%s\n    {\"%s\", entry_point_%s},\n#endif\n", libc_has(symbol),
                      symbol->name, symbol->name);
}

void emit_hooks(FILE *out, const struct table *table)
{
    (void)fprintf(out, "#include \"wrap/interpose/next_definition.h\"\n%s", PREAMBLE);
    for_each_posix_symbol(out, table, emit_hook);
    (void)fputs("PUBLIC const struct unexported_hook rondo_unexported_hooks[] = {\n", out);
    for_each_posix_symbol(out, table, emit_unexported_hook);
    (void)fputs("    {NULL, NULL},\n};\n", out);
}
