# Builds Rondo from what configure wrote to config.mk. $(BUILD) gets the installed layout, so build/bin/rondo-mpicc
# works in place. Programs find the libraries relative to themselves: the layout under the prefix is fixed, and the
# tree can be moved.
#
# Targets: all, check, bench, fuzz, lint, format, install, uninstall, clean, distclean. V=1 shows the commands.

ifneq ($(wildcard config.mk),)
include config.mk
else ifneq ($(filter-out clean distclean format,$(or $(MAKECMDGOALS),all)),)
$(error run `autoreconf -i && ./configure` first, or `./quickstart demo`)
endif

BUILD = build
GEN = $(BUILD)/gen
OBJ = $(BUILD)/obj
.DEFAULT_GOAL = all

Q = $(if $(filter 1,$(V)),,@)
begin = @mkdir -p $(@D)$(if $(Q), && printf '  %-5s %s\n' $1 $@)

SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -Iinclude -Isrc -I$(GEN) -Wall -Wextra
# Partial links and objcopy need machine code, whatever CFLAGS asks for. Binding a call lazily takes kilobytes of stack.
COMPILE = $(COMPILER) $(SOURCE_FLAGS) $(WERROR) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-plt -fvisibility=hidden -fno-lto \
          $(OBJECT_FLAGS) -MMD -MP -c -o $@ $<
COMPILER = $(CC)

objects = $(patsubst %.c,$(OBJ)/%.o,$(wildcard $1))
# A library is one object with its hidden symbols made local, so that no internal name can clash with a program's.
combine = $(LD) -r -o $1 $^ && $(OBJCOPY) --localize-hidden $1

# What the tracer and the readers share.
COMMON_OBJECTS := $(call objects,src/base/*.c src/compress/*.c src/compress/*/*.c src/format/*.c src/format/spool/*.c)
# The public reader, librondo-reader.a.
READER_OBJECTS := $(COMMON_OBJECTS) $(call objects,src/format/reader/*.c src/model/*.c src/model/loops/*.c src/model/visit/*.c)

# Each file in mk/ adds to these: what is compiled, and what is installed with and without the right to execute.
OBJECTS = $(READER_OBJECTS)
PROGRAMS =
DATA = lib/librondo-reader.a $(patsubst %.in,lib/%,$(wildcard pkgconfig/*.in)) $(wildcard include/rondo/*.h) \
       share/modulefiles/rondo/$(VERSION)
MAN_PAGES = $(wildcard docs/man/*.1)
LINK_FLAGS = -Wl,-u,rondo_tracer -lrondo -lrondo-hooks -lzstd
SERIAL_LINK_FLAGS = $(patsubst -lrondo,-lrondo-serial,$(LINK_FLAGS))

.PHONY: all install uninstall clean distclean
.DELETE_ON_ERROR:
.SUFFIXES:

include $(patsubst %,mk/%.mk,generator tracer libraries commands replay tests bench fuzz)

all: $(addprefix $(BUILD)/,$(PROGRAMS) $(DATA))

$(GEN)/config.h: Makefile config.mk
	$(call begin,GEN)
	$(Q)printf '#define %s "%s"\n' RONDO_VERSION '$(VERSION)' LINK_FLAGS '$(LINK_FLAGS)' \
	    SERIAL_LINK_FLAGS '$(SERIAL_LINK_FLAGS)' SAVER_PROGRAM '$(GEN)/rondo-saver' >$@
	$(Q)for name in $(DEFINES); do echo "#define $$name 1"; done >>$@

# Objects

$(OBJECTS): Makefile config.mk | $(GEN)/config.h
$(filter-out $(GENERATOR_OBJECTS) $(COMMON_OBJECTS),$(OBJECTS)): | $(GEN)/stamp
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
$(addprefix $(BUILD)/lib/,librondo.a librondo-serial.a librondo-reader.a):
	$(call begin,AR)
	$(Q)$(call combine,$(OBJ)/$(@F:.a=.o)) && $(OBJCOPY) --globalize-symbol=rondo_tracer $(OBJ)/$(@F:.a=.o)
	$(Q)rm -f $@ && $(AR) rcs $@ $(OBJ)/$(@F:.a=.o)

$(BUILD)/include/%.h: include/%.h
	$(call begin,COPY)
	$(Q)cp $< $@

SUBSTITUTE = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@LINK_FLAGS@|$(LINK_FLAGS)|' \
                 -e 's|@SERIAL_LINK_FLAGS@|$(SERIAL_LINK_FLAGS)|'

$(BUILD)/lib/pkgconfig/%.pc: pkgconfig/%.pc.in Makefile config.mk
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) $< >$@

$(BUILD)/share/modulefiles/rondo/$(VERSION): modulefiles/rondo.in config.mk
	$(call begin,GEN)
	$(Q)sed 's|@LOG_DIR@|$(LOG_DIR)|' $< >$@

# Installation

install: all
	for file in $(PROGRAMS); do install -D -m 755 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	for file in $(DATA); do install -D -m 644 $(BUILD)/$$file '$(DESTDIR)$(prefix)'/$$file || exit; done
	install -D -m 644 -t '$(DESTDIR)$(mandir)/man1' $(MAN_PAGES)

uninstall:
	for file in $(PROGRAMS) $(DATA); do rm -f '$(DESTDIR)$(prefix)'/$$file; done
	for file in $(notdir $(MAN_PAGES)); do rm -f '$(DESTDIR)$(mandir)'/man1/$$file; done

clean:
	rm -rf $(BUILD)

distclean: clean
	rm -rf config.mk config.log config.status autom4te.cache
