#include "base/command/parallel.h"

#include "base/command/joint_command.h"

enum parallel_role parallel_leave_to_first(const struct launch_info *launch)
{
    if (launch->rank > 0)
        return PARALLEL_IS_IDLE;
    explain_missing_pmi(launch, "the first does all of the work");
    return PARALLEL_WORKS;
}

void parallel_receive_into(const struct parallel *parallel, int from, void *data, size_t size)
{
    struct blob message = parallel->receive(from);
    memcpy(data, message.data, smaller(size, message.size));
    blob_free(message);
}

struct outcome {
    bool done;
    rondo_error error;
};

bool parallel_agree(struct parallel *parallel, bool done, rondo_error *error)
{
    if (parallel->has_failed) {
        done = false;
    } else if (parallel->rank != 0) {
        parallel->send(0, &(struct outcome){done, *error}, sizeof(struct outcome));
        parallel_receive_into(parallel, 0, &done, sizeof done);
    } else {
        for (int rank = 1; rank < parallel->size; rank++) {
            struct outcome theirs = {0};
            parallel_receive_into(parallel, rank, &theirs, sizeof theirs);
            *error = done && !theirs.done ? theirs.error : *error;
            done &= theirs.done;
        }
        for (int rank = 1; rank < parallel->size; rank++)
            parallel->send(rank, &done, sizeof done);
    }
    if (parallel->rank != 0)
        error->message[0] = '\0';
    parallel->has_failed = !done;
    return done;
}
