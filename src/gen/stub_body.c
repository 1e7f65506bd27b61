#include "gen/stub_body.h"

#include <ctype.h>
#include <string.h>

const char PREAMBLE[] = "#include <stdarg.h>\n\n#define PUBLIC __attribute__((visibility(\"default\")))\n\n";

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
    struct symbol symbol = {.entry = entry,
                            .alias = alias,
                            .name = alias != NULL ? alias->name : entry->name,
                            .body = has_own_params(alias) ? alias->name : entry->name,
                            .result = expand(entry, &entry->params[entry->param_count], LINE_TYPE),
                            .declared = "",
                            .passed = "",
                            .prototype = "",
                            .function_id = format("FUNCTION_%s", entry->name)};
    for (int i = 0; i < (has_own_params(alias) ? alias->param_count : entry->param_count); i++) {
        const struct param *param = has_own_params(alias) ? find_param(entry, alias->params[i]) : &entry->params[i];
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

const char *layer_constant(const struct entry *entry)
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
    if (entry->is_noted)
        return entry->through == NULL ? "outcome" : format("((void)outcome, %s(%s))", entry->through, symbol->passed);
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

bool may_be_known(const struct entry *entry)
{
    return strcmp(entry->layer, "mpi") == 0 && entry->through == NULL;
}

static void emit_recording(FILE *out, const struct symbol *symbol, const char *real_call, const char *caller)
{
    const struct entry *entry = symbol->entry;
    bool repeats = can_repeat(entry);
    const char *steps = may_be_known(entry) ? "known" : is_mpi(entry) && !is_frequent(entry) ? "general" : "call";
    const char *brief = !may_be_known(entry) ? "" : entry->flags & CALL_BRIEF ? ", true" : ", false";
    if (may_be_known(entry))
        (void)fprintf(out, "    call = known_enter(thread, stack, %s, %s, ", symbol->function_id, caller);
    else
        (void)fprintf(out, "    call = %s_enter(%s, %s, %s, ", steps, symbol->function_id, layer_constant(entry),
                      caller);
    (void)fputs("__builtin_frame_address(0));\n    if (call == NULL) {\n", out);
    emit_step(out, entry, LINE_UNSEEN, 8);
    (void)fprintf(out, "        return %s;\n    }\n", real_call);
    emit_step(out, entry, LINE_BEFORE, 4);
    (void)fprintf(out,
                  "    %s_start(call%s);\n    %s%s;\n%s    int saved_errno = errno;\n"
                  "    if (!%s_stop(call, __builtin_frame_address(0), %s%s))\n        return%s;\n",
                  steps, brief, repeats ? "result = " : result_assignment(entry), real_call,
                  repeats ? "stopped:;\n" : "", steps, expand(entry, &entry->params[entry->param_count], LINE_OK),
                  may_be_known(entry) ? brief : ", saved_errno", returns_value(entry) ? " result" : "");
    emit_step(out, entry, LINE_TRACK, 4);
    (void)fprintf(out, "    if (%s_select(call)) {\n", steps);
    emit_step(out, entry, LINE_PUT, 8);
    (void)fprintf(out, "        %s_commit(call%s);\n", steps, brief);
    if (repeats)
        emit_repeat_begin(out, entry);
    (void)fputs("    }\n", out);
    emit_step(out, entry, LINE_RELEASE, 4);
    (void)fprintf(out, "    %s_leave(call);\n", steps);
    emit_step(out, entry, LINE_AFTER, 4);
}

/* A `case_of` entry has the same C parameters as the function, but kinds of its own. */
static void emit_cases(FILE *out, const struct entry *entry, const char *real, const char *caller)
{
    for (const struct entry *other = entry->next; is_libc(entry) && other != NULL; other = other->next)
        if (other->case_of == entry)
            (void)fprintf(out, "    if (%s)\n        return rondo_traced_%s(%s, %s, %s);\n", other->case_if,
                          other->name, argument_list(entry), real, caller);
}

static void emit_bypasses(FILE *out, const struct entry *entry, const char *real_call)
{
    for (int i = 0; i <= entry->param_count; i++)
        if (entry->params[i].form->lines[LINE_BYPASS] != NULL)
            (void)fprintf(out, "    if (%s)\n        return %s;\n", expand(entry, &entry->params[i], LINE_BYPASS),
                          real_call);
}

void emit_body(FILE *out, const struct symbol *symbol, const char *real, const char *caller)
{
    const struct entry *entry = symbol->entry;
    (void)fputs("{\n", out);
    emit_missing(out, symbol);
    emit_cases(out, entry, real, caller);
    emit_step(out, entry, LINE_OWN, 4);
    if (!is_watched(entry))
        (void)fputs("    struct call *call;\n", out);
    if (may_be_known(entry))
        (void)fprintf(out,
                      "    struct thread *thread = this_thread;\n"
                      "    struct call_stack *stack = known_find(thread, %s, %s, __builtin_frame_address(0));\n",
                      symbol->function_id, caller);
    if (can_repeat(entry)) {
        (void)fprintf(out, "    %s result;\n", symbol->result);
        emit_repeat_path(out, entry, real_call_of(symbol, real), caller);
    }
    emit_step(out, entry, LINE_ENTER, 4);
    emit_bypasses(out, entry, real_call_of(symbol, real));
    if (is_watched(entry))
        emit_watching(out, entry, real_call_of(symbol, real));
    else
        emit_recording(out, symbol, real_call_of(symbol, real), caller);
    (void)fprintf(out, "    errno = saved_errno;\n%s}\n\n", returns_value(entry) ? "    return result;\n" : "");
}
