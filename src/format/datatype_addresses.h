/* Takes memory addresses out of one stream's datatypes, as the tracer leaves out the addresses of buffers.
 *
 * A datatype that is built from MPI_Get_address() holds the distances between allocations, which differ on each rank
 * and in each run. If the stream uses it only to describe a buffer, its blocks get new displacements: in the same
 * order, and apart from each other. Any other use keeps the displacements exact, such as a file view, the target of a
 * one-sided call, a part of another datatype, or a query of its extent. See docs/calls.md. */
#pragma once

#include "compress/merge.h"

/* A contents_editor for a single stream, which must hold all of its process's MPI calls. It takes no context. */
void datatypes_drop_addresses(struct arena *arena, struct contents *contents, void *unused);
