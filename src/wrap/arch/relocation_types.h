/* Recognises the ELF relocations with which the dynamic loader fills in the address of an imported function. */
#pragma once

#include <link.h>
#include <stdbool.h>

#if defined __x86_64__
enum { RELOCATION_PLT = R_X86_64_JUMP_SLOT, RELOCATION_GOT = R_X86_64_GLOB_DAT, RELOCATION_DATA = R_X86_64_64 };
#elif defined __aarch64__
enum { RELOCATION_PLT = R_AARCH64_JUMP_SLOT, RELOCATION_GOT = R_AARCH64_GLOB_DAT, RELOCATION_DATA = R_AARCH64_ABS64 };
#elif defined __powerpc64__
enum { RELOCATION_PLT = R_PPC64_JMP_SLOT, RELOCATION_GOT = -1, RELOCATION_DATA = -1 };
#elif defined __riscv
enum { RELOCATION_PLT = R_RISCV_JUMP_SLOT, RELOCATION_GOT = -1, RELOCATION_DATA = -1 };
#else
enum { RELOCATION_PLT = -1, RELOCATION_GOT = -1, RELOCATION_DATA = -1 };
#endif

static inline bool relocation_fills_call_slot(const ElfW(Rela) * relocation)
{
    int64_t type = ELF64_R_TYPE(relocation->r_info);
    return type == RELOCATION_PLT || type == RELOCATION_GOT;
}

static inline bool relocation_fills_pointer(const ElfW(Rela) * relocation)
{
    return (int64_t)ELF64_R_TYPE(relocation->r_info) == RELOCATION_DATA && relocation->r_addend == 0;
}
