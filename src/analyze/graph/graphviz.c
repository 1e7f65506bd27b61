#include "analyze/graph/graphviz.h"

#include "base/command/plain_text.h"

#include <errno.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Graphviz interprets backslashes and entities, and refuses a very long label. */
void dot_print_text(FILE *out, struct arena *arena, const char *text)
{
    enum { LONGEST = 200 };
    for (const char *at = plain_text_shortened(arena, text, LONGEST); *at != '\0'; at++) {
        if (*at == '"' || *at == '\\')
            fputc('\\', out);
        if (*at == '&')
            fputs("&amp;", out);
        else
            fputc(*at, out);
    }
}

static bool run_dot(int in, int out, rondo_error *error)
{
    static char *const WORDS[] = {"dot", "-Tsvg", "-q", "-Gnslimit=4", "-Gmclimit=0.5", NULL};
    posix_spawn_file_actions_t actions;
    pid_t child;
    int status;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    int cause = posix_spawnp(&child, WORDS[0], &actions, NULL, WORDS, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (cause == ENOENT)
        return set_error(error, "drawing the graph needs Graphviz, and 'dot' is not on the PATH");
    if (cause != 0)
        return set_error(error, "cannot run Graphviz's 'dot': %s", strerror(cause));
    return (waitpid(child, &status, 0) == child && status == 0) || set_error(error, "Graphviz's 'dot' failed");
}

const char *dot_to_svg(struct arena *arena, void (*print)(FILE *out, const void *graph), const void *graph,
                       rondo_error *error)
{
    int in = memfd_create("dot", MFD_CLOEXEC), out = memfd_create("svg", MFD_CLOEXEC);
    FILE *source = in < 0 || out < 0 ? NULL : fdopen(in, "w");
    if (source != NULL)
        print(source, graph);
    bool is_drawn = source != NULL && fflush(source) == 0 && lseek(in, 0, SEEK_SET) == 0
                        ? run_dot(in, out, error)
                        : set_error(error, "cannot pass the graph to Graphviz: %s", strerror(errno));
    off_t size = is_drawn ? lseek(out, 0, SEEK_END) : 0;
    char *svg = size > 0 ? arena_array(arena, (size_t)size + 1, 1) : NULL;
    if (is_drawn && (svg == NULL || pread(out, svg, (size_t)size, 0) != size || strstr(svg, "<svg") == NULL))
        is_drawn = set_error(error, "Graphviz's 'dot' drew nothing");
    if (source != NULL)
        fclose(source);
    else if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    return is_drawn ? svg : NULL;
}
