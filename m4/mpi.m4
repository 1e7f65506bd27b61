dnl Checks for mpi.
