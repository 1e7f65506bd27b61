/* Prints what `rondo waits` shows: the lines that wait with their causes, the critical path, and single waits. */
#pragma once

#include "analyze/times/wait_sites.h"

#include <jansson.h>

void waits_print(FILE *out, const struct time_profile *profile, struct delays delays);
json_t *waits_json(const struct time_profile *profile, struct delays delays);

/* These need profile->states. The first prints one line for each wait of an admitted rank. */
void each_wait_print(FILE *out, const struct time_profile *profile, bool is_json);
void critical_path_print(FILE *out, const struct time_profile *profile, size_t most_places);
/* Returns null without profile->states. */
json_t *critical_path_json(const struct time_profile *profile);
