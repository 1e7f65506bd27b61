# The generator, and the sources that it writes from wrappers.def.

GENERATOR_OBJECTS := $(call objects,src/gen/*.c src/format/descriptor.c)
OBJECTS += $(GENERATOR_OBJECTS)
GENERATED = $(addprefix $(GEN)/,functions.h posix_stubs.c mpi_stubs.c region_stubs.c library_stubs.c hooks.c \
                                call_meanings.def mpi_entry_points.def dispatch.c rondo.wrap)

$(GEN)/generate: $(GENERATOR_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(GEN)/stamp: $(GEN)/generate src/gen/kinds.def wrappers.def $(wildcard src/gen/kinds/*.def)
	$(call begin,GEN)
	$(Q)mkdir -p $(GEN)/new && $< src/gen/kinds.def wrappers.def $(GEN)/new $(GEN)/mpi_functions
	$(Q)cd $(GEN)/new && for file in *; do cmp -s $$file ../$$file || cp $$file ..; done
	$(Q)touch $@

$(GENERATED): $(GEN)/stamp ;

# The generator leaves out the MPI functions that configure did not find.
$(GEN)/mpi_functions: config.mk
	$(call begin,GEN)
	$(Q)printf '%s\n' $(MPI_FUNCTIONS) >$@

$(GEN)/stamp: $(GEN)/mpi_functions
