/* Makes every kind of stdio call in ./out, and prints what the trace should hold. Build it with -fno-builtin. */
#include "expected_calls.h"

#include <fcntl.h>
#include <stdarg.h>

static char line[64];
static volatile int room = sizeof line; /* so that a fortified build checks it */
static const char *name;
static off_t at;

/* The call moves so many bytes from `at`. */
static void took(const char *call, int holds, ssize_t bytes)
{
    CHECK(holds);
    moved_at(call, name, at, bytes);
    at += bytes;
}

static FILE *open_stream(const char *file, const char *mode)
{
    char path[64];
    snprintf(path, sizeof path, "out/%s", file);
    FILE *stream = fopen(path, mode);
    did("fopen", name = file, stream == NULL ? -1 : 0);
    at = 0;
    return stream;
}

static __attribute__((format(printf, 3, 4))) int print_list(FILE *stream, int fd, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int result = stream == stdout ? vprintf(format, list)
                 : stream != NULL ? vfprintf(stream, format, list)
                                  : vdprintf(fd, format, list);
    va_end(list);
    return result;
}

static __attribute__((format(scanf, 2, 3))) int scan_list(FILE *stream, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    int result = stream == stdin ? vscanf(format, list) : vfscanf(stream, format, list);
    va_end(list);
    return result;
}

/* Through pointers, since optimised builds turn some of these into macros or into one another. */
static int (*volatile put_unlocked)(int, FILE *) = fputc_unlocked, (*volatile get_unlocked)(FILE *) = fgetc_unlocked;
static ssize_t (*volatile get_line)(char **, size_t *, FILE *) = getline;
static int (*volatile get_standard)(void) = getchar, (*volatile put_standard)(int) = putchar;

static void write_text(void)
{
    FILE *stream = open_stream("text", "w");
    took("fprintf", fprintf(stream, "%d %s\n", 12, "ab") == 6, 6);
    took("vfprintf", print_list(stream, -1, "%d\n", 345) == 4, 4);
    took("fputs", fputs("first line\n", stream) >= 0, 11);
    took("fputs", fputs_unlocked("second\n", stream) >= 0, 7);
    took("fwrite", fwrite("a\0b\nx,", 2, 3, stream) == 3, 6);
    took("fputc", fputc('1', stream) == '1', 1);
    took("putc", putc('2', stream) == '2', 1);
    took("fputc", put_unlocked('3', stream) == '3', 1);
    for (int i = 0; i < 100; i++)
        __putc_unlocked_body('z', stream);
    took("putc_unlocked", 1, 100);
    DID(fflush, name, stream);
    took("write", write(fileno(stream), "raw", 3) == 3, 3);
    took("dprintf", dprintf(fileno(stream), "%d", 42) == 2, 2);
    took("vdprintf", print_list(NULL, fileno(stream), "%d", 7) == 1, 1);
    took("fputs", fputs("end", stream) >= 0, 3);
    DID(fclose, name, stream);
}

static void read_text(void)
{
    char *record = NULL;
    size_t size = 0;
    int number;
    FILE *stream = open_stream("text", "r");
    took("fscanf", fscanf(stream, "%d %2s", &number, line) == 2, 5); /* NOLINT(cert-err34-c) */
    took("vfscanf", scan_list(stream, "%d\n", &number) == 1, 5);
    took("fgets", fgets(line, room, stream) != NULL, 11);
    took("getline", get_line(&record, &size, stream) == 7, 7);
    took("fgets", fgets_unlocked(line, room, stream) != NULL, 4);
    took("getdelim", getdelim(&record, &size, ',', stream) == 2, 2);
    took("fgetc", fgetc(stream) == '1', 1);
    DID(ungetc, name, '9', stream);
    at--;
    took("getc", getc(stream) == '9', 1);
    took("fgetc", get_unlocked(stream) == '2', 1);
    for (int i = 0; i < 90; i++)
        CHECK(__getc_unlocked_body(stream) != EOF);
    took("getc_unlocked", 1, 90);
    /* Twenty bytes are left. */
    took("fread", fread(line, 8, (size_t)room / 8, stream) == 2, 16);
    at += 4;
    took("fgetc", fgetc(stream) == EOF, 0);
    DID(fclose, name, stream);
    free(record);
}

