#!/usr/bin/env bash
# The tracer recognises stacks, and walks new ones, without the unwinder. The oracle is the C library's backtrace().
# shellcheck source=tests/lib.sh
. "$(dirname "$0")/../lib.sh"

expect_stacks() {
    compile tests/programs/varied_stacks.c -fPIE -pie "$@"
    RONDO_OUTPUT=job.rondo launch_traced 1 "$shared/varied_stacks" >expected
    PYTHONPATH=$root/tests/decoder python3 -B - >actual <<'END'
from decode import Trace

for token in Trace("job.rondo").streams[0].walk():
    function, site = token.references[:2]
    if b" MPI_Barrier " in function.content:
        print(*site.offsets[1:])
END
    expect_same expected actual
}

test_frames_without_frame_pointers() { expect_stacks -fomit-frame-pointer; }
test_frames_with_frame_pointers() { expect_stacks -fno-omit-frame-pointer; }

for_each_way run_cases "$@"
