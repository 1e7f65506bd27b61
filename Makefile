# Builds Rondo from what configure wrote to config.mk. $(BUILD) gets the installed layout, so build/bin/rondo-mpicc
# works in place. Programs find the libraries relative to themselves: the layout under the prefix is fixed, and the
# tree can be moved.
#
# Targets: all, check, bench, fuzz, lint, format, install, uninstall, clean, distclean. V=1 shows the commands.

ifneq ($(wildcard config.mk),)
include config.mk
else ifneq ($(filter-out clean distclean format,$(or $(MAKECMDGOALS),all)),)
$(error run `autoreconf -i && ./configure` first, or `./quickstart demo`)
endif

BUILD = build
GEN = $(BUILD)/gen
OBJ = $(BUILD)/obj
.DEFAULT_GOAL = all

Q = $(if $(filter 1,$(V)),,@)
begin = @mkdir -p $(@D)$(if $(Q), && printf '  %-5s %s\n' $1 $@)

SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Isrc -I$(GEN) -Wall -Wextra
# Partial links and objcopy need machine code, whatever CFLAGS asks for. Binding a call lazily takes kilobytes of stack.
COMPILE = $(COMPILER) $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-plt -fvisibility=hidden -fno-lto \
          $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<
COMPILER = $(CC)

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $1))
GENERATOR_OBJECTS := $(call objects,src/gen/*.c src/format/schema.c)
COMPRESS_OBJECTS := $(call objects,src/compress/*.c)
CORE_OBJECTS := $(COMPRESS_OBJECTS) $(call objects,src/format/*.c)
# Nothing in the base of the tracer refers to MPI.
BASE_WRAP_OBJECTS := $(call objects,src/wrap/*.c) $(OBJ)/posix_stubs.o $(OBJ)/region_stubs.o
MPI_WRAP_OBJECTS := $(call objects,src/wrap/mpi/*.c) $(OBJ)/mpi_stubs.o
LINKED_OBJECTS := $(call objects,src/wrap/doors/linked*.c)
PRELOADED_OBJECTS := $(call objects,src/wrap/doors/preloaded*.c)
DOOR_OBJECTS := $(call objects,src/wrap/doors/*.c)
LIBRARY_WRAP_OBJECTS := $(call objects,src/wrap/libraries/*.c) $(OBJ)/library_stubs.o
include mk/mpi.mk mk/libraries.mk mk/analysis.mk
WRAP_OBJECTS := $(BASE_WRAP_OBJECTS) $(MPI_WRAP_OBJECTS) $(DOOR_OBJECTS) $(LIBRARY_WRAP_OBJECTS) \
                $(LIBRARY_HOOK_OBJECTS) $(LIBRARY_PRELOAD_OBJECTS)
SERIAL_OBJECTS := $(BASE_WRAP_OBJECTS) $(LIBRARY_WRAP_OBJECTS) $(COMPRESS_OBJECTS) \
                  $(call objects,$(addprefix src/format/,schema.c file.c constants.c traits.c lossy.c primer.c \
                                                         audit.c code_layout.c journal.c limits.c mounts.c roster.c \
                                                         secrets.c spool.c system_paths.c text.c version1.c))
TRACER_OBJECTS := $(SERIAL_OBJECTS) $(MPI_WRAP_OBJECTS) \
                  $(filter-out $(LINKED_OBJECTS) $(PRELOADED_OBJECTS),$(DOOR_OBJECTS))
CLI_OBJECTS := $(ANALYSIS_OBJECTS) $(call objects,src/cli/*.c src/recover/*.c src/wrap/program.c)
REPLAY_OBJECTS := $(call objects,src/replay/*.c) $(OBJ)/dispatch.o
UNIT_OBJECTS := $(call objects,tests/unit/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
OBJECTS := $(sort $(GENERATOR_OBJECTS) $(CORE_OBJECTS) $(WRAP_OBJECTS) $(CLI_OBJECTS) $(REPLAY_OBJECTS) \
                  $(JOIN_OBJECTS) $(UNIT_OBJECTS) $(OBJ)/hooks.o $(call objects,bench/tools/*.c tests/fuzz/*.c))

GENERATED += $(addprefix $(GEN)/,functions.h posix_stubs.c mpi_stubs.c region_stubs.c library_stubs.c hooks.c \
                                 mpi_doors.def dispatch.c rondo.wrap)
COMPILERS = $(addprefix bin/rondo-,cc mpicc mpicxx mpifort)
PROGRAMS += bin/rondo $(COMPILERS) $(addprefix libexec/rondo/rondo-,mpi replay replay-traced)
DATA += $(addprefix lib/,librondo.a librondo-serial.a librondo-preload.so librondo-reader.a librondo-hooks.a \
                         librondo-hooks.so rondo-hooks.o rondo.wrap) \
        $(patsubst %.in,lib/%,$(wildcard pkgconfig/*.in)) $(wildcard include/rondo/*.h) \
        share/modulefiles/rondo/$(VERSION)
MAN_PAGES = $(wildcard docs/man/*.1)
LINK_FLAGS = -Wl,-u,rondo_tracer -lrondo -lrondo-hooks -lzstd
SERIAL_LINK_FLAGS = $(patsubst -lrondo,-lrondo-serial,$(LINK_FLAGS))

.PHONY: all check test-programs lint format install uninstall clean distclean
.DELETE_ON_ERROR:
.SUFFIXES:

all: $(addprefix $(BUILD)/,$(PROGRAMS) $(DATA))

# Generated sources

$(GEN)/config.h: Makefile config.mk
	$(call begin,GEN)
	$(Q)printf '#define %s "%s"\n' RONDO_VERSION '$(VERSION)' LINK_FLAGS '$(LINK_FLAGS)' \
	    SERIAL_LINK_FLAGS '$(SERIAL_LINK_FLAGS)' SAVER_PROGRAM '$(GEN)/rondo-saver' >$@
	$(Q)for name in $(DEFINES); do echo "#define $$name 1"; done >>$@

$(GEN)/generate: $(GENERATOR_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

# The tracer carries it, so it is linked from only what it uses, and stripped.
SAVER_SOURCES = $(wildcard src/saver/*.c) $(addprefix src/format/,spool.c snapshot.c journal.c) \
                $(addprefix src/compress/,bundle.c table.c)
$(GEN)/rondo-saver: $(SAVER_SOURCES) $(wildcard src/saver/*.h src/format/*.h src/compress/*.h) Makefile config.mk
	$(call begin,LINK)
	$(Q)$(CC) $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS)) -ffunction-sections \
	    -Wl,--gc-sections -s -o $@ $(SAVER_SOURCES)

$(GEN)/stamp: $(GEN)/generate src/gen/kinds.def wrappers.def $(wildcard src/gen/kinds/*.def)
	$(call begin,GEN)
	$(Q)mkdir -p $(GEN)/new && $< src/gen/kinds.def wrappers.def $(GEN)/new $(GEN)/mpi_functions
	$(Q)cd $(GEN)/new && for file in *; do cmp -s $$file ../$$file || cp $$file ..; done
	$(Q)touch $@

$(GENERATED): $(GEN)/stamp ;

# The tracer reaches MPI through pointers, so that the preloadable library depends on none. This header turns each of
# MPI's functions and variables into one, and the list names those that the objects then use.
$(GEN)/mpi_real.h: Makefile config.mk src/gen/mpi_hidden.h
	$(call begin,GEN)
	$(Q)echo '#include "gen/mpi_hidden.h"' >$@
	$(Q)names=$$($(MPI_CC) $(MPI_CFLAGS) $(CPPFLAGS) -Isrc -E -P -x c $@ | \
	    grep -owE -e 'PMPIX?_\w+|MPIR_Dup_fn|MPI_UNWEIGHTED|MPI_WEIGHTS_EMPTY|MPI_F(08)?_STATUS(ES)?_IGNORE' \
	        -e 'ompi_(mpi_\w+|request_null|message_null|message_no_proc)' | sort -u) && \
	    echo "$$names" | sed 's/.*/extern __typeof__(&) *real_&;\n#define & (*real_&)/' >>$@

$(GEN)/mpi_real.def: $(MPI_WRAP_OBJECTS)
	$(call begin,GEN)
	$(Q)$(NM) -u $^ | sed -n 's/.* real_\(\(P\?MPI\|ompi_\)\w*\)$$/REAL(\1)/p' | sort -u >$@

# Objects

$(OBJECTS): Makefile config.mk | $(GEN)/config.h
$(filter-out $(GENERATOR_OBJECTS) $(COMPRESS_OBJECTS),$(OBJECTS)): | $(GEN)/stamp
$(WRAP_OBJECTS) $(REPLAY_OBJECTS) $(OBJ)/hooks.o $(OBJ)/src/crew/join_mpi.o: private COMPILER = $(MPI_CC) $(MPI_CFLAGS)
# These define and call libc's names, which fortified headers would redirect.
$(OBJ)/posix_stubs.o $(OBJ)/hooks.o: private OBJECT_FLAGS = -U_FORTIFY_SOURCE -ffunction-sections
$(call objects,src/wrap/lookups.c src/wrap/raw_calls.c): private OBJECT_FLAGS = -O2 -foptimize-sibling-calls -fno-sanitize=all
$(MPI_WRAP_OBJECTS): private OBJECT_FLAGS = -include $(GEN)/mpi_real.h
$(MPI_WRAP_OBJECTS): $(GEN)/mpi_real.h
$(OBJ)/src/format/primer.o: src/format/primer.txt
$(OBJ)/src/wrap/saver_start.o: $(GEN)/rondo-saver
$(call objects,src/wrap/doors/real.c src/wrap/doors/linked.c src/wrap/doors/preloaded.c): $(GEN)/mpi_real.def

$(OBJ)/%.o: %.c
	$(call begin,CC)
	$(Q)$(COMPILE)

$(OBJ)/%.o: $(GEN)/%.c
	$(call begin,CC)
	$(Q)$(COMPILE)

-include $(OBJECTS:.o=.d)

# Libraries

# Each is one object with its hidden symbols made local, so that no internal name can clash with a program's.
combine = $(LD) -r -o $1 $^ && $(OBJCOPY) --localize-hidden $1
$(BUILD)/lib/librondo.a: $(TRACER_OBJECTS) $(LINKED_OBJECTS)
$(BUILD)/lib/librondo-serial.a: $(SERIAL_OBJECTS)
$(BUILD)/lib/librondo-reader.a: $(CORE_OBJECTS)
$(addprefix $(BUILD)/lib/,librondo.a librondo-serial.a librondo-reader.a):
	$(call begin,AR)
	$(Q)$(call combine,$(OBJ)/$(@F:.a=.o)) && $(OBJCOPY) --globalize-symbol=rondo_tracer $(OBJ)/$(@F:.a=.o)
	$(Q)rm -f $@ && $(AR) rcs $@ $(OBJ)/$(@F:.a=.o)

# It brings no library into a process but libc, and leaves out the doors for --wrap.
$(BUILD)/lib/librondo-preload.so: src/wrap/doors/preload.map $(TRACER_OBJECTS) $(PRELOADED_OBJECTS) $(OBJ)/hooks.o \
                                  $(LIBRARY_PRELOAD_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -static-libgcc -o $@ -Wl,--version-script=$^ $(PRELOAD_ZSTD) $(LIBS) \
	    -Wl,-z,defs,-z,nodelete,--gc-sections,--exclude-libs,ALL

# -lrondo-hooks catches the POSIX calls of shared libraries. A dynamic link finds the script and takes the object. A
# static link, where --wrap already sees every call, finds the empty archive. Build systems repeat libraries and drop
# flags, so the object can be linked twice, and the script lets the link do without --wrap.
$(BUILD)/lib/rondo-hooks.o: $(OBJ)/hooks.o $(call objects,src/wrap/symbols.c src/wrap/redirect.c) \
                            $(LIBRARY_HOOK_OBJECTS)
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

$(BUILD)/include/%.h: include/%.h
	$(call begin,COPY)
	$(Q)cp $< $@

SUBSTITUTE = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@LINK_FLAGS@|$(LINK_FLAGS)|' \
                 -e 's|@SERIAL_LINK_FLAGS@|$(SERIAL_LINK_FLAGS)|'

$(BUILD)/lib/pkgconfig/%.pc: pkgconfig/%.pc.in Makefile config.mk
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) $< >$@

$(BUILD)/share/modulefiles/rondo/$(VERSION): modulefiles/rondo.in config.mk
	$(call begin,GEN)
	$(Q)sed 's|@LOG_DIR@|$(LOG_DIR)|' $< >$@

# Programs

MPI_NAME = $(patsubst -l%,%,$(firstword $(filter -lmpi%,$(MPI_LIBS)) -lmpi))
$(BUILD)/bin/rondo-cc: private WRAPPED = cc
$(BUILD)/bin/rondo-mpicc: private WRAPPED = $(MPICC)
$(BUILD)/bin/rondo-mpicxx: private WRAPPED = $(MPICXX)
$(BUILD)/bin/rondo-mpifort: private WRAPPED = $(MPIFORT)
$(addprefix $(BUILD)/,$(COMPILERS)): $(BUILD)/bin/rondo-%: src/cli/compiler.in Makefile config.mk
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) -e 's|@COMPILER@|$(WRAPPED)|' -e "s|@VARIABLE@|$$(echo $* | tr a-z A-Z)|" \
	    -e 's|@HAS_MPI@|$(if $(filter cc,$*),no,yes)|' -e 's|@MPI_NAME@|$(MPI_NAME)|g' $< >$@ && chmod +x $@