static void move_about(void)
{
    static char buffer[BUFSIZ];
    fpos_t place;
    FILE *stream = open_stream("moved", "w+b");
    DID(setvbuf, name, stream, buffer, _IOFBF, 512);
    DID(fseek, name, stream, at = 1000, SEEK_SET);
    DID(fgetpos, name, stream, &place);
    took("fwrite", fwrite_unlocked(line, 1, (size_t)room, stream) == sizeof line, sizeof line);
    DID(fseeko, name, stream, -4, SEEK_END);
    CHECK(DID(ftell, name, stream) == 1060 && DID(ftello, name, stream) == 1060);
    rewind(stream);
    at = did("rewind", name, 0);
    took("fread", fread_unlocked(line, 1, (size_t)room, stream) == sizeof line, sizeof line);
    DID(fsetpos, name, stream, &place);
    at = 1000;
    took("fputc", fputc('x', stream) == 'x', 1);
    did("freopen", name, freopen(NULL, "a", stream) == NULL ? -1 : 0);
    setbuffer(stream, buffer, 100);
    did("setbuffer", name, 0);
    at = 1064;
    for (int i = 0; i < 3; i++)
        took("fwrite", fwrite(line, 1, 60, stream) == 60, 60);
    DID(fclose, name, stream);

    int fd = DID(open, name, "out/moved", O_RDONLY);
    DID(lseek, name, fd, at = 10, SEEK_SET);
    did("fdopen", name, (stream = fdopen(fd, "r")) == NULL ? -1 : 0);
    setbuf(stream, NULL);
    did("setbuf", name, 0);
    took("getc", getc(stream) == 0, 1);
    DID(fclose, name, stream);
    failed("fopen", "absent", fopen("out/absent", "r") == NULL ? -1 : 0, ENOENT, "ENOENT");
}

/* The account goes on in a stream of its own. */
static void use_standard_streams(void)
{
    FILE *account = stdout, *stream = open_stream("standard", "w");
    int number;
    setlinebuf(stream);
    did("setlinebuf", name, 0);
    stdout = stream;
    int holds = printf("%d\n", 1) == 2 && print_list(stdout, -1, "%d\n", 22) == 3 && puts("333") >= 0 &&
                put_standard('4') == '4';
    stdout = account;
    took("printf", holds, 2);
    /* Where vprintf is inlined, it is vfprintf. */
    took(__USE_FORTIFY_LEVEL > 0 ? "vfprintf" : "vprintf", holds, 3);
    took("puts", holds, 4);
    took("putchar", holds, 1);
    FILE *errors = stderr;
    stderr = stream;
    errno = ENOENT;
    perror("it");
    stderr = errors;
    took("perror", 1, sizeof "it: No such file or directory");
    DID(fclose, name, stream);

    did("freopen", name, freopen("out/standard", "r", stdin) == NULL ? -1 : 0);
    at = 0;
    took("scanf", scanf("%d", &number) == 1, 1); /* NOLINT(cert-err34-c) */
    took("vscanf", scan_list(stdin, "%d", &number) == 1, 3);
    took("getchar", get_standard() == '\n', 1);
}

int main(void)
{
    CHECK(getcwd(top, sizeof top) != NULL);
    write_text();
    read_text();
    move_about();
    use_standard_streams();
    FILE *unnamed = tmpfile(), *open = open_stream("open", "w");
    CHECK(unnamed != NULL && fputc('x', unnamed) == 'x' && fflush(NULL) == 0);
    /* exit() writes these. */
    took("fputc", __putc_unlocked_body('z', open) == 'z', 1);
    took("putc_unlocked", __putc_unlocked_body('z', open) == 'z', 1);
    return 0;
}
