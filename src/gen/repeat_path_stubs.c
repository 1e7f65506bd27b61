/* Writes the parts of a stub that make up its repeat path. See src/wrap/core/repeat_path.h. */
#include "gen/stub_body.h"

#include <string.h>

static bool form_can_repeat(const struct form *form)
{
    bool captures = false, explains = false;
    for (enum line line = LINE_ENTER; line <= LINE_AFTER; line++)
        captures |= form->lines[line] != NULL;
    for (enum line line = LINE_SAME; line <= LINE_MOVES; line++)
        explains |= form->lines[line] != NULL;
    return explains || !captures;
}

static bool has_line(const struct entry *entry, enum line line)
{
    for (int i = 0; i <= entry->param_count; i++)
        if (entry->params[i].form->lines[line] != NULL)
            return true;
    return false;
}

bool can_repeat(const struct entry *entry)
{
    for (int i = 0; i <= entry->param_count; i++)
        if (!form_can_repeat(entry->params[i].form))
            return false;
    if (is_mpi(entry))
        return may_be_known(entry) && is_frequent(entry) && strcmp(entry->role, "wait") != 0 &&
               !(entry->flags & CALL_BRIEF);
    return entry->through == NULL && !entry->is_noted && has_line(entry, LINE_MOVES);
}

static const char *activity_of(const struct entry *entry)
{
    return is_mpi(entry) ? "COMMUNICATION" : strcmp(entry->role, "read") == 0 ? "READ" : "WRITE";
}

void emit_repeat_path(FILE *out, const struct entry *entry, const char *real_call, const char *caller)
{
    static const char AND[] = "\n            && (", HAS[] = "\n            && REPEAT_HAS(repeat, ";
    int words = 0;
    const char *layer = layer_constant(entry), *given = each_line(entry, LINE_SAME, HAS, ")", &words);
    if (is_mpi(entry))
        (void)fputs("    struct repeat *repeat = repeat_of_known(stack);\n", out);
    else
        (void)fprintf(out,
                      "    struct thread *thread = this_thread;\n    struct repeat *repeat =\n"
                      "        repeat_find(thread, FUNCTION_%s, %s, %s, __builtin_frame_address(0));\n",
                      entry->name, layer, caller);
    (void)fprintf(out,
                  "    if (LIKELY(repeat != NULL%s%s)) {\n"
                  "        uint64_t end;\n        repeat_start(thread, repeat);\n        result = %s;\n",
                  given, each_line(entry, LINE_HOLDS, AND, ")", NULL), real_call);
    const char *returned = each_line(entry, LINE_GIVES, HAS, ")", &words);
    (void)fprintf(
        out,
        "        if (LIKELY(repeat_stop(thread, repeat, %s, &end) && (%s)%s%s)) {\n"
        "            repeat_commit(thread, repeat, ACTIVITY_%s, end);\n            return result;\n        }\n"
        "        call = repeat_fall_back(thread, repeat);\n        goto stopped;\n    }\n",
        layer, expand(entry, &entry->params[entry->param_count], LINE_OK), returned,
        each_line(entry, LINE_MOVES, AND, ")", NULL), activity_of(entry));
    if (!is_mpi(entry))
        (void)fputs("    if (repeat != NULL)\n        thread_end_work(thread);\n", out);
}

void emit_repeat_begin(FILE *out, const struct entry *entry)
{
    static const char KEEP[] = "            REPEAT_KEEP(repeat, ";
    int words = 0;
    const char *given = each_line(entry, LINE_SAME, KEEP, ");\n", &words);
    (void)fprintf(
        out, "        if (UNLIKELY(repeat_is_due(call)) && (repeat = repeat_begin(call)) != NULL) {\n%s%s        }\n",
        given, each_line(entry, LINE_GIVES, KEEP, ");\n", &words));
}
