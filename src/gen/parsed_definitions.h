/* The parsed form of kinds.def and wrappers.def, and the functions that the generator's files share. All memory comes
 * from allocate(), and is freed only after a whole run. */
#pragma once

#include "format/call_flags.h"
#include "format/layers.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdio.h>

enum { MOST_ARGUMENTS = 6, MOST_PARAMS = 20, MOST_ALIASES = 12 };

/* The lines that a form of kinds.def may have, in the order of LINE_NAMES. */
enum line {
    LINE_TYPE,
    LINE_OK,
    LINE_VARIADIC,
    LINE_STORED,
    LINE_OWN,
    LINE_SAME,
    LINE_HOLDS,
    LINE_GIVES,
    LINE_MOVES,
    LINE_ENTER,
    LINE_BYPASS,
    LINE_UNSEEN,
    LINE_BEFORE,
    LINE_TRACK,
    LINE_PUT,
    LINE_RELEASE,
    LINE_AFTER,
    LINE_PREPARE,
    LINE_LATE,
    LINE_FINISH,
    LINES
};

struct value {
    const char *name, *stored, *type, *large_type;
    struct value *next;
};

struct form {
    const char *name;
    int arity;
    const char *lines[LINES]; /* repeated ones are joined by newlines; NULL if absent */
    struct form *next;
};

struct param {
    const char *name; /* without the dot of a note */
    const struct form *form;
    const struct value *value;
    const char *arguments[MOST_ARGUMENTS];
    int first_stored; /* its place among the descriptor's parameters */
};

/* An entry's own name, or one of its aliases. */
struct target {
    const struct entry *entry;
    const struct alias *alias;
};

struct alias {
    const char *name;
    int since;       /* as in the entry, if the alias has a version of its own */
    bool is_old;     /* programs can link to it only before the entry's version */
    int param_count; /* -1 if it has the entry's own */
    const char *params[MOST_PARAMS];
    struct target real; /* the function that does the work, if that is another */
};

struct entry {
    const char *name, *layer, *role;
    unsigned flags; /* of enum call_flag */
    int param_count, alias_count;
    int since;                            /* the minor version of the first glibc that has the function, or 0 */
    struct param params[MOST_PARAMS + 1]; /* the result comes last, and is not counted */
    struct alias aliases[MOST_ALIASES];
    const char *only_if, *through, *reissue, *stand_in, *fallback, *noreplay, *descriptor;
    struct target real;
    const char *recorded_as;              /* for a case or a noted call, which have no symbol of their own */
    const struct entry *case_of, *family; /* the second is the entry that this one was expanded from */
    const char *case_if;
    bool is_noted, is_unwrapped;
    struct entry *next;
};

struct table {
    struct value *values;
    struct form *forms;
    struct entry *entries;
    struct entry *fallbacks; /* copies of the MPI entries that replay can handle even if its MPI lacks them */
};

/* A file that is read a line at a time. */
struct source {
    const char *path;
    char *rest;
    int line, blamed; /* errors name the line `blamed` */
};

/* Where fail() jumps to, once it has printed the error. */
extern jmp_buf failure;

_Noreturn void fail(const struct source *source, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *allocate(size_t size);
const void *latest_allocation(void);
void release_since(const void *allocation);
char *format(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct source source_open(const char *path);
/* Returns the path of a file that this one includes. */
const char *source_beside(const struct source *source, const char *name);
/* Returns the next line that is neither blank nor a comment, or NULL. */
char *source_next(struct source *source);
/* Returns whether the next line is indented, and so continues the last one. */
bool source_continues(const struct source *source);
char *trim(char *text);
/* `words` has a space on each side of each word. */
bool is_among(const char *word, const char *words);
/* Removes the first word from the text and returns it. */
char *take_word(char **text);
/* Splits at the commas outside parentheses, and returns how many pieces there are. */
int split_list(const struct source *source, char *text, const char **pieces, int most);
/* Cuts "(a, b)" off the end of the text. Returns how many items it has, or -1 if there is none. */
int take_parenthesised(const struct source *source, char *text, const char **items, int most);
void require_identifier(const struct source *source, const char *text, const char *what);

void parse_kinds(const char *path, struct table *table);
const struct form *find_form(const struct table *table, const char *name);
const struct value *find_value(const struct table *table, const char *name);
/* Returns a line of a parameter's form with the $ variables filled in, or "" if the form has no such line. */
char *expand(const struct entry *entry, const struct param *param, enum line line);

void parse_wrappers(const char *path, struct table *table);
const struct param *find_param(const struct entry *entry, const char *name);
/* The result's entry is NULL if there is no such name. */
struct target find_target(const struct table *table, const char *name);
void require_unused(const struct source *source, const struct table *table, const char *name);
bool is_option(const char *text);
void parse_option(const struct source *source, const struct table *table, char *text, struct entry *entry);

bool is_libc(const struct entry *entry);
bool is_mpi(const struct entry *entry);
bool is_watched(const struct entry *entry);
/* Returns whether this is a libc function with a symbol of its own, as opposed to a case or a noted call. */
bool has_entry_points(const struct entry *entry);
const char *recorded_name(const struct entry *entry);

void emit_functions(FILE *out, const struct table *table);
void emit_meanings(FILE *out, const struct table *table);
void emit_posix_stubs(FILE *out, const struct table *table);
void emit_hooks(FILE *out, const struct table *table);
void emit_mpi_stubs(FILE *out, const struct table *table);
/* Writes a line ENTRY_POINT(NAME, NUMBER OF PARAMETERS) for each MPI function. */
void emit_mpi_entry_points(FILE *out, const struct table *table);
/* The same list, with only the functions that have stubs for the MPI whose mpi_config.h is included. */
void emit_mpi_stub_list(FILE *out, const struct table *table);
void emit_region_stubs(FILE *out, const struct table *table);
void emit_library_stubs(FILE *out, const struct table *table);
void emit_dispatch(FILE *out, const struct table *table);

/* Writes that line of every parameter and of the result, a statement a line. */
void emit_step(FILE *out, const struct entry *entry, enum line line, int indent);
/* Returns those lines, each between two texts. With `words`, each line also gets an index, counted on from *words. */
const char *each_line(const struct entry *entry, enum line line, const char *before, const char *after, int *words);
/* Returns a list such as "a, b" with one more item. */
const char *joined(const char *list, const char *item);
/* Returns the names of the C function's parameters, as "a, b, c". */
const char *argument_list(const struct entry *entry);
bool returns_value(const struct entry *entry);
/* Returns "TYPE result = ", or "" for a function that returns nothing. */
const char *result_assignment(const struct entry *entry);
void emit_guard(FILE *out, const char *condition, bool opening);
