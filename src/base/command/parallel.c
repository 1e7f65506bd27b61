#include "base/command/parallel.h"

void parallel_receive_into(const struct parallel *parallel, int from, void *data, size_t size)
{
    struct blob message = parallel->receive(from);
    memcpy(data, message.data, smaller(size, message.size));
    blob_free(message);
}

struct verdict {
    bool done;
    rondo_error error;
};

bool parallel_agree(struct parallel *parallel, bool done, rondo_error *error)
{
    if (parallel->has_failed) {
        done = false;
    } else if (parallel->rank != 0) {
        parallel->send(0, &(struct verdict){done, *error}, sizeof(struct verdict));
        parallel_receive_into(parallel, 0, &done, sizeof done);
    } else {
        for (int member = 1; member < parallel->size; member++) {
            struct verdict theirs = {0};
            parallel_receive_into(parallel, member, &theirs, sizeof theirs);
            *error = done && !theirs.done ? theirs.error : *error;
            done &= theirs.done;
        }
        for (int member = 1; member < parallel->size; member++)
            parallel->send(member, &done, sizeof done);
    }
    if (parallel->rank != 0)
        error->message[0] = '\0';
    parallel->has_failed = !done;
    return done;
}
