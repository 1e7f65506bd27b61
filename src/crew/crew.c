#include "crew/crew.h"

void crew_receive_into(const struct crew *crew, int from, void *data, size_t size)
{
    struct bundle message = crew->receive(from);
    memcpy(data, message.data, smaller(size, message.size));
    bundle_free(message);
}

struct verdict {
    bool done;
    rondo_error error;
};

bool crew_agree(struct crew *crew, bool done, rondo_error *error)
{
    if (crew->has_failed) {
        done = false;
    } else if (crew->rank != 0) {
        crew->send(0, &(struct verdict){done, *error}, sizeof(struct verdict));
        crew_receive_into(crew, 0, &done, sizeof done);
    } else {
        for (int member = 1; member < crew->size; member++) {
            struct verdict theirs = {0};
            crew_receive_into(crew, member, &theirs, sizeof theirs);
            *error = done && !theirs.done ? theirs.error : *error;
            done &= theirs.done;
        }
        for (int member = 1; member < crew->size; member++)
            crew->send(member, &done, sizeof done);
    }
    if (crew->rank != 0)
        error->message[0] = '\0';
    crew->has_failed = !done;
    return done;
}
