# The libraries that run inside a traced process.

# The tracer for programs without MPI. Nothing in it refers to MPI.
SERIAL_WRAP_OBJECTS := $(call objects,$(patsubst %,src/wrap/%/*.c,arch core hdf5 interpose pnetcdf posix process spool))
SERIAL_WRAP_OBJECTS := $(filter-out %/preloaded_asan_options.o,$(SERIAL_WRAP_OBJECTS)) \
                       $(patsubst %,$(OBJ)/%_stubs.o,posix region library)
ONLY_FOR_READERS = error buffered_printer json_string load_file journal_snapshot spool_search
SERIAL_OBJECTS := $(SERIAL_WRAP_OBJECTS) $(filter-out $(addprefix %/,$(ONLY_FOR_READERS:=.o)),$(COMMON_OBJECTS))
# What a tracer for MPI adds, whichever MPI it is. mpi.mk has the parts that are compiled for each.
PRELOADED_OBJECTS := $(call objects,src/wrap/interpose/preloaded*.c src/wrap/interpose/mpi/preloaded*.c)
ENTRY_POINT_OBJECTS := $(filter-out $(PRELOADED_OBJECTS) %/relinked.o %/stub_set.o, \
                                    $(call objects,src/wrap/interpose/mpi/*.c))
HOOK_OBJECTS = $(OBJ)/hooks.o $(OBJ)/preloaded_hooks.o
OBJECTS += $(SERIAL_WRAP_OBJECTS) $(ENTRY_POINT_OBJECTS) $(PRELOADED_OBJECTS) $(HOOK_OBJECTS)
DATA += $(addprefix lib/,librondo-serial.a librondo-preload.so librondo-hooks.a librondo-hooks.so rondo-hooks.o \
                         rondo.wrap)

# These define and call libc's names, which fortified headers would redirect.
$(OBJ)/posix_stubs.o $(HOOK_OBJECTS): private OBJECT_FLAGS = -U_FORTIFY_SOURCE -ffunction-sections
$(OBJ)/preloaded_hooks.o: $(GEN)/hooks.c
	$(call begin,CC)
	$(Q)$(COMPILE) -DPRELOADED
# These must compile a tail call as a jump.
$(patsubst %,$(OBJ)/src/wrap/interpose/%_hook.o,dlsym syscall): \
    private OBJECT_FLAGS = -O2 -foptimize-sibling-calls -fno-sanitize=all
$(OBJ)/src/wrap/spool/saver_start.o: $(GEN)/rondo-saver

# The tracer embeds rondo-saver, so it is linked from only what it uses, and stripped.
SAVER_SOURCES = $(wildcard src/wrap/spool/saver/*.c) $(addprefix src/base/,blob.c hash_table.c) \
                $(addprefix src/format/spool/,spool_layout.c journal_snapshot.c journal.c)
$(GEN)/rondo-saver: $(SAVER_SOURCES) $(wildcard src/*/*.h src/*/*/*.h src/wrap/spool/saver/*.h) Makefile $(CONFIG)
	$(call begin,LINK)
	$(Q)$(CC) $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) -ffunction-sections \
	    -Wl,--gc-sections -s -o $@ $(SAVER_SOURCES) $(SYSTEM_LIBS)

$(BUILD)/lib/librondo-serial.a: $(SERIAL_OBJECTS)

# The preloadable library depends on no library but libc, and does not export the entry points for --wrap.
$(BUILD)/lib/librondo-preload.so: src/wrap/interpose/preload.map $(SERIAL_OBJECTS) $(ENTRY_POINT_OBJECTS) \
                                  $(PRELOADED_OBJECTS) $(OBJ)/preloaded_hooks.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -o $@ -Wl,--version-script=$^ $(PRELOAD_ZSTD) $(LIBS) \
	    -Wl,-z,defs,-z,nodelete,--gc-sections,--exclude-libs,ALL

# -lrondo-hooks catches the POSIX calls of shared libraries. A dynamic link finds the script and takes the object. A
# static link, where --wrap already sees every call, finds the empty archive. Build systems repeat libraries and drop
# flags, so the object can be linked twice, and the script lets the link do without --wrap and without -ldl.
$(BUILD)/lib/rondo-hooks.o: $(OBJ)/hooks.o \
                            $(patsubst %,$(OBJ)/src/wrap/interpose/%.o,elf_symbols loaded_modules got_patch)
	$(call begin,LINK)
	$(Q)$(call combine,$@) && $(OBJCOPY) --weaken $@

# Which functions have an entry point for --wrap depends on the C library's version.
$(GEN)/rondo.wrap: $(OBJ)/posix_stubs.o
	$(call begin,GEN)
	$(Q)$(NM) --defined-only -g $< | sed -n 's/.* __wrap_/--wrap=/p' >$@

$(BUILD)/lib/librondo-hooks.so: $(GEN)/rondo.wrap Makefile
	$(call begin,GEN)
	$(Q)echo 'INPUT($(strip rondo-hooks.o $(SYSTEM_LIBS)))' >$@
	$(Q)sed 's/^--wrap=\(.*\)/PROVIDE(__real_\1 = __wrap_\1);/' $< >>$@

$(BUILD)/lib/librondo-hooks.a: Makefile
	$(call begin,AR)
	$(Q)rm -f $@ && $(AR) rcs $@

$(BUILD)/lib/rondo.wrap: $(GEN)/rondo.wrap
	$(call begin,COPY)
	$(Q)cp $< $@
