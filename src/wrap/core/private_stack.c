#include "wrap/core/private_stack.h"

#include "base/blob.h"
#include "base/raw_syscalls.h"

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

/* ThreadSanitizer's, if the program has it. It sees what the C library writes for the tracer, but not the locks. */
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *file, int line);

static __thread bool is_on_own_stack __attribute__((tls_model("initial-exec")));
static uint8_t *_Atomic spare_stack;

static void run_on_new_stack(void (*work)(void *), void *data)
{
    uint8_t *stack = atomic_exchange(&spare_stack, NULL);
    stack = stack != NULL ? stack : blob_make(OWN_STACK_BYTES).data;
    if (stack == NULL) {
        work(data);
        return;
    }
    call_on_stack(data, work, stack + OWN_STACK_BYTES);
    blob_free((struct blob){atomic_exchange(&spare_stack, stack), OWN_STACK_BYTES});
}

void own_stack_run(void (*work)(void *), void *data)
{
    if (is_on_own_stack) {
        work(data);
        return;
    }
    uint64_t mask = system_block_signals();
    is_on_own_stack = true;
    if (AnnotateIgnoreWritesBegin != NULL)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    run_on_new_stack(work, data);
    if (AnnotateIgnoreWritesEnd != NULL)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    is_on_own_stack = false;
    system_restore_signals(mask);
}

bool own_stack_is_in_use(void)
{
    return is_on_own_stack;
}