$(BUILD)/bin/rondo: $(CLI_OBJECTS) $(CORE_OBJECTS) $(OBJ)/src/crew/join_alone.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYSIS_LIBS) -lzstd $(LIBS)

$(BUILD)/libexec/rondo/rondo-mpi: $(CLI_OBJECTS) $(CORE_OBJECTS) $(OBJ)/src/crew/join_mpi.o
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MPI_LIBS) $(ANALYSIS_LIBS) -lzstd $(LIBS)

$(BUILD)/libexec/rondo/rondo-replay: $(REPLAY_OBJECTS) $(PLUGIN_HOST_OBJECTS) $(CORE_OBJECTS)
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MPI_LIBS) $(PLUGIN_HOST_LIBS) -lzstd $(LIBS)

# For `rondo replay --record`.
$(BUILD)/libexec/rondo/rondo-replay-traced: $(REPLAY_OBJECTS) $(PLUGIN_HOST_OBJECTS) $(CORE_OBJECTS) \
                                            $(addprefix $(BUILD)/,$(DATA))
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter $(OBJ)/%,$^) -L$(BUILD)/lib \
	    -Wl,@$(BUILD)/lib/rondo.wrap $(LINK_FLAGS) $(MPI_LIBS) $(PLUGIN_HOST_LIBS) $(LIBS)

