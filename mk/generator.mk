# The generator, and the sources that it writes from wrappers.def.

GENERATOR_SOURCES := $(wildcard src/gen/*.c) src/format/descriptor.c
GENERATOR_OBJECTS := $(call objects,$(GENERATOR_SOURCES))
OBJECTS += $(GENERATOR_OBJECTS)
GENERATED = $(addprefix $(GEN)/,functions.h posix_stubs.c mpi_stubs.c region_stubs.c library_stubs.c hooks.c \
                                call_meanings.def mpi_entry_points.def mpi_stubs.def dispatch.c)

# It runs on the machine that builds. Only the fuzzer links its objects.
$(GEN)/generate: $(GENERATOR_SOURCES) $(wildcard src/gen/*.h src/format/*.h src/base/*.h) $(GEN)/config.h
	$(call begin,LINK)
	$(Q)$(CC_FOR_BUILD) $(SOURCE_FLAGS) $(WERROR) -O1 -g -o $@ $(GENERATOR_SOURCES)

$(GEN)/stamp: $(GEN)/generate src/gen/kinds.def wrappers.def $(wildcard src/gen/kinds/*.def)
	$(call begin,GEN)
	$(Q)mkdir -p $(GEN)/new && $< src/gen/kinds.def wrappers.def $(GEN)/new $(GEN)/mpi_functions
	$(Q)cd $(GEN)/new && for file in *; do cmp -s $$file ../$$file || cp $$file ..; done
	$(Q)touch $@

$(GENERATED): $(GEN)/stamp ;

# The generator leaves out the MPI functions that configure found in no MPI.
$(GEN)/mpi_functions: $(CONFIG)
	$(call begin,GEN)
	$(Q)printf '%s\n' $(sort $(foreach mpi,$(MPIS),$($(mpi).FUNCTIONS))) >$@

$(GEN)/stamp: $(GEN)/mpi_functions
