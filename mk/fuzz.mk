# The fuzzers, and the builds with sanitizers. Each of those is this Makefile again, in a directory of its own.

FUZZERS = trace journal config wrappers strace
FUZZ_CC = clang
ASAN_FLAGS = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# What supplies main(): libFuzzer, or a loop over the files named.
FUZZ_MAIN = $(OBJ)/tests/fuzz/run_files.o
FUZZ_PROGRAMS := $(addprefix $(BUILD)/tests/fuzz/,$(addsuffix _fuzz,$(FUZZERS)))
OBJECTS += $(call objects,tests/fuzz/*.c)

$(BUILD)/tests/fuzz/trace_fuzz: $(call objects,tests/fuzz/exercise.c tests/fuzz/sections.c) $(READER_OBJECTS)
$(BUILD)/tests/fuzz/journal_fuzz: $(call objects,tests/fuzz/exercise.c src/recover/journal_catalog.c \
                                                 src/recover/remote_journals.c src/base/command/parallel.c) $(READER_OBJECTS)
$(BUILD)/tests/fuzz/config_fuzz: $(READER_OBJECTS) \
    $(call objects,$(addprefix src/wrap/core/,settings.c config_file.c environment.c absolute_paths.c))
$(BUILD)/tests/fuzz/wrappers_fuzz: $(filter-out %/main.o,$(GENERATOR_OBJECTS))
$(BUILD)/tests/fuzz/strace_fuzz: $(READER_OBJECTS) \
    $(call objects,src/convert/*.c src/convert/strace/*.c) \
    $(call objects,$(addprefix src/model/events/,analysis.c function_facts.c call_filter.c spill_file.c)) \
    $(call objects,$(addprefix src/base/command/,string_table.c user_regex.c progress_bar.c))
$(FUZZ_PROGRAMS): $(BUILD)/%: $(OBJ)/%.o $(filter %.o,$(FUZZ_MAIN))
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(filter-out %.o,$(FUZZ_MAIN)) -pthread -lzstd -lm $(LIBS)

$(BUILD)/tests/fuzz/forge: $(call objects,tests/fuzz/forge.c tests/fuzz/sections.c) $(READER_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd $(LIBS)

.PHONY: fuzz fuzzers fuzz-programs sanitized
fuzz-programs: $(FUZZ_PROGRAMS)

fuzzers:
	$(Q)$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) MPI_CC=$(FUZZ_CC) WERROR= FUZZ_MAIN=-fsanitize=fuzzer \
	    CFLAGS='$(ASAN_FLAGS) -fsanitize=fuzzer-no-link' fuzz-programs

fuzz: all fuzzers $(BUILD)/tests/fuzz/forge
	$(Q)BUILD=$(BUILD) tests/fuzz/run $(FUZZERS)

sanitized:
	$(Q)$(MAKE) BUILD=$(BUILD)/asan CFLAGS='$(ASAN_FLAGS)' fuzz-programs $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/asan/%)
	$(Q)$(MAKE) BUILD=$(BUILD)/tsan CFLAGS='-O0 -g1 -fsanitize=thread -Wno-tsan' \
	    $(addprefix $(BUILD)/tsan/lib/,librondo-serial.a librondo-hooks.a rondo.wrap)

test-programs: $(BUILD)/tests/fuzz/forge sanitized
