/* Recognises the ELF relocations with which the dynamic loader fills in the address of an imported function. */
#pragma once

#include <link.h>
#include <stdbool.h>

static inline bool relocation_fills_call_slot(const ElfW(Rela) * relocation)
{
    __attribute__((unused)) unsigned type = ELF64_R_TYPE(relocation->r_info);
#if defined __x86_64__
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined __aarch64__
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#elif defined __powerpc64__
    return type == R_PPC64_JMP_SLOT;
#elif defined __riscv
    return type == R_RISCV_JUMP_SLOT;
#else
    return false;
#endif
}
