/* Exports a stream as bundle_of_stream() does, but lets the caller change it first. That is far cheaper than
 * bundle_edit(), which parses and writes the bundle again. */
#pragma once

#include "compress/merge.h"

/* `edit` may be NULL, and gets no context. */
struct blob bundle_of_edited_stream(const struct arena *image, struct job_clock clock, contents_editor *edit);
