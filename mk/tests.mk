# The unit tests, and the targets that run tests, linters and formatters.

UNIT_OBJECTS := $(call objects,tests/unit/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
OBJECTS += $(UNIT_OBJECTS)

.PHONY: check check-long test-programs long-test-programs lint lint-inputs format

# A test or a fuzzer links an archive of whole source folders, from which the linker takes only what it uses.
$(BUILD)/tests/%.a:
	$(call begin,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/tracer.a: $(call objects,src/wrap/core/*.c src/wrap/posix/*.c)

$(UNIT_TESTS): $(BUILD)/%: $(OBJ)/%.o $(filter-out %_test.o,$(UNIT_OBJECTS)) $(READER_OBJECTS) $(BUILD)/tests/tracer.a
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcunit -lzstd -lm $(LIBS)

OBJECTS += $(OBJ)/tests/tools/print_profile.o
$(BUILD)/tests/print_profile: $(OBJ)/tests/tools/print_profile.o $(PLUGIN_HOST_OBJECTS) $(READER_OBJECTS) \
    $(call objects,src/analyze/diagnose/*.c src/analyze/stats/*.c src/analyze/times/*.c) \
    $(OBJ)/src/base/command/parallel_without_mpi.o
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYSIS_LIBS) -lzstd $(LIBS)

$(BUILD)/tests/filter.a: $(filter-out %_with_mpi.o, \
                                      $(call objects,src/convert/filter/*.c src/model/*/*.c src/base/command/*.c))
$(BUILD)/tests/unit/filter_test: $(BUILD)/tests/filter.a

$(BUILD)/tests/watch_stalls: tests/tools/watch_stalls.c tests/programs/check.h $(CONFIG)
	$(call begin,CC)
	$(Q)$(CC) -D_GNU_SOURCE -O2 -pthread -o $@ $<

$(BUILD)/yield.so: bench/workloads/yield_when_polling.c $(CONFIG)
	$(call begin,CC)
	$(Q)$(CC) -D_GNU_SOURCE -O2 -shared -fPIC -o $@ $< -ldl

# Tells the scripts in tests/ and bench/ what configure found. They use the MPI that TEST_MPI names, or the default.
tools_of = MPI=$1 $(foreach tool,MPICC MPICXX MPIFORT MPIEXEC,$(tool)='$($1.$(tool))')
LINT_FLAGS = $(SOURCE_FLAGS) $(CPPFLAGS) $(call mpi_flags,$(DEFAULT_MPI))
$(BUILD)/tools.sh: $(CONFIG) Makefile
	$(call begin,GEN)
	$(Q)printf '%s\n' "CC='$(CC)' LINT_FLAGS='$(LINT_FLAGS)' MPIS='$(strip $(MPIS))'" 'case $${TEST_MPI-}. in' \
	    $(foreach mpi,$(MPIS),"($(mpi).$(if $(filter $(DEFAULT_MPI),$(mpi)), | .)) $(call tools_of,$(mpi)) ;;") \
	    '*) echo "TEST_MPI is not among $$MPIS" >&2 && false ;;' esac >$@

all: $(BUILD)/yield.so $(BUILD)/tools.sh

test-programs: all $(UNIT_TESTS) $(BUILD)/tests/print_profile $(BUILD)/tests/watch_stalls $(BUILD)/bench/simulate
long-test-programs: test-programs
lint-inputs: $(GEN)/$(DEFAULT_MPI)/mpi_real.def $(GEN)/mpis.def $(GEN)/stamp $(GEN)/config.h $(BUILD)/tools.sh

check: test-programs
	$(Q)BUILD=$(BUILD) tests/run

check-long: long-test-programs
	$(Q)BUILD=$(BUILD) tests/run tests/long

lint: lint-inputs
	$(Q)BUILD=$(BUILD) tests/run tests/lint

format:
	find include src python tests examples bench -name '*.[ch]' -exec clang-format -i {} +
	[ ! -x $(BUILD)/python/bin/ruff ] || \
	    $(BUILD)/python/bin/ruff format -q --no-cache --config python/pyproject.toml python examples bench packaging tests
