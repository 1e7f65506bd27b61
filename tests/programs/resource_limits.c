/* Leaves the tracer little memory or stack. It writes to ./out, and exits with 0 if the tracer did not disturb it.
 * The argument chooses the case:
 *
 *   threads   many threads write, and then the program needs most of its limited address space
 *   lowered   the same, but the program sets the limit itself
 *   handler   a signal handler on the smallest usual stack makes calls of all sorts, and ends the process
 *   malloc    nothing may call malloc during the traced calls
 *   wait      the program must find no child to wait for, and get no SIGCHLD */
#include "check.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 24, LIMIT_MIB = 1024, WANTED_MIB = 850, SIGNAL_STACK = 8192, USUAL_SIGNAL_FRAME = 3632 };

static volatile sig_atomic_t may_allocate = 1;
static pthread_barrier_t all_written;

void *__libc_malloc(size_t size);               /* NOLINT: the C library's own */
void *__libc_calloc(size_t count, size_t size); /* NOLINT */

void *malloc(size_t size)
{
    if (!may_allocate)
        abort();
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    if (!may_allocate)
        abort();
    return __libc_calloc(count, size);
}

/* Irregular enough to make the journal grow, and to take the folding down all its ways. */
static void write_irregularly(int number, int rounds)
{
    static const char DATA[256];
    char path[] = "out/aa";
    struct stat status;
    unsigned state = (unsigned)number + 1;
    path[4] = (char)('a' + number / 26);
    path[5] = (char)('a' + number % 26);
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND, 0644);
    for (int round = 0; round < rounds; round++) {
        state = state * 1103515245 + 12345;
        size_t size = 1 + (round % 5000 < 2500 ? state >> 24 : (unsigned)round % 7);
        bool is_done = state >> 12 & 1   ? write(fd, DATA, size) == (ssize_t)size
                       : state >> 13 & 1 ? stat(path, &status) == 0
                                         : lseek(fd, (off_t)size, SEEK_SET) >= 0;
        if (!is_done)
            _exit(3);
    }
    close(fd);
}

static void *write_in_thread(void *number)
{
    write_irregularly(*(int *)number, 100);
    pthread_barrier_wait(&all_written);
    pthread_barrier_wait(&all_written);
    return NULL;
}

static void use_address_space(bool lowers_limit)
{
    static int numbers[THREADS];
    pthread_t threads[THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&all_written, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        CHECK(pthread_create(&threads[i], &small, write_in_thread, &numbers[i]) == 0);
    }
    pthread_barrier_wait(&all_written);
    CHECK(!lowers_limit || setrlimit(RLIMIT_AS, &(struct rlimit){LIMIT_MIB << 20, LIMIT_MIB << 20}) == 0);
    CHECK(mmap(NULL, WANTED_MIB << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    pthread_barrier_wait(&all_written);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void make_all_sorts_of_calls(void)
{
    write_irregularly(0, 100000);
    if (mkdir("out/d", 0755) != 0 || rename("out/d", "out/e") != 0 || rmdir("out/e") != 0 ||
        open("none", O_RDONLY) >= 0)
        _exit(4);
    pid_t child = fork();
    if (child == 0) {
        write_irregularly(1, 100);
        execl("/bin/true", "true", NULL);
    }
    waitpid(child, NULL, 0);
}

static void on_signal(int signal)
{
    (void)signal;
    make_all_sorts_of_calls();
    _exit(0);
}

/* Where the processor's state is larger than that of AVX-512, the stack is too. */
static void run_on_small_stack(void)
{
    enum { GUARD = 1 << 16 };
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    size_t size = frame > USUAL_SIGNAL_FRAME ? SIGNAL_STACK + frame - USUAL_SIGNAL_FRAME : SIGNAL_STACK;
    char *memory = mmap(NULL, GUARD + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && mprotect(memory, GUARD, PROT_NONE) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = memory + GUARD, .ss_size = size}, NULL) == 0);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL) == 0);
    CHECK(raise(SIGUSR1) == -1);
}

static void *write_without_allocating(void *unused)
{
    may_allocate = 0;
    write_irregularly(2, 100);
    may_allocate = 1;
    return unused;
}

static void forbid_allocation(void)
{
    enum { KEYS = 40 }; /* the C library has room for 32 */
    pthread_key_t key;
    pthread_t thread;
    for (int i = 0; i < KEYS; i++)
        CHECK(pthread_key_create(&key, NULL) == 0);
    may_allocate = 0;
    make_all_sorts_of_calls();
    may_allocate = 1;
    CHECK(pthread_create(&thread, NULL, write_without_allocating, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void find_no_child(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    write_irregularly(0, 100);
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    CHECK(sigpending(&signals) == 0 && sigisemptyset(&signals));
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "handler") == 0)
        run_on_small_stack();
    else if (strcmp(argv[1], "malloc") == 0)
        forbid_allocation();
    else if (strcmp(argv[1], "wait") == 0)
        find_no_child();
    else
        use_address_space(strcmp(argv[1], "lowered") == 0);
    return 0;
}
