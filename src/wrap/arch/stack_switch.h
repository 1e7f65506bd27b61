/* Defines call_on_stack(data, work, top), which runs work(data) with the stack pointer at `top`. The .cfi directives
 * let the unwinder follow the work back to its caller. On other processors, and under AddressSanitizer, the work runs
 * on the caller's stack. Only private_stack.c may include this file, since it defines a symbol. */
#pragma once

#if defined __x86_64__
#define SWITCH_STACKS                                                                                        \
    "push %rbp\n.cfi_def_cfa_offset 16\n.cfi_offset %rbp, -16\nmov %rsp, %rbp\n.cfi_def_cfa_register %rbp\n" \
    "mov %rdx, %rsp\ncall *%rsi\nleave\n.cfi_def_cfa %rsp, 8\nret\n"
#elif defined __aarch64__
#define SWITCH_STACKS                                                                                            \
    "stp x29, x30, [sp, -16]!\n.cfi_def_cfa_offset 16\n.cfi_offset x29, -16\n.cfi_offset x30, -8\nmov x29, sp\n" \
    ".cfi_def_cfa_register x29\nmov sp, x2\nblr x1\nmov sp, x29\nldp x29, x30, [sp], 16\n.cfi_def_cfa sp, 0\nret\n"
#endif

#if defined SWITCH_STACKS && !defined __SANITIZE_ADDRESS__
__attribute__((visibility("hidden"))) void call_on_stack(void *data, void (*work)(void *), void *top);
__asm__(".pushsection .text\n.balign 16\n.type call_on_stack, %function\n.globl call_on_stack\n.hidden call_on_stack\n"
        "call_on_stack:\n.cfi_startproc\n" SWITCH_STACKS ".cfi_endproc\n.size call_on_stack, . - call_on_stack\n"
        ".popsection");
#else
#define call_on_stack(data, work, top) (work)(data)
#endif
