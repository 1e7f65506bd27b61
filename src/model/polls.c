#include "model/polls.h"

#include <string.h>

int poll_answer_param(const rondo_function *function)
{
    const char *role = function->role;
    if (strcmp(role, "test") != 0 && strcmp(role, "probe") != 0 && strcmp(role, "request") != 0 &&
        strcmp(role, "epoch") != 0)
        return -1;
    for (size_t i = 0; i < function->param_count; i++)
        if (strcmp(function->params[i].name, "flag") == 0 || strcmp(function->params[i].name, "outcount") == 0)
            return (int)i;
    return strcmp(role, "test") == 0 && function->errno_param >= 0 ? function->result_param : -1;
}
