# The benchmarks. bench/run lists the variables, which reach it through the environment.

BENCH_TOOLS := $(addprefix $(BUILD)/bench/,simulate time_reader compression_stages)
OBJECTS += $(call objects,bench/tools/*.c)

# The sources without a main() are parts of the simulator.
$(BUILD)/bench/simulate: \
    $(filter-out $(BENCH_TOOLS:$(BUILD)/bench/%=$(OBJ)/bench/tools/%.o),$(call objects,bench/tools/*.c))
$(BENCH_TOOLS): $(BUILD)/bench/%: $(OBJ)/bench/tools/%.o $(READER_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd -lm $(LIBS)

test-programs: $(BENCH_TOOLS)

.PHONY: bench
bench: all $(BENCH_TOOLS)
	$(Q)BUILD=$(BUILD) bench/run $(PARTS)
