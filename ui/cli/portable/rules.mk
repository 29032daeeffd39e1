# `make portable`: the ordinary objects, those of the folders named portable, and every library, in one static file.
PORTABLE_OBJECTS := $(PORTABLE_SOURCES:%.c=obj/%.o)
PORTABLE_WRAPS = main dlopen getpwuid_r getpwnam_r newlocale
# The parts of the C library are left to the compiler.
PORTABLE_LIBS = $(sort $(filter-out -lm -ldl -lrt -lpthread -lutil, \
	$(filter -l%,$(shell $(PKG_CONFIG) --static --libs $(MODULES)) $(OWN_LIBS) -lzstd)))

.PHONY: portable
portable: pfmtop-portable

pfmtop-portable: $(filter-out obj/src/symbols/shared_library.o,$(OBJECTS)) $(PORTABLE_OBJECTS) obj/portable/embedded.s
	$(call quiet,LINK) $(CC) -static-pie -pthread $(CFLAGS) $(LDFLAGS) -Wl,--strip-debug $(PORTABLE_WRAPS:%=-Wl,--wrap=%) \
		-o $@ $^ -Wl,--start-group $(PORTABLE_LIBS) -lm -Wl,--end-group

# Made anew each time, since the libraries may have been upgraded.
obj/portable/embedded.s: $(srcdir)/ui/cli/portable/embedded.sh portable-libraries
	@mkdir -p $(@D)
	$(call quiet,GEN) $< $(@D) $(srcdir)/LICENSE '$(CC)' c gcc $(PORTABLE_LIBS:-l%=%) >$@

.PHONY: portable-libraries
-include $(PORTABLE_OBJECTS:.o=.d)
