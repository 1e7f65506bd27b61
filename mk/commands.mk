# The command `rondo`, the compiler wrappers, and the plugins that come with Rondo.

PARALLEL_BACK_ENDS := $(call objects,src/base/command/parallel_*.c)
# The code that hosts a plugin, in `rondo analyze` and in `rondo replay`.
PLUGIN_HOST_OBJECTS := $(filter-out $(PARALLEL_BACK_ENDS),$(call objects,src/base/command/*.c)) \
                       $(call objects,src/model/events/*.c src/analyze/source/*.c src/analyze/plugin/*.c)
CLI_OBJECTS := $(sort $(PLUGIN_HOST_OBJECTS) \
                      $(call objects,src/model/writer/*.c src/model/rewrite/*.c src/analyze/*/*.c src/convert/*/*.c \
                                     src/recover/*.c src/cli/*.c \
                                     src/cli/commands/*.c src/model/outline/*.c))
OBJECTS += $(CLI_OBJECTS) $(PARALLEL_BACK_ENDS)
COMPILERS = $(addprefix bin/rondo-,cc mpicc mpicxx mpifort)
PROGRAMS += bin/rondo $(COMPILERS) libexec/rondo/rondo-mpi
PLUGIN_HOST_LIBS = $(LIBDW_LIBS) $(DEMANGLER_LIBS) -ljansson -ldl -lm
ANALYSIS_LIBS = -pthread $(OTF2_LIBS) $(PLUGIN_HOST_LIBS)
DATA += $(patsubst examples/plugins/%.c,lib/rondo/%.so,$(wildcard examples/plugins/*.c))

$(OBJ)/src/cli/commands/plugin_template.o: examples/plugins/count.c
$(OBJ)/src/base/command/parallel_with_mpi.o: private COMPILER = $(MPI_CC) $(MPI_CFLAGS)
$(OBJ)/src/analyze/report/report.o: src/analyze/report/report.css src/analyze/report/report.js

$(BUILD)/lib/rondo/%.so: examples/plugins/%.c $(wildcard include/rondo/*.h) config.mk
	$(call begin,CC)
	$(Q)$(CC) -std=c11 -Iinclude -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

MPI_NAME = $(patsubst -l%,%,$(firstword $(filter -lmpi%,$(MPI_LIBS)) -lmpi))
$(BUILD)/bin/rondo-cc: private WRAPPED = cc
$(BUILD)/bin/rondo-mpicc: private WRAPPED = $(MPICC)
$(BUILD)/bin/rondo-mpicxx: private WRAPPED = $(MPICXX)
$(BUILD)/bin/rondo-mpifort: private WRAPPED = $(MPIFORT)
$(addprefix $(BUILD)/,$(COMPILERS)): $(BUILD)/bin/rondo-%: src/cli/compiler_wrapper.in Makefile config.mk
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) -e 's|@COMPILER@|$(WRAPPED)|' -e "s|@VARIABLE@|$$(echo $* | tr a-z A-Z)|" \
	    -e 's|@HAS_MPI@|$(if $(filter cc,$*),no,yes)|' -e 's|@MPI_NAME@|$(MPI_NAME)|g' $< >$@ && chmod +x $@

$(BUILD)/bin/rondo: $(CLI_OBJECTS) $(READER_OBJECTS) $(OBJ)/src/base/command/parallel_without_mpi.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYSIS_LIBS) -lzstd $(LIBS)

$(BUILD)/libexec/rondo/rondo-mpi: $(CLI_OBJECTS) $(READER_OBJECTS) $(OBJ)/src/base/command/parallel_with_mpi.o
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MPI_LIBS) $(ANALYSIS_LIBS) -lzstd $(LIBS)
