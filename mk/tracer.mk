# The libraries that run inside a traced process.

# The tracer for programs without MPI. Nothing in it refers to MPI.
SERIAL_WRAP_OBJECTS := $(call objects,$(patsubst %,src/wrap/%/*.c,arch core hdf5 interpose pnetcdf posix process spool))
SERIAL_WRAP_OBJECTS := $(filter-out %/preloaded_asan_options.o,$(SERIAL_WRAP_OBJECTS)) \
                       $(patsubst %,$(OBJ)/%_stubs.o,posix region library)
ONLY_FOR_READERS = error buffered_printer json_string load_file journal_snapshot spool_search
SERIAL_OBJECTS := $(SERIAL_WRAP_OBJECTS) $(filter-out $(addprefix %/,$(ONLY_FOR_READERS:=.o)),$(COMMON_OBJECTS))
MPI_WRAP_OBJECTS := $(call objects,src/wrap/mpi/*.c) $(OBJ)/mpi_stubs.o
LINKED_OBJECTS := $(call objects,src/wrap/interpose/mpi/relinked.c)
PRELOADED_OBJECTS := $(call objects,src/wrap/interpose/preloaded*.c src/wrap/interpose/mpi/preloaded*.c)
TRACER_OBJECTS := $(SERIAL_OBJECTS) $(MPI_WRAP_OBJECTS) \
                  $(filter-out $(LINKED_OBJECTS) $(PRELOADED_OBJECTS),$(call objects,src/wrap/interpose/mpi/*.c))
WRAP_OBJECTS := $(filter-out $(COMMON_OBJECTS),$(TRACER_OBJECTS)) $(LINKED_OBJECTS) $(PRELOADED_OBJECTS) $(OBJ)/hooks.o
OBJECTS += $(WRAP_OBJECTS)
DATA += $(addprefix lib/,librondo.a librondo-serial.a librondo-preload.so librondo-hooks.a librondo-hooks.so \
                         rondo-hooks.o rondo.wrap)

$(WRAP_OBJECTS): private COMPILER = $(MPI_CC) $(MPI_CFLAGS)
# These define and call libc's names, which fortified headers would redirect.
$(OBJ)/posix_stubs.o $(OBJ)/hooks.o: private OBJECT_FLAGS = -U_FORTIFY_SOURCE -ffunction-sections
# These must compile a tail call as a jump.
$(patsubst %,$(OBJ)/src/wrap/interpose/%_hook.o,dlsym syscall): \
    private OBJECT_FLAGS = -O2 -foptimize-sibling-calls -fno-sanitize=all
$(MPI_WRAP_OBJECTS): private OBJECT_FLAGS = -include $(GEN)/mpi_real.h
$(MPI_WRAP_OBJECTS): $(GEN)/mpi_real.h
$(OBJ)/src/wrap/spool/saver_start.o: $(GEN)/rondo-saver
$(patsubst %,$(OBJ)/src/wrap/interpose/mpi/%.o,real_functions relinked preloaded): $(GEN)/mpi_real.def

# The tracer embeds rondo-saver, so it is linked from only what it uses, and stripped.
SAVER_SOURCES = $(wildcard src/wrap/spool/saver/*.c) $(addprefix src/base/,blob.c hash_table.c) \
                $(addprefix src/format/spool/,spool_layout.c journal_snapshot.c journal.c)
$(GEN)/rondo-saver: $(SAVER_SOURCES) $(wildcard src/*/*.h src/*/*/*.h src/wrap/spool/saver/*.h) Makefile config.mk
	$(call begin,LINK)
	$(Q)$(CC) $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) -ffunction-sections \
	    -Wl,--gc-sections -s -o $@ $(SAVER_SOURCES)

# The tracer reaches MPI through pointers, so that the preloadable library depends on none. mpi_real.h turns each of
# MPI's functions and variables into such a pointer, and mpi_real.def lists those that the objects then use. A
# function that mpi.h also defines as a macro, such as MPICH's PMPI_Comm_c2f, stays that macro.
$(GEN)/mpi_real.h: Makefile config.mk src/format/mpi_hidden_symbols.h
	$(call begin,GEN)
	$(Q)echo '#include "format/mpi_hidden_symbols.h"' >$@
	$(Q)names=$$($(MPI_CC) $(MPI_CFLAGS) $(CPPFLAGS) -Isrc -E -P -x c $@ | \
	    grep -owE -e 'PMPIX?_\w+|MPIR_Dup_fn|MPI_UNWEIGHTED|MPI_WEIGHTS_EMPTY|MPI_F(08)?_STATUS(ES)?_IGNORE' \
	        -e 'ompi_(mpi_\w+|request_null|message_null|message_no_proc)' | sort -u) && \
	    echo "$$names" | sed 's/.*/#ifndef &\nextern __typeof__(&) *real_&;\n#define & (*real_&)\n#endif/' >>$@

$(GEN)/mpi_real.def: $(MPI_WRAP_OBJECTS)
	$(call begin,GEN)
	$(Q)$(NM) -u $^ | sed -n 's/.* real_\(\(P\?MPI\|ompi_\)\w*\)$$/REAL(\1)/p' | sort -u >$@

$(BUILD)/lib/librondo.a: $(TRACER_OBJECTS) $(LINKED_OBJECTS)
$(BUILD)/lib/librondo-serial.a: $(SERIAL_OBJECTS)

# The preloadable library depends on no library but libc, and does not export the entry points for --wrap.
$(BUILD)/lib/librondo-preload.so: src/wrap/interpose/preload.map $(TRACER_OBJECTS) $(PRELOADED_OBJECTS) \
                                  $(OBJ)/hooks.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -o $@ -Wl,--version-script=$^ $(PRELOAD_ZSTD) $(LIBS) \
	    -Wl,-z,defs,-z,nodelete,--gc-sections,--exclude-libs,ALL

# -lrondo-hooks catches the POSIX calls of shared libraries. A dynamic link finds the script and takes the object. A
# static link, where --wrap already sees every call, finds the empty archive. Build systems repeat libraries and drop
# flags, so the object can be linked twice, and the script lets the link do without --wrap.
$(BUILD)/lib/rondo-hooks.o: $(OBJ)/hooks.o \
                            $(patsubst %,$(OBJ)/src/wrap/interpose/%.o,elf_symbols loaded_modules got_patch)
	$(call begin,LINK)
	$(Q)$(call combine,$@) && $(OBJCOPY) --weaken $@

$(BUILD)/lib/librondo-hooks.so: $(GEN)/rondo.wrap Makefile
	$(call begin,GEN)
	$(Q)echo 'INPUT(rondo-hooks.o)' >$@ && sed 's/^--wrap=\(.*\)/PROVIDE(__real_\1 = __wrap_\1);/' $< >>$@

$(BUILD)/lib/librondo-hooks.a: Makefile
	$(call begin,AR)
	$(Q)rm -f $@ && $(AR) rcs $@

$(BUILD)/lib/rondo.wrap: $(GEN)/rondo.wrap
	$(call begin,COPY)
	$(Q)cp $< $@
