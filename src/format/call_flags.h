/* The flags that an entry of wrappers.def may have after its role, written there in lower case. They say what a call
 * means where its role and parameters do not. Traces do not store them: readers look them up by the function's name,
 * through model/call_meaning.h. */
#pragma once

#define CALL_FLAGS(X)                                                                                             \
    /* Who takes part, and when the work is done */                                                               \
    X(COLLECTIVE)   /* every member of the communicator, file or window calls it; implied by that role */         \
    X(NONBLOCKING)  /* an I/O call that may return before its work is done */                                     \
    X(SPLIT)        /* begins a split collective, which a later call ends */                                      \
    X(NEIGHBORHOOD) /* a collective among the neighbours in a topology */                                         \
    X(LARGE_COUNT)  /* takes counts as MPI_Count; implied for the form that +c adds */                            \
    X(BRIEF)        /* a frequent local call of constant time, which is timed only now and then */                \
    /* Direction */                                                                                               \
    X(FROM_ROOT) /* a rooted collective in which the root sends; in the others it receives */                     \
    X(FETCHES)   /* a one-sided call that counts as reading from its target */                                    \
    /* Requests */                                                                                                \
    X(PERSISTENT)  /* makes a request that does nothing until it is started */                                    \
    X(PARTITIONED) /* makes a request for a partitioned transfer */                                               \
    X(GENERALIZED) /* makes a request that the program completes itself */                                        \
    X(STARTS)      /* starts persistent requests */                                                               \
    X(CANCELS)     /* cancels a request */                                                                        \
    X(FREES)       /* frees a communicator, window or MPI file, or a request without completing it */             \
    X(PEEKS)       /* reports a request's completion, but leaves the request as it is */                          \
    X(ELEMENTS)    /* counts a status in basic elements, not in whole datatypes */                                \
    /* Buffered sends */                                                                                          \
    X(BUFFERED) /* sends through an attached buffer, and so does not wait for the receiver */                     \
    X(FLUSHES)  /* waits, or makes a request that waits, until the messages in an attached buffer have left it */ \
    /* Handles */                                                                                                 \
    X(DERIVES)       /* makes a communicator or window, collectively over the communicator that it is given */    \
    X(BY_NODE)       /* there is one new communicator for each node */                                            \
    X(BY_TAG)        /* makes a communicator among processes that find each other by a tag */                     \
    X(MAKES_HANDLES) /* a call of MPI-IO whose info, group, datatype and error handler arguments are new */       \
    /* One-sided communication */                                                                                 \
    X(LOCKS)        /* begins a passive-target epoch */                                                           \
    X(UNLOCKS)      /* ends one */                                                                                \
    X(ACCESS_EPOCH) /* begins or ends an access epoch, as opposed to an exposure epoch */                         \
    X(ATTACHES)     /* attaches memory to a dynamic window */                                                     \
    /* Files */                                                                                                   \
    X(CREATES)   /* creates or empties its file, though it has no flags that say so */                            \
    X(NO_FOLLOW) /* acts on a symbolic link itself */                                                             \
    X(MAY_RMDIR) /* removes a file or a directory */                                                              \
    X(HDF5_FILE) /* acts on an HDF5 file, not on an object in it */

#define AS_FLAG_NUMBER(name) CALL_BIT_##name,
#define AS_FLAG(name) CALL_##name = 1 << CALL_BIT_##name,
enum { CALL_FLAGS(AS_FLAG_NUMBER) CALL_FLAG_COUNT };
enum call_flag { CALL_FLAGS(AS_FLAG) };
