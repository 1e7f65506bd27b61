# The fuzzers, and the builds with sanitizers. Each such build runs make again, with its own BUILD directory and CFLAGS.

FUZZERS = trace journal config wrappers strace
FUZZ_CC = clang
ASAN_FLAGS = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# What supplies main(): libFuzzer, or a loop over the files named.
FUZZ_MAIN = $(OBJ)/tests/fuzz/run_files.o
FUZZ_PROGRAMS := $(addprefix $(BUILD)/tests/fuzz/,$(addsuffix _fuzz,$(FUZZERS)))
OBJECTS += $(call objects,tests/fuzz/*.c)

FUZZ_HELPERS := $(filter-out %_fuzz.o %/run_files.o %/repack_trace.o,$(call objects,tests/fuzz/*.c))
FUZZ_COMMAND_OBJECTS := $(filter-out %_with_mpi.o,$(call objects,src/base/command/*.c src/model/events/*.c \
                                                    src/model/outline/*.c src/model/writer/*.c src/convert/strace/*.c \
                                                    src/recover/*.c))

$(BUILD)/tests/commands.a: $(FUZZ_HELPERS) $(FUZZ_COMMAND_OBJECTS)
$(addprefix $(BUILD)/tests/fuzz/,trace_fuzz journal_fuzz strace_fuzz): $(READER_OBJECTS) $(BUILD)/tests/commands.a
$(BUILD)/tests/fuzz/config_fuzz: $(READER_OBJECTS) $(BUILD)/tests/tracer.a
$(BUILD)/tests/fuzz/wrappers_fuzz: $(filter-out %/main.o,$(GENERATOR_OBJECTS))
$(FUZZ_PROGRAMS): $(BUILD)/%: $(OBJ)/%.o $(filter %.o,$(FUZZ_MAIN))
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(filter-out %.o,$(FUZZ_MAIN)) -pthread -ljansson -lzstd -lm $(LIBS)

$(BUILD)/tests/fuzz/repack_trace: $(OBJ)/tests/fuzz/repack_trace.o $(READER_OBJECTS) $(BUILD)/tests/commands.a
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd -lm $(LIBS)

.PHONY: fuzz fuzzers fuzz-programs sanitized
fuzz-programs: $(FUZZ_PROGRAMS)

fuzzers:
	$(Q)$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) WERROR= FUZZ_MAIN=-fsanitize=fuzzer \
	    CFLAGS='$(ASAN_FLAGS) -fsanitize=fuzzer-no-link' fuzz-programs

fuzz: all fuzzers $(BUILD)/tests/fuzz/repack_trace
	$(Q)BUILD=$(BUILD) tests/fuzz/run $(FUZZERS)

sanitized:
	$(Q)$(MAKE) BUILD=$(BUILD)/asan CFLAGS='$(ASAN_FLAGS)' fuzz-programs $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/asan/%)
	$(Q)$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O0 -g1 -fsanitize=thread -Wno-tsan' \
	    $(addprefix $(BUILD)/tsan/lib/,librondo-serial.a librondo-hooks.a rondo.wrap) $(BUILD)/tsan/bin/rondo

test-programs: $(BUILD)/tests/fuzz/repack_trace
long-test-programs: sanitized
