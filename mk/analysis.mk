# The analyses, and the plugins that come with Rondo.

JOIN_OBJECTS := $(call objects,src/crew/join_*.c)
# What a plugin needs, in `rondo analyze` or beside a replay.
PLUGIN_HOST_OBJECTS := $(call objects,src/analyze/*.c src/plugin/*.c src/crew/crew.c)
ANALYSIS_OBJECTS := $(PLUGIN_HOST_OBJECTS) \
                    $(call objects,$(patsubst %,src/%/*.c,counters diagnose export graph report rewrite strace))
PLUGIN_HOST_LIBS = $(LIBDW_LIBS) $(DEMANGLER_LIBS) -ljansson -ldl -lm
ANALYSIS_LIBS = -pthread $(OTF2_LIBS) $(PLUGIN_HOST_LIBS)
DATA += $(patsubst examples/plugins/%.c,lib/rondo/%.so,$(wildcard examples/plugins/*.c))

$(OBJ)/src/cli/plugin_template.o: examples/plugins/count.c
$(OBJ)/src/report/report.o: src/report/page.css src/report/page.js

$(BUILD)/lib/rondo/%.so: examples/plugins/%.c $(wildcard include/rondo/*.h) config.mk
	$(call begin,CC)
	$(Q)$(CC) -std=c11 -Iinclude -Wall -Wextra $(WERROR) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -shared -fPIC -o $@ $<
