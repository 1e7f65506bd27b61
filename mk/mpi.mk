# The parts that are compiled once for each MPI in $(MPIS): its stubs, the tracer that relinks a program, the two
# programs behind `rondo replay` (see src/replay/recording.h), and `rondo` as an MPI program.

DEFAULT_MPI = $(firstword $(MPIS))
STUB_SOURCES := $(wildcard src/wrap/mpi/*.c) mpi_stubs.c
BINDING_SOURCES = src/wrap/interpose/mpi/stub_set.c src/wrap/interpose/mpi/relinked.c
REPLAY_SOURCES := $(wildcard src/replay/*.c src/replay/*/*.c) dispatch.c
PARALLEL_SOURCE = src/base/command/parallel_with_mpi.c
LINKS += lib/librondo.a
DATA += $(MPIS:%=lib/librondo-%.a)
PROGRAMS += $(foreach program,mpi replay replay-traced,$(MPIS:%=libexec/rondo/rondo-$(program).%))

# These take the name of an MPI.
mpi_objects = $(patsubst %.c,$(OBJ)/$1/%.o,$2)
mpi_flags = $($1.CFLAGS) -I$(GEN)/$1 -include $(GEN)/$1/mpi_config.h
mpi_symbol = mpi_stubs_$(subst .,_,$(subst -,_,$1))

define RULES_OF_MPI
$1.STUBS := $(call mpi_objects,$1,$(STUB_SOURCES))
$1.REPLAY := $(call mpi_objects,$1,$(REPLAY_SOURCES)) $(PLUGIN_HOST_OBJECTS) $(READER_OBJECTS)
$1.OBJECTS := $(call mpi_objects,$1,$(STUB_SOURCES) $(BINDING_SOURCES) $(REPLAY_SOURCES) $(PARALLEL_SOURCE))
OBJECTS += $$($1.OBJECTS)

$(OBJ)/$1/%.o: %.c
	$$(call begin,CC)
	$$(Q)$$($1.CC) $(mpi_flags) $$(COMPILE_FLAGS)

$(OBJ)/$1/%.o: $(GEN)/%.c
	$$(call begin,CC)
	$$(Q)$$($1.CC) $(mpi_flags) $$(COMPILE_FLAGS)

$$($1.OBJECTS): $(GEN)/$1/mpi_config.h
$$($1.STUBS): private OBJECT_FLAGS = -include $(GEN)/$1/mpi_real.h
$$($1.STUBS): $(GEN)/$1/mpi_real.h
$(GEN)/$1/mpi_real.def: $$($1.STUBS)
$(call mpi_objects,$1,$(BINDING_SOURCES)): $(GEN)/$1/mpi_real.def

$(OBJ)/$1/stubs.o: $$($1.STUBS) $(OBJ)/$1/src/wrap/interpose/mpi/stub_set.o
$(BUILD)/lib/librondo-$1.a: $(SERIAL_OBJECTS) $(filter-out %/entry_points.o,$(ENTRY_POINT_OBJECTS)) \
                            $(OBJ)/$1/entry_points.o $$($1.STUBS) $(call mpi_objects,$1,$(BINDING_SOURCES))
$(BUILD)/libexec/rondo/rondo-mpi.$1: $(CLI_OBJECTS) $(READER_OBJECTS) $(call mpi_objects,$1,$(PARALLEL_SOURCE))
$(BUILD)/libexec/rondo/rondo-replay.$1: $$(filter-out %/recording_with_tracer.o,$$($1.REPLAY))
$(BUILD)/libexec/rondo/rondo-replay-traced.$1: $$(filter-out %/recording_without_tracer.o,$$($1.REPLAY))
endef
$(foreach mpi,$(MPIS),$(eval $(call RULES_OF_MPI,$(mpi))))

# MPI_BUILD(symbol, name, family, mpicc, mpiexec, functions), for the code that chooses among them.
$(GEN)/mpis.def: Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)printf 'MPI_BUILD(%s, "%s", FAMILY_%s, "%s", "%s", " %s ")\n' $(foreach mpi,$(MPIS),$(call mpi_symbol,$(mpi)) \
	    $(mpi) $$(echo $($(mpi).FAMILY) | tr a-z A-Z) '$($(mpi).MPICC)' '$($(mpi).MPIEXEC)' '$($(mpi).FUNCTIONS)') >$@

