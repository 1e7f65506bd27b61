#include "base/command/parallel.h"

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
