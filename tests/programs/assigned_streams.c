/* Assigns stdin and stdout, and then uses them through each function that does not name its stream. Before glibc 2.30
 * some of these go on using the original streams. Prints, to stderr, how far each of the four streams has moved. */
#include "check.h"

#include <stdarg.h>

/* The names of C89, which headers replace with those of a later standard. */
int old_scanf(const char *format, ...) __asm__("scanf");
int old_vscanf(const char *format, va_list list) __asm__("vscanf");

static int (*volatile get)(void) = getchar, (*volatile put)(int) = putchar, (*volatile put_line)(const char *) = puts;

static int scan_with(int (*scan)(const char *, va_list), const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int result = scan(format, list);
    va_end(list);
    return result;
}

int main(void)
{
    char bytes[16];
    FILE *input = freopen("original.in", "r", stdin), *output = freopen("original.out", "w", stdout);
    stdin = fopen("assigned.in", "r");
    stdout = fopen("assigned.out", "w");
    CHECK(input != NULL && output != NULL && stdin != NULL && stdout != NULL);
    /* Each call moves another power of two, so that a sum tells which calls it holds. */
    CHECK(get() != EOF && scanf("%2c", bytes) == 1 && old_scanf("%4c", bytes) == 1);
    CHECK(scan_with(vscanf, "%8c", bytes) == 1 && scan_with(old_vscanf, "%16c", bytes) == 1);
    CHECK(put('x') == 'x' && put_line("x") >= 0 && printf("%d", 1234) == 4);
    fprintf(stderr, "assigned.in %ld\nassigned.out %ld\noriginal.in %ld\noriginal.out %ld\n", ftell(stdin),
            ftell(stdout), ftell(input), ftell(output));
    return 0;
}
