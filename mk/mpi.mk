# The generator leaves out the MPI functions that configure did not find.
$(GEN)/mpi_functions: config.mk
	$(call begin,GEN)
	$(Q)printf '%s\n' $(MPI_FUNCTIONS) >$@

$(GEN)/stamp: $(GEN)/mpi_functions
