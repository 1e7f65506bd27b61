# What lets other build systems and modules find an installed Rondo, and the tarball of a release.

TRACER_PC_FILES = $(patsubst %,lib/pkgconfig/%.pc,rondo rondo-serial $(MPIS:%=rondo-%))
CMAKE_FILES = lib/cmake/Rondo/RondoConfig.cmake lib/cmake/Rondo/RondoConfigVersion.cmake
DATA += $(TRACER_PC_FILES) lib/pkgconfig/rondo-reader.pc $(CMAKE_FILES) share/modulefiles/rondo/$(VERSION)

SUBSTITUTE = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@READER_LINK_FLAGS@|$(READER_LINK_FLAGS)|'

pc_purpose = $(if $(filter serial,$1),without MPI,for $(or $1,$(DEFAULT_MPI)))
$(addprefix $(BUILD)/,$(TRACER_PC_FILES)): $(BUILD)/lib/pkgconfig/%.pc: packaging/rondo.pc.in Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) -e 's|@NAME@|$*|' -e 's|@LINK_FLAGS@|$(call link_flags,$*)|' \
	    -e 's|@PURPOSE@|$(call pc_purpose,$(patsubst rondo-%,%,$(filter rondo-%,$*)))|' $< >$@

$(BUILD)/lib/pkgconfig/rondo-reader.pc: packaging/rondo-reader.pc.in Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) $< >$@

$(addprefix $(BUILD)/,$(CMAKE_FILES)): $(BUILD)/lib/cmake/Rondo/%: packaging/%.in Makefile $(CONFIG)
	$(call begin,GEN)
	$(Q)$(SUBSTITUTE) -e 's|@CMAKE_LINK_FLAGS@|$(call link_flags,rondo-$${Rondo_MPI})|' \
	    -e 's|@SERIAL_LINK_FLAGS@|$(call link_flags,rondo-serial)|' $< >$@

$(BUILD)/share/modulefiles/rondo/$(VERSION): packaging/modulefile.in $(CONFIG)
	$(call begin,GEN)
	$(Q)sed 's|@LOG_DIR@|$(LOG_DIR)|' $< >$@

# The tarball has the sources and `configure`, so that it builds without autoconf.
DISTRIBUTED = .ci .clang-format .clang-tidy CHANGELOG.md CONTRIBUTING.md Makefile README README.md config.mk.in \
              configure configure.ac quickstart wrappers.def bench docs examples include m4 mk packaging python src \
              tests
TARBALL = $(dir $(CONFIG))rondo-$(VERSION).tar.gz

configure: configure.ac $(wildcard m4/*.m4)
	autoconf && touch $@

.PHONY: dist
dist: configure
	tar -czf '$(TARBALL)' --sort=name --owner=0 --group=0 --transform 's|^|rondo-$(VERSION)/|S' --exclude=python/build \
	    --exclude='*.egg-info' --exclude=__pycache__ --exclude='.*_cache' $(DISTRIBUTED)
