# The command `rondo`, the compiler wrappers, and the plugins that come with Rondo.

PARALLEL_BACK_ENDS := $(call objects,src/base/command/parallel_*.c)
# The code that hosts a plugin, in `rondo analyze` and in `rondo replay`.
PLUGIN_HOST_OBJECTS := $(filter-out $(PARALLEL_BACK_ENDS),$(call objects,src/base/command/*.c)) \
                       $(call objects,src/model/events/*.c src/analyze/source/*.c src/analyze/plugin/*.c)
CLI_OBJECTS := $(sort $(PLUGIN_HOST_OBJECTS) \
                      $(call objects,src/model/writer/*.c src/model/rewrite/*.c src/analyze/*/*.c src/convert/*/*.c \
                                     src/recover/*.c src/cli/*.c \
                                     src/cli/*/*.c src/model/outline/*.c))
OBJECTS += $(CLI_OBJECTS) $(filter-out %_with_mpi.o,$(PARALLEL_BACK_ENDS))
COMPILERS = $(addprefix bin/rondo-,cc mpicc mpicxx mpifort)
PROGRAMS += bin/rondo $(COMPILERS) libexec/rondo/choose-mpi libexec/rondo/identify-mpi
PLUGIN_HOST_LIBS = $(LIBDW_LIBS) $(DEMANGLER_LIBS) -ljansson -ldl -lm
ANALYSIS_LIBS = -pthread $(OTF2_LIBS) $(ZLIB_LIBS) $(PLUGIN_HOST_LIBS)
DATA += $(patsubst examples/plugins/%.c,lib/rondo/%.so,$(wildcard examples/plugins/*.c))

$(OBJ)/src/cli/commands/plugin_template.o: examples/plugins/count.c
$(OBJ)/src/analyze/report/page_frame.o: src/analyze/report/report.css src/analyze/report/report.js

$(BUILD)/lib/rondo/%.so: examples/plugins/%.c $(wildcard include/rondo/*.h) $(CONFIG)
	$(call begin,CC)
	$(Q)$(CC) -std=c11 -Iinclude -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<

$(addprefix $(BUILD)/,$(COMPILERS)): $(BUILD)/bin/rondo-%: src/cli/compiler_wrapper.in Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)sed -e 's|@LANGUAGE@|$*|' -e 's|@LINK_FLAGS@|$(call link_flags,rondo-$$tracer)|' $< >$@ && chmod +x $@

mpi_library = $(patsubst -l%,%,$(lastword -lmpi $(filter -lmpi%,$($1.LIBS))))
mpi_directory = $(patsubst -L%,%,$(firstword $(filter -L%,$($1.LIBS))))
mpi_row = $1|$($1.FAMILY)|$($1.VERSION)|$(mpi_library)|$(mpi_directory)|$($1.MPICC)|$($1.MPICXX)|$($1.MPIFORT)
$(BUILD)/libexec/rondo/choose-mpi: src/cli/choose-mpi.in Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)sed 's,@MPIS@,$(subst \n ,\n,$(foreach mpi,$(MPIS),$(call mpi_row,$(mpi))\n)),; s/\n\(.\)$$/\1/' $< >$@
	$(Q)chmod +x $@

$(BUILD)/libexec/rondo/identify-mpi: src/cli/identify-mpi.sh
	$(call begin,COPY)
	$(Q)cp $< $@ && chmod +x $@

$(BUILD)/bin/rondo: $(CLI_OBJECTS) $(READER_OBJECTS) $(OBJ)/src/base/command/parallel_without_mpi.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYSIS_LIBS) -lzstd $(LIBS)
