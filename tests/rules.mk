# The tests' part of the Makefile. doc/testing.md describes the targets.
UNIT_SOURCES := $(filter-out $(if $(HAVE_BPF),,%/test_amounts.c),$(call sources_in,tests/unit/*.c))
UNITS := $(UNIT_SOURCES:%.c=obj/%)
WORKLOADS := $(patsubst %.c,obj/%,$(call sources_in,tests/workloads/*.c))
BENCHES := $(patsubst %.c,obj/%,$(call sources_in,tests/bench/*.c))
DRIVERS := $(patsubst %.c,obj/%,$(call sources_in,tests/drivers/*.c))
CONFIGURE = $(abspath $(srcdir))/configure -q --enable-werror
RUN_SUITES = $(PYTHON) -B $(srcdir)/tests/run.py
SANITIZED = obj/sanitized
SANITIZE = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: check check-quick check-pmu check-names check-python check-threads check-programs distcheck bench soak workloads sanitized lint format man

obj/libpfmtop.a: $(filter-out obj/ui/cli/main.o,$(OBJECTS))
	$(call quiet,AR) rm -f $@ && $(AR) rcs $@ $^

$(UNITS): obj/%: obj/%.o obj/libpfmtop.a
	$(call quiet,LINK) $(CC) -pthread $(CFLAGS) $(LDFLAGS) $(WRAPS) -o $@ $^ $$($(PKG_CONFIG) --libs cmocka) $(OWN_LIBS)

obj/tests/unit/test_large_machine: WRAPS = -Wl,--wrap=getpagesize

# Bound at start-up, so that no lazy binding adds a fault to a known answer.
$(WORKLOADS): obj/%: obj/%.o
	$(call quiet,LINK) $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,-z,now -o $@ $^ -lutil -ldl

workloads: $(WORKLOADS)

check-programs: pfmtop $(UNITS) $(DRIVERS)

# A second build, with warnings as errors. It needs a source tree that has not been configured itself.
sanitized:
	@mkdir -p $(SANITIZED)
	@cd $(SANITIZED) && { test -e Makefile || $(CONFIGURE) CC='$(CC)' CFLAGS='$(SANITIZE)'; }
	@$(MAKE) --no-print-directory -C $(SANITIZED) check-programs

# `make check ONLY=test_screen` runs the tests whose names contain that.
check: check-programs workloads sanitized obj/compile_flags.txt
	$(RUN_SUITES) $(ONLY)

# The unit tests, the cheap static checks and a few runs of the program: those marked @quick. Needs no second build.
check-quick: pfmtop $(UNITS) workloads
	$(RUN_SUITES) --quick

check-pmu: check-programs workloads sanitized
	$(RUN_SUITES) test_guest

# The code of every name that perf lists against perf's own, on each model of the x86 guest.
check-names: pfmtop $(DRIVERS) workloads
	$(PYTHON) -B $(srcdir)/tests/e2e/names_vs_perf.py -v $(ONLY:%=-k %)

# The tests of Python on conda-forge's builds, which micromamba fetches into conda/, and against py-spy.
check-python: pfmtop
	$(PYTHON) -B $(srcdir)/tests/e2e/pythons.py -v $(ONLY:%=-k %)

# The sanitized tests once more, under ThreadSanitizer.
# After fork(), though not _Fork(), it would start a thread in the command, which the tests would count.
check-threads: check-programs workloads
	@$(MAKE) --no-print-directory sanitized SANITIZED=obj/threads SANITIZE='-O1 -g -fsanitize=thread -Dfork=_Fork'
	SANITIZED=obj/threads $(RUN_SUITES) $(or $(ONLY),Sanitized)

# `make distcheck LIBPROC2=PREFIX` also tests against the libproc2 that is installed there.
distcheck:
	@$(srcdir)/tests/tools/distcheck-needs
	@$(MAKE) --no-print-directory all deb portable workloads
	LIBPROC2='$(abspath $(LIBPROC2))' $(PYTHON) -B $(srcdir)/tests/e2e/distcheck.py -v $(ONLY:%=-k %)

soak: pfmtop workloads
	@$(PYTHON) -B $(srcdir)/tests/soak.py $(MINUTES)

$(BENCHES) $(DRIVERS): obj/%: obj/%.o obj/libpfmtop.a
	$(call quiet,LINK) $(CC) -pthread $(CFLAGS) $(LDFLAGS) -o $@ $^ $(OWN_LIBS)

# `make bench ONLY=counting` makes only that comparison.
bench: pfmtop workloads $(BENCHES) $(DRIVERS)
	@obj/tests/bench/catalog_search
	@$(PYTHON) -B $(srcdir)/tests/bench/compare.py $(ONLY)

# With the analyzer at clang's own depth.
lint: obj/compile_flags.txt obj/system_calls.inc obj/sets.inc $(if $(HAVE_BPF),obj/bpf_programs.inc obj/bpf_waits.inc)
	ANALYZER_NODES=225000 $(RUN_SUITES) test_lint

obj/compile_flags.txt: Makefile
	@mkdir -p $(@D)
	@printf '%s\n' $(OWN_CPPFLAGS) $(WARNINGS) >$@

format:
	cd $(srcdir) && find src events ui tests -name '*.[ch]' -exec clang-format-14 -i {} +

man: pfmtop
	./pfmtop --help | $(PYTHON) $(srcdir)/tests/tools/manual.py $(srcdir)/doc/pfmtop.1

-include $(UNITS:=.d) $(WORKLOADS:=.d) $(BENCHES:=.d) $(DRIVERS:=.d)
-include $(srcdir)/tests/fuzz.mk
