/* The options of `rondo replay`. `rondo` reads them to tell a workflow from one trace, and rondo-replay acts on them.
 */
#pragma once

#include <getopt.h>
#include <stddef.h>

/* Marks one stage of a workflow. The files that exist were made by earlier stages, or have passed a dry run. */
#define STAGE_OPTION "stage-of-workflow"

static const struct option REPLAY_OPTIONS[] = {
    {"dir", required_argument, NULL, 'd'},    {"map", required_argument, NULL, 'm'},
    {"no-delay", no_argument, NULL, 'n'},     {"speed", required_argument, NULL, 'x'},
    {"seed", required_argument, NULL, 's'},   {"spin", no_argument, NULL, 'S'},
    {"layer", required_argument, NULL, 'l'},  {"io-only", no_argument, NULL, 'i'},
    {"force", no_argument, NULL, 'f'},        {"dry-run", no_argument, NULL, 'y'},
    {"json", no_argument, NULL, 'j'},         {"progress", no_argument, NULL, 'p'},
    {"record", required_argument, NULL, 'r'}, {"plugin", required_argument, NULL, 'P'},
    {"arg", required_argument, NULL, 'a'},    {"launcher", required_argument, NULL, 'L'},
    {"serial", no_argument, NULL, '1'},       {STAGE_OPTION, no_argument, NULL, 'w'},
    {"help", no_argument, NULL, 'h'},         {NULL, 0, NULL, 0},
};
