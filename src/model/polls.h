/* Recognises polls: calls such as MPI_Test, MPI_Iprobe and aio_error, which ask about an event and return at once. */
#pragma once

#include "rondo/trace.h"

/* Returns the parameter that holds a poll's answer, or -1 if the function is not a poll. */
int poll_answer_param(const rondo_function *function);

/* MPI's flag or count is 0 until the event. aio_error() is the reverse: it returns EINPROGRESS, and then 0. */
static inline bool poll_found_nothing(const rondo_call *call, int answer)
{
    return answer >= 0 && !call->failed && (call->args[answer].value == 0) != (answer == call->function->result_param);
}
