# Rules for mpi.
