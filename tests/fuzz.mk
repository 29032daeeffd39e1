# The targets in tests/fuzz: under a seeded driver for `make check`, and under libFuzzer for `make fuzz`.
FUZZ_NAMES := $(basename $(notdir $(call sources_in,tests/fuzz/targets/*.c)))
FUZZ_DRIVEN := $(FUZZ_NAMES:%=obj/tests/fuzz/targets/%)
FUZZ_SHARED := $(addprefix obj/tests/fuzz/,checksums.o fuzz.o recording_edits.o replay_seeks.o) obj/libpfmtop.a
FUZZ_LINK = $(call quiet,LINK) $(CC) -pthread $(CFLAGS) $(LDFLAGS) $(FUZZ_LDFLAGS) -o $@ $^ $(OWN_LIBS)
FUZZ_CC = clang
SECONDS = 120

.PHONY: fuzz

check-programs: $(FUZZ_DRIVEN) obj/tests/fuzz/fix_checksums

$(FUZZ_DRIVEN): %: %.o obj/tests/fuzz/seeded_driver.o obj/tests/fuzz/libfuzzer_entry.o $(FUZZ_SHARED)
	$(FUZZ_LINK)

$(FUZZ_DRIVEN:=-fuzzer): %-fuzzer: %.o obj/tests/fuzz/libfuzzer_entry.o $(FUZZ_SHARED)
	$(FUZZ_LINK) -fsanitize=fuzzer

obj/tests/fuzz/fix_checksums: obj/tests/fuzz/fix_checksums.o $(FUZZ_SHARED)
	$(FUZZ_LINK)

obj/tests/fuzz/targets/events obj/tests/fuzz/targets/events-fuzzer: \
	FUZZ_LDFLAGS = -Wl,--wrap=sysfs_list_pmu_files,--wrap=sysfs_read_pmu_file

# `make fuzz ONLY=replay SECONDS=600` runs the targets whose names contain that, for so long each, in a third build.
# Each keeps its corpus, and any input that fails, in obj/fuzzing/runs/NAME.
FUZZ_CHOSEN = $(strip $(foreach name,$(FUZZ_NAMES),$(if $(findstring $(or $(ONLY),$(name)),$(name)),$(name))))
fuzz:
	$(if $(FUZZ_CHOSEN),,$(error no fuzz target has '$(ONLY)' in its name; choose among $(FUZZ_NAMES)))
	@mkdir -p obj/fuzzing
	@cd obj/fuzzing && { test -e Makefile || \
		$(CONFIGURE) CC='$(FUZZ_CC)' CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'; }
	@$(MAKE) --no-print-directory -C obj/fuzzing $(FUZZ_CHOSEN:%=obj/tests/fuzz/targets/%-fuzzer)
	@for name in $(FUZZ_CHOSEN); do \
		echo "  FUZZ $$name"; run=obj/fuzzing/runs/$$name; \
		$(PYTHON) -B $(srcdir)/tests/fuzz/seeds.py $$name $$run && mkdir -p $$run/corpus && \
		(cd $$run && ../../obj/tests/fuzz/targets/$$name-fuzzer -max_total_time=$(SECONDS) -max_len=4096 \
			-len_control=20 -timeout=25 corpus seeds) || exit 1; \
	done

-include $(patsubst %.c,obj/%.d,$(call sources_in,tests/fuzz/*.c tests/fuzz/targets/*.c))
