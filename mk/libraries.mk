# The entry points of HDF5 and PnetCDF, which are parts of the generated library_stubs.c.
# src/wrap/interpose/libraries/entry_point.h explains the three ways in which they are linked.

LIBRARY_BINDING_OBJECTS := $(call objects,src/wrap/interpose/libraries/resolve_real.c)
LIBRARY_HOOK_OBJECTS := $(LIBRARY_BINDING_OBJECTS) $(call objects,src/wrap/interpose/libraries/relinked.c) \
                        $(OBJ)/library_list.o $(OBJ)/library_entry_points.o
LIBRARY_PRELOAD_OBJECTS := $(LIBRARY_BINDING_OBJECTS) $(OBJ)/library_names.o
LIBRARY_PARTS := $(patsubst %,$(OBJ)/library_%.o,entry_points list hdf5 pnetcdf)
PROGRAMS += libexec/rondo/static-libraries
DATA += lib/rondo-hdf5.o lib/rondo-pnetcdf.o
OBJECTS += $(call objects,src/wrap/interpose/libraries/*.c)

$(BUILD)/lib/librondo-preload.so: $(LIBRARY_PRELOAD_OBJECTS)
$(BUILD)/lib/rondo-hooks.o: $(LIBRARY_HOOK_OBJECTS)

# A thousand entry points of three lines each gain nothing from debugging information or more optimisation.
$(LIBRARY_PARTS): $(OBJ)/library_%.o: $(GEN)/library_stubs.c Makefile $(CONFIG) | $(GEN)/config.h
	$(call begin,CC)
	$(Q)$(COMPILE) -DPART_$* -O1 -g0

-include $(LIBRARY_PARTS:.o=.d)

$(OBJ)/library_names.o: $(OBJ)/library_entry_points.o
	$(call begin,COPY)
	$(Q){ echo '# old new' && $(NM) $< | sed -n 's/.* \(rondo_entry_\(.*\)\)/\1 \2/p'; } >$(@:.o=.txt)
	$(Q)$(OBJCOPY) --redefine-syms=$(@:.o=.txt) $< $@

$(BUILD)/lib/rondo-hdf5.o $(BUILD)/lib/rondo-pnetcdf.o: $(BUILD)/lib/rondo-%.o: $(OBJ)/library_%.o
	$(call begin,COPY)
	$(Q)cp $< $@

$(BUILD)/libexec/rondo/static-libraries: src/wrap/interpose/libraries/static-libraries.sh
	$(call begin,COPY)
	$(Q)cp $< $@ && chmod +x $@