# Tests

$(UNIT_TESTS): $(BUILD)/%: $(OBJ)/%.o $(filter-out %_test.o,$(UNIT_OBJECTS)) $(CORE_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcunit -lzstd -lm $(LIBS)

$(BUILD)/tests/unit/storage_test: $(OBJ)/src/wrap/storage.o
$(BUILD)/tests/unit/expression_test: $(OBJ)/src/wrap/expression.o

$(BUILD)/yield.so: bench/workloads/yield.c config.mk
	$(call begin,CC)
	$(Q)$(CC) -D_GNU_SOURCE -O2 -shared -fPIC -o $@ $< -ldl

# Tells the scripts in tests/ and bench/ what configure found.
$(BUILD)/tools.sh: config.mk
	$(call begin,GEN)
	$(Q)printf "%s='%s'\n" CC '$(CC)' MPICC '$(MPICC)' MPICXX '$(MPICXX)' MPIFORT '$(MPIFORT)' MPIEXEC '$(MPIEXEC)' \
	    LINT_FLAGS '$(SOURCE_FLAGS) $(CPPFLAGS) $(MPI_CFLAGS)' >$@

all: $(BUILD)/yield.so $(BUILD)/tools.sh

test-programs: all $(UNIT_TESTS)

check: test-programs
	$(Q)BUILD=$(BUILD) tests/run

lint: $(GEN)/mpi_real.def $(GEN)/stamp $(GEN)/config.h $(BUILD)/tools.sh
	$(Q)BUILD=$(BUILD) ANALYZER_NODES=50000 tests/run tests/lint/*.sh

format:
	find include src tests examples bench -name '*.[ch]' -exec clang-format -i {} +
	[ ! -x $(BUILD)/python/bin/ruff ] || \
	    $(BUILD)/python/bin/ruff format -q --no-cache --config python/pyproject.toml python examples bench tests

include mk/bench.mk mk/fuzz.mk

# Installation

install: all
	for file in $(PROGRAMS); do install -D -m 755 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	for file in $(DATA); do install -D -m 644 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	install -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MAN_PAGES)

uninstall:
	for file in $(PROGRAMS) $(DATA); do rm -f '$(DESTDIR)$(prefix)'/$$file; done
	for file in $(notdir $(MAN_PAGES)); do rm -f '$(DESTDIR)$(mandir)'/man1/$$file; done

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf config.mk config.log config.status autom4te.cache
