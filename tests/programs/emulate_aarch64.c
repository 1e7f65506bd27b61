/* emulate_aarch64 PROGRAM SCRIPT ARGUMENT...: runs an aarch64 program under QEMU. It is the interpreter of a script
 * that stands in for the program, so that the kernel needs no binfmt_misc entry. It is linked statically, since
 * LD_PRELOAD names aarch64 libraries, and it hands that variable only to the emulated program. QEMU takes its other
 * settings from the environment. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef QEMU
#define QEMU "/usr/bin/qemu-aarch64"
#define SYSROOT "/usr/aarch64-linux-gnu"
#endif

int main(int argc, char **argv)
{
    const char *preload = getenv("LD_PRELOAD"), *words[argc + 16], **at = words;
    char *setting;
    if (argc < 3)
        return 126;
    *at++ = QEMU;
    *at++ = "-L";
    *at++ = SYSROOT;
    if (preload != NULL && asprintf(&setting, "LD_PRELOAD=%s", preload) >= 0) {
        *at++ = "-E";
        *at++ = setting;
        unsetenv("LD_PRELOAD");
    }
    *at++ = "-0";
    *at++ = argv[2];
    *at++ = argv[1];
    for (int i = 3; i <= argc; i++)
        *at++ = argv[i];
    execv(QEMU, (char **)words);
    perror(QEMU);
    return 126;
}
