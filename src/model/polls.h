/* Calls that ask whether something has happened, and return at once. */
#pragma once

#include "rondo/trace.h"

/* The parameter that holds a poll's answer, or -1 if the function is no poll. */
int poll_answer(const rondo_function *function);

/* MPI answers with a flag or a count, and aio_error with its result, which is an error number until then. */
static inline bool poll_found_nothing(const rondo_call *call, int answer)
{
    return answer >= 0 && !call->failed && (call->args[answer].value == 0) != (answer == call->function->result_param);
}
