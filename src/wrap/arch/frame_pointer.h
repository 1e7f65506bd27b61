/* DWARF's number for the register that holds the frame pointer. Without it, every new stack goes to the unwinder. */
#pragma once

#ifdef __x86_64__
enum { FRAME_POINTER_REGISTER = 6 };
#else
enum { FRAME_POINTER_REGISTER = -1 };
#endif
