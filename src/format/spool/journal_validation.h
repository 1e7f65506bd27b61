/* Checks a stream's image that came from a file. An export trusts its image, so this follows every reference that an
 * export will, and checks every number that one will index or count by. */
#pragma once

#include "base/arena.h"

#define AUDIT_DAMAGED "it is damaged"

/* The image is rolled back, and its state lies within it. Returns what is wrong, or NULL. */
const char *validate_image(const struct arena *image);
