# Builds Rondo from what configure wrote to config.mk. $(BUILD) gets the installed layout, so build/bin/rondo-mpicc
# works in place. Programs find the libraries relative to themselves: the layout under the prefix is fixed, and the
# tree can be moved.
#
# Targets: all, check, bench, fuzz, lint, format, dist, install, uninstall, clean, distclean. V=1 shows the commands.

CONFIG = config.mk
include $(wildcard $(CONFIG))
ifeq ($(MPIS),)
ifneq ($(filter-out clean distclean format,$(or $(MAKECMDGOALS),all)),)
$(error run `./configure` first, after `autoconf` in a checkout, or run `./quickstart demo`)
endif
endif

BUILD = build
GEN = $(BUILD)/gen
OBJ = $(BUILD)/obj
.DEFAULT_GOAL = all

Q = $(if $(filter 1,$(V)),,@)
begin = @mkdir -p $(@D)$(if $(Q), && printf '  %-5s %s\n' $1 $@)

SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Isrc -I$(GEN) -Wall -Wextra
# Partial links and objcopy need machine code, whatever CFLAGS asks for. Binding a call lazily takes kilobytes of stack.
COMPILE_FLAGS = $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-plt -fvisibility=hidden -fno-lto \
                $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<
COMPILE = $(CC) $(COMPILE_FLAGS)

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $1))
# A library is one object with its hidden symbols made local, so that no internal name can clash with a program's.
combine = $(LD) -r -o $1 $^ && $(OBJCOPY) --localize-hidden $1

# What the tracer and the readers share.
COMMON_OBJECTS := $(call objects,src/base/*.c src/compress/*.c src/compress/*/*.c src/format/*.c src/format/spool/*.c)
# The public reader, librondo-reader.a.
READER_OBJECTS := $(COMMON_OBJECTS) $(call objects,src/format/reader/*.c src/model/*.c src/model/loops/*.c src/model/visit/*.c)

# Each file in mk/ adds to these: what is compiled, and what is installed as a program, a symbolic link or data.
OBJECTS = $(READER_OBJECTS)
PROGRAMS =
LINKS =
DATA = lib/librondo-reader.a $(wildcard include/rondo/*.h)
MAN_PAGES = $(wildcard docs/man/*.1)
# The flags that link a tracer: rondo-serial, or one of those for an MPI.
link_flags = $(strip -Wl,-u,rondo_tracer -l$1 -lrondo-hooks -lzstd $(SYSTEM_LIBS))
READER_LINK_FLAGS = $(strip -lrondo-reader -lzstd $(SYSTEM_LIBS))

.PHONY: all install uninstall clean distclean
.DELETE_ON_ERROR:
.SUFFIXES:

include $(patsubst %,mk/%.mk,generator tracer libraries commands mpi packaging tests bench fuzz)

all: $(addprefix $(BUILD)/,$(PROGRAMS) $(LINKS) $(DATA))

$(GEN)/config.h: Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)printf '#define %s "%s"\n' RONDO_VERSION '$(VERSION)' LINK_FLAGS '$(call link_flags,rondo-%s)' \
	    READER_LINK_FLAGS '$(READER_LINK_FLAGS)' SAVER_PROGRAM '$(GEN)/rondo-saver' >$@
	$(Q)for name in $(DEFINES); do echo "#define $$name 1"; done >>$@

# Objects

$(OBJECTS): Makefile $(CONFIG) | $(GEN)/config.h
$(filter-out $(COMMON_OBJECTS),$(OBJECTS)): | $(GEN)/stamp $(GEN)/mpis.def
$(OBJ)/src/format/zstd_dictionary.o: src/format/zstd_dictionary.txt

$(OBJ)/%.o: %.c
	$(call begin,CC)
	$(Q)$(COMPILE)

$(OBJ)/%.o: $(GEN)/%.c
	$(call begin,CC)
	$(Q)$(COMPILE)

-include $(OBJECTS:.o=.d)

# Libraries

$(BUILD)/lib/librondo-reader.a: $(READER_OBJECTS)
$(patsubst %,$(BUILD)/lib/librondo-%.a,reader serial $(MPIS)):
	$(call begin,AR)
	$(Q)$(call combine,$(OBJ)/$(@F:.a=.o)) && $(OBJCOPY) --globalize-symbol=rondo_tracer $(OBJ)/$(@F:.a=.o)
	$(Q)rm -f $@ && $(AR) rcs $@ $(OBJ)/$(@F:.a=.o)

$(BUILD)/include/%.h: include/%.h
	$(call begin,COPY)
	$(Q)cp $< $@

# Installation

install: all
	for file in $(PROGRAMS); do install -D -m 755 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	for file in $(DATA); do install -D -m 644 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	for file in $(LINKS); do cp -Pf $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	install -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MAN_PAGES)

uninstall:
	for file in $(PROGRAMS) $(LINKS) $(DATA); do rm -f '$(DESTDIR)$(prefix)'/$$file; done
	for file in $(notdir $(MAN_PAGES)); do rm -f '$(DESTDIR)$(mandir)'/man1/$$file; done

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf $(addprefix $(dir $(CONFIG)),config.mk config.log config.status autom4te.cache)
