# The benchmarks. docs/performance.md explains BENCH_FLAGS and the variables that name peers.

BENCH_TOOLS := $(addprefix $(BUILD)/bench/,simulate read)

$(BUILD)/bench/simulate: $(call objects,bench/tools/puppet.c bench/tools/*_job.c)
$(BENCH_TOOLS): $(BUILD)/bench/%: $(OBJ)/bench/tools/%.o $(CORE_OBJECTS)
	$(call begin,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lzstd -lm $(LIBS)

test-programs: $(BENCH_TOOLS)

.PHONY: bench
bench: all $(BENCH_TOOLS)
	$(Q)BUILD=$(BUILD) bench/run $(BENCH_FLAGS) $(if $(DARSHAN),--darshan '$(DARSHAN)') \
	    $(if $(RECORDER),--recorder '$(RECORDER)') $(if $(PILGRIM),--pilgrim '$(PILGRIM)')