# HAVE_MPI_Send and so on, for each function that the MPI has.
$(MPIS:%=$(GEN)/%/mpi_config.h): $(GEN)/%/mpi_config.h: Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)printf '#define %s 1\n' $($*.DEFINES) $(addprefix HAVE_,$($*.FUNCTIONS)) >$@
	$(Q)printf '#define %s\n' 'OWN_STUB_SET $(call mpi_symbol,$*)' 'OWN_MPI_NAME "$*"' \
	    "OWN_FAMILY FAMILY_$$(echo $($*.FAMILY) | tr a-z A-Z)" >>$@

# The stubs reach MPI through pointers, so that the preloadable library depends on none. mpi_real.h turns each of MPI's
# functions and variables into such a pointer, and mpi_real.def lists those that the stubs then use.
$(MPIS:%=$(GEN)/%/mpi_real.h): $(GEN)/%/mpi_real.h: Makefile $(CONFIG) src/format/mpi_hidden_symbols.h
	$(call begin,GEN)
	$(Q)echo '#include "format/mpi_hidden_symbols.h"' >$@
	$(Q)names=$$($($*.CC) $($*.CFLAGS) $(CPPFLAGS) -Isrc -E -P -x c $@ | \
	    grep -owE -e 'PMPIX?_\w+|MPIR_Dup_fn|MPI_UNWEIGHTED|MPI_WEIGHTS_EMPTY|MPI_F(08)?_STATUS(ES)?_IGNORE' \
	        -e 'ompi_(mpi_\w+|request_null|message_null|message_no_proc)' | sort -u) && \
	    echo "$$names" | sed 's/.*/#ifndef &\nextern __typeof__(&) *real_&;\n#define & (*real_&)\n#endif/' >>$@

$(MPIS:%=$(GEN)/%/mpi_real.def):
	$(call begin,GEN)
	$(Q)$(NM) -u $^ | sed -n 's/.* real_\(\(P\?MPI\|ompi_\)\w*\)$$/REAL(\1)/p' | sort -u >$@

# The preloadable library holds the stubs of every MPI. Their names are the same, so only the set itself stays global.
$(BUILD)/lib/librondo-preload.so: $(MPIS:%=$(OBJ)/%/stubs.o)
$(MPIS:%=$(OBJ)/%/stubs.o): $(OBJ)/%/stubs.o:
	$(call begin,LINK)
	$(Q)$(LD) -r -o $@ $^ && $(OBJCOPY) --keep-global-symbol=$(call mpi_symbol,$*) $@

# A relinked program gets only the names that its own MPI has, since build systems link a name to learn just that.
$(MPIS:%=$(OBJ)/%/entry_points.o): $(OBJ)/%/entry_points.o: $(OBJ)/src/wrap/interpose/mpi/entry_points.o
	$(call begin,COPY)
	$(Q)$(OBJCOPY) $(addprefix -L ,$(filter-out $($*.FUNCTIONS),$(foreach mpi,$(MPIS),$($(mpi).FUNCTIONS)))) $< $@

$(BUILD)/lib/librondo.a: $(BUILD)/lib/librondo-$(DEFAULT_MPI).a
	$(call begin,LINK)
	$(Q)ln -sf $(<F) $@

LINK_WITH_MPI = $($*.CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter $(OBJ)/%,$^)

$(MPIS:%=$(BUILD)/libexec/rondo/rondo-mpi.%): $(BUILD)/libexec/rondo/rondo-mpi.%:
	$(call begin,LINK)
	$(Q)$(LINK_WITH_MPI) $($*.LIBS) $(ANALYSIS_LIBS) -lzstd $(LIBS)

$(MPIS:%=$(BUILD)/libexec/rondo/rondo-replay.%): $(BUILD)/libexec/rondo/rondo-replay.%:
	$(call begin,LINK)
	$(Q)$(LINK_WITH_MPI) $($*.LIBS) $(PLUGIN_HOST_LIBS) -lzstd $(LIBS)

$(MPIS:%=$(BUILD)/libexec/rondo/rondo-replay-traced.%): $(BUILD)/libexec/rondo/rondo-replay-traced.%: \
    $(addprefix $(BUILD)/lib/,librondo-%.a librondo-hooks.so rondo-hooks.o rondo.wrap)
	$(call begin,LINK)
	$(Q)$(LINK_WITH_MPI) -L$(BUILD)/lib -Wl,@$(BUILD)/lib/rondo.wrap $(call link_flags,rondo-$*) $($*.LIBS) \
	    $(PLUGIN_HOST_LIBS) $(LIBS)
