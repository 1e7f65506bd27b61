# The unit tests, and the targets that run tests, linters and formatters.

UNIT_OBJECTS := $(call objects,tests/unit/*.c)
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
OBJECTS += $(UNIT_OBJECTS)

.PHONY: check test-programs lint format

$(UNIT_TESTS): $(BUILD)/%: $(OBJ)/%.o $(filter-out %_test.o,$(UNIT_OBJECTS)) $(READER_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcunit -lzstd -lm $(LIBS)

$(BUILD)/tests/unit/storage_test: $(OBJ)/src/wrap/posix/file_system_info.o
$(BUILD)/tests/unit/expression_test: $(OBJ)/src/wrap/core/regex.o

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
	find include src python tests examples bench -name '*.[ch]' -exec clang-format -i {} +
	[ ! -x $(BUILD)/python/bin/ruff ] || \
	    $(BUILD)/python/bin/ruff format -q --no-cache --config python/pyproject.toml python examples bench tests
