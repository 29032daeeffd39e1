# `make portable`: the ordinary objects, those of the folders named portable, and every library, in one static file.
PORTABLE_OBJECTS := $(PORTABLE_SOURCES:%.c=obj/%.o)
ELFUTILS_TREES = obj/src/symbols/portable/elfutils_trees.o
PORTABLE_WRAPS = main dlopen getpwuid_r getpwnam_r newlocale
# The parts of the C library are left to the compiler.
PORTABLE_LIBS = $(sort $(filter-out -lm -ldl -lrt -lpthread -lutil, \
	$(filter -l%,$(shell $(PKG_CONFIG) --static --libs $(MODULES)) $(OWN_LIBS) -lzstd)))

.PHONY: portable
portable: pfmtop-portable

pfmtop-portable: $(filter-out obj/src/symbols/shared_library.o $(ELFUTILS_TREES),$(OBJECTS) $(PORTABLE_OBJECTS)) \
		obj/portable/embedded.s obj/portable/lacking.a
	$(call quiet,LINK) $(CC) -static-pie -pthread $(CFLAGS) $(LDFLAGS) -Wl,--strip-debug $(PORTABLE_WRAPS:%=-Wl,--wrap=%) \
		-o $@ $(filter-out %.a,$^) -Wl,--start-group $(PORTABLE_LIBS) -lm -Wl,--end-group obj/portable/lacking.a

# An archive, from which the linker takes only what the libraries have left undefined.
obj/portable/lacking.a: $(ELFUTILS_TREES)
	@mkdir -p $(@D)
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

# Made anew each time, since the libraries may have been upgraded.
obj/portable/embedded.s: $(srcdir)/ui/cli/portable/embedded.sh portable-libraries
	@mkdir -p $(@D)
	$(call quiet,GEN) $< $(@D) $(srcdir)/LICENSE '$(CC)' c gcc $(PORTABLE_LIBS:-l%=%) >$@

.PHONY: portable-libraries
-include $(PORTABLE_OBJECTS:.o=.d)
