#include "wrap/core/private_stack.h"

#include "base/blob.h"
#include "base/raw_syscalls.h"
#include "wrap/arch/stack_switch.h"

/* ThreadSanitizer defines these. It sees what the C library writes for the tracer, but not the tracer's locks. */
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *file, int line);

static __thread bool is_on_private_stack __attribute__((tls_model("initial-exec")));
static uint8_t *_Atomic spare_stack;

static void run_on_new_stack(void (*work)(void *), void *data)
{
    uint8_t *stack = atomic_exchange(&spare_stack, NULL);
    stack = stack != NULL ? stack : blob_make(PRIVATE_STACK_BYTES).data;
    if (stack == NULL) {
        work(data);
        return;
    }
    call_on_stack(data, work, stack + PRIVATE_STACK_BYTES);
    blob_free((struct blob){atomic_exchange(&spare_stack, stack), PRIVATE_STACK_BYTES});
}

void private_stack_run(void (*work)(void *), void *data)
{
    if (is_on_private_stack) {
        work(data);
        return;
    }
    uint64_t mask = raw_block_signals();
    is_on_private_stack = true;
    if (AnnotateIgnoreWritesBegin != NULL)
        AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
    run_on_new_stack(work, data);
    if (AnnotateIgnoreWritesEnd != NULL)
        AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
    is_on_private_stack = false;
    raw_restore_signals(mask);
}

bool private_stack_is_in_use(void)
{
    return is_on_private_stack;
}
