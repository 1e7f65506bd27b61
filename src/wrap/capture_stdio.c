#include "wrap/capture_stdio.h"

void capture_stdio_finish(void)
{
}

void capture_stdio_forked(void)
{
}
