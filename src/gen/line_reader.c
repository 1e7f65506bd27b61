/* Reads the generator's inputs as lines, words and lists, and reports errors by file and line. */
#include "gen/parsed_definitions.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

jmp_buf failure;

void fail(const struct source *source, const char *format, ...)
{
    if (source != NULL && source->blamed > 0)
        (void)fprintf(stderr, "%s:%d: ", source->path, source->blamed);
    else
        (void)fprintf(stderr, "%s: ", source != NULL ? source->path : "generate");
    va_list arguments;
    va_start(arguments, format);
    (void)vfprintf(stderr, format, arguments);
    va_end(arguments);
    (void)fputc('\n', stderr);
    longjmp(failure, 1);
}

static void **all; /* each block starts with a link to the one before */

const void *latest_allocation(void)
{
    return (const void *)all;
}

void release_since(const void *allocation)
{
    while ((const void *)all != allocation) {
        void **block = all;
        all = *block;
        free((void *)block);
    }
}

void *allocate(size_t size)
{
    void **block = calloc(1, 2 * sizeof *block + size);
    if (block == NULL)
        fail(NULL, "out of memory");
    *block = (void *)all;
    all = block;
    return (void *)(block + 2);
}

char *format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = allocate(size);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

struct source source_open(const char *path)
{
    struct source source = {.path = path};
    FILE *file = fopen(path, "r");
    if (file == NULL)
        fail(&source, "%s", strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    bool empty = getdelim(&text, &capacity, '\0', file) < 0;
    (void)fclose(file);
    source.rest = format("%s", empty ? "" : text);
    free(text);
    return source;
}

const char *source_beside(const struct source *source, const char *name)
{
    const char *slash = strrchr(source->path, '/');
    return format("%.*s%s", slash == NULL ? 0 : (int)(slash + 1 - source->path), source->path, name);
}

char *source_next(struct source *source)
{
    while (*source->rest != '\0') {
        char *line = source->rest, *end = line + strcspn(line, "\n");
        source->rest = *end == '\0' ? end : end + 1;
        *end = '\0';
        source->blamed = ++source->line;
        const char *start = line + strspn(line, " \t\r");
        if (*start != '\0' && *start != '#')
            return line;
    }
    return NULL;
}

bool source_continues(const struct source *source)
{
    size_t indent = strspn(source->rest, " \t");
    return indent > 0 && strchr("\r\n#", source->rest[indent]) == NULL;
}

char *trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

bool is_among(const char *word, const char *words)
{
    return strstr(words, format(" %s ", word)) != NULL;
}

char *take_word(char **text)
{
    char *word = trim(*text), *end = word + strcspn(word, " \t");
    *text = *end == '\0' ? end : trim(end + 1);
    *end = '\0';
    return word;
}

int split_list(const struct source *source, char *text, const char **pieces, int most)
{
    int count = 0, depth = 0;
    text = trim(text);
    for (char *at = text, *end = text + strlen(text); *text != '\0' || count > 0; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth < 0 || (at == end && depth > 0))
            fail(source, "unbalanced parentheses");
        if (at < end && (*at != ',' || depth > 0))
            continue;
        if (count == most)
            fail(source, "a list has more than %d items", most);
        *at = '\0';
        pieces[count] = trim(text);
        if (*pieces[count++] == '\0')
            fail(source, "a list has an empty item");
        if (at == end)
            break;
        text = at + 1;
    }
    return count;
}

void require_identifier(const struct source *source, const char *text, const char *what)
{
    bool valid = *text != '\0' && !isdigit((unsigned char)*text);
    for (const char *at = text; *at != '\0'; at++)
        valid &= isalnum((unsigned char)*at) || *at == '_';
    if (!valid)
        fail(source, "expected %s, found \"%s\"", what, text);
}

int take_parenthesised(const struct source *source, char *text, const char **items, int most)
{
    char *open = strchr(text, '('), *end = text + strlen(text);
    if (open == NULL)
        return -1;
    if (end[-1] != ')')
        fail(source, "expected \")\" at the end of \"%s\"", text);
    *open = end[-1] = '\0';
    return split_list(source, open + 1, items, most);
}
