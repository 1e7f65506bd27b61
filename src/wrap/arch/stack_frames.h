/* Says how a processor's stack frames are laid out.
 *
 * FRAME_POINTER_REGISTER is DWARF's number for that register. Without it, every new stack goes to the unwinder. Where a
 * function uses it, it points to a *frame record*: the caller's frame pointer, and above that the return address.
 *
 * On x86-64 the return address is the top word of a frame, and most functions have no record. On aarch64 it may lie
 * anywhere in the frame, and nearly all functions have a record, so CHAINS_FRAME_RECORDS is true. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unwind.h>

#if defined __x86_64__
enum { FRAME_POINTER_REGISTER = 6, CHAINS_FRAME_RECORDS = false };
#elif defined __aarch64__
enum { FRAME_POINTER_REGISTER = 29, CHAINS_FRAME_RECORDS = true };
#else
enum { FRAME_POINTER_REGISTER = -1, CHAINS_FRAME_RECORDS = false };
#endif

/* Returns the address that a saved return address stands for. With pointer authentication, its top bits hold a
 * signature. */
static inline const void *unsigned_return_address(const void *word)
{
#ifdef __aarch64__
    register const void *link __asm__("x30") = word;
    __asm__("hint 7" : "+r"(link)); /* xpaclri, which does nothing on a processor without the feature */
    return link;
#else
    return word;
#endif
}

/* Returns whether the instruction before a return address calls a fixed address, and not through a pointer. */
static inline bool follows_direct_call(const void *address)
{
#if defined __x86_64__
    enum { CALL_BYTES = 5, CALL = 0xe8 };
    return ((const uint8_t *)address)[-CALL_BYTES] == CALL;
#elif defined __aarch64__
    enum { OPERAND_BITS = 26, BL = 0x25 };
    return ((const uint32_t *)address)[-1] >> OPERAND_BITS == BL;
#else
    (void)address;
    return true;
#endif
}

/* Returns where the context's address was saved, or NULL if that is always the top word of the called frame. A search
 * could find an old copy among that frame's variables. The caller must check the answer: it relies on libgcc, whose
 * context begins with the places of the saved registers. */
static inline const void *const *likely_return_address_place(struct _Unwind_Context *context)
{
#ifdef __aarch64__
    enum { LINK_REGISTER = 30 };
    return ((const void *const *const *)context)[LINK_REGISTER];
#else
    (void)context;
    return NULL;
#endif
}
