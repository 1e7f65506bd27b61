# The two programs that `rondo replay` runs. See src/replay/recording.h.

REPLAY_OBJECTS := $(call objects,src/replay/*.c src/replay/*/*.c) $(OBJ)/dispatch.o
OBJECTS += $(REPLAY_OBJECTS)
PROGRAMS += $(addprefix libexec/rondo/rondo-,replay replay-traced)

$(REPLAY_OBJECTS): private COMPILER = $(MPI_CC) $(MPI_CFLAGS)

REPLAY_INPUTS := $(REPLAY_OBJECTS) $(PLUGIN_HOST_OBJECTS) $(READER_OBJECTS)

$(BUILD)/libexec/rondo/rondo-replay: $(filter-out %/recording_with_tracer.o,$(REPLAY_INPUTS))
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(MPI_LIBS) $(PLUGIN_HOST_LIBS) -lzstd $(LIBS)

# For `rondo replay --record`.
$(BUILD)/libexec/rondo/rondo-replay-traced: $(filter-out %/recording_without_tracer.o,$(REPLAY_INPUTS)) \
                                            $(addprefix $(BUILD)/,$(DATA))
	$(call begin,LINK)
	$(Q)$(MPI_CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter $(OBJ)/%,$^) -L$(BUILD)/lib \
	    -Wl,@$(BUILD)/lib/rondo.wrap $(LINK_FLAGS) $(MPI_LIBS) $(PLUGIN_HOST_LIBS) $(LIBS)
