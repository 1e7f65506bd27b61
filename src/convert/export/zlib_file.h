/* A temporary file of zlib streams, which follow one another without gaps. Only this module calls zlib. */
#pragma once

#include "model/events/analysis_context.h"

struct zlib_file;

/* Fails if Rondo was built without zlib. analysis_close() closes the file. */
struct zlib_file *zlib_file_open(struct analysis *analysis);
/* Adds bytes to the current stream, or begins one. */
void zlib_file_write(struct zlib_file *file, const void *data, size_t size);
/* Ends the current stream, if there is one, and returns the size of the file. */
uint64_t zlib_file_end_stream(struct zlib_file *file);
/* Copies the file, whose last stream must have ended. The caller checks `out` for errors. */
void zlib_file_copy(struct zlib_file *file, FILE *out);
