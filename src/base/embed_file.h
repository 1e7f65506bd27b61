/* Puts a file of the source tree into a program. The Makefile must name it as a prerequisite of the object. */
#pragma once

/* Defines a string with the file's content. */
#define EMBED_TEXT(name, path)                                                                                      \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ": .incbin \"" path "\"\n.byte 0\n" \
            ".popsection");                                                                                         \
    extern const char(name)[]

/* Defines `name` and `name_end` around the file's bytes. */
#define EMBED_FILE(name, path)                                                                                         \
    __asm__(".pushsection .rodata\n.local " #name ", " #name "_end\n" #name ": .incbin \"" path "\"\n" #name "_end:\n" \
            ".popsection");                                                                                            \
    __attribute__((visibility("hidden"))) extern const unsigned char(name)[], name##_end[]
