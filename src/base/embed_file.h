/* Embeds a file of the source tree in a program. The Makefile must list it as a prerequisite of the object file. */
#pragma once

/* Defines `name` as a zero-terminated string with the file's content. */
#define EMBED_TEXT(name, path)                                                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" path "\"\n.byte 0\n" \
            ".popsection");                                                                                         \
    extern const char(name)[]

/* Defines `name` as the file's bytes, and `name_end` as the address after them. */
#define EMBED_FILE(name, path)                                                                                         \
    __asm__(".pushsection .rodata\n.local " #name ", " #name "_end\n" #name ": .incbin \"" path "\"\n" #name "_end:\n" \
            ".popsection");                                                                                            \
    __attribute__((visibility("hidden"))) extern const unsigned char(name)[], name##_end[]
