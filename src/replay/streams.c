#include "replay/streams.h"

void replay_flush_streams(struct replay *replay)
{
    (void)replay;
}
