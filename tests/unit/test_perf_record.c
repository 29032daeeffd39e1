/* Records that only other hardware gives, built by hand and followed to the words on the screen. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/profile/analysis/profile_builder.h"
#include "tests/unit/unit.h"
#include "ui/table/profile/profile_summary.h"

#define WITH_DATA (PERF_SAMPLE_IP | RECORD_SAMPLE_ID | PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC)
#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
#define NUMBERED(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, level))

static char near_table[4096], far_table[4096];

static struct perf_record *decode_load(const void *address, uint64_t weight, uint64_t source)
{
	struct {
		struct perf_event_header header;
		uint64_t ip;
		pid_t pid, tid;
		uint64_t time_ns, address, weight, source;
	} raw = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof raw },
		  (uintptr_t)decode_load,
		  getpid(),
		  getpid(),
		  clock_now(),
		  (uintptr_t)address,
		  weight,
		  source };

	return perf_record_decode(&raw.header, WITH_DATA);
}

static void old_and_new_data_sources_give_their_level(void **state)
{
	static const struct {
		uint64_t source;
		enum memory_level level;
	} cases[] = {
		{ PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA), LEVEL_UNKNOWN },
		{ HIT(L1), LEVEL_L1 },
		{ HIT(LFB), LEVEL_FILL_BUFFER },
		{ HIT(L2), LEVEL_L2 },
		{ HIT(L3), LEVEL_L3 },
		{ HIT(LOC_RAM), LEVEL_RAM },
		{ HIT(REM_RAM1), LEVEL_REMOTE_RAM },
		{ HIT(REM_CCE2), LEVEL_REMOTE_CACHE },
		{ HIT(UNC), LEVEL_DEVICE },
		{ PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVL, L1), LEVEL_MISS },
		/* Zen 3's cache of the same node. */
		{ HIT(L3) | PERF_MEM_S(LVL, REM_CCE1) | PERF_MEM_S(LVLNUM, ANY_CACHE), LEVEL_L3 },
		{ NUMBERED(L2), LEVEL_L2 },
		{ NUMBERED(L4), LEVEL_OTHER_CACHE },
		{ NUMBERED(RAM), LEVEL_RAM },
		{ NUMBERED(RAM) | PERF_MEM_S(REMOTE, REMOTE), LEVEL_REMOTE_RAM },
		{ NUMBERED(L3) | PERF_MEM_S(REMOTE, REMOTE), LEVEL_REMOTE_CACHE },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		struct perf_record *record = decode_load(near_table, UINT64_C(7) << 32 | 42, cases[i].source);

		assert_int_equal(record->sample.level, cases[i].level);
		assert_int_equal(record->sample.latency, 42);
		free(record);
	}
}

static void take_load(struct profile_builder *builder, const void *address, uint64_t weight, uint64_t source)
{
	struct perf_record *record = decode_load(address, weight, source);

	profile_builder_add(builder, record);
	free(record);
}

static void a_variable_has_its_mean_latency_and_its_levels(void **state)
{
	static const char *const expected[][2] = { { "far_table", "160 cycles, L3 25%, RAM 75%" },
		                                   { "near_table", "4 cycles, L1 100%" } };
	struct dso_cache dso_cache = dso_cache_create();
	struct kallsyms kallsyms = { 0 };
	struct profile_builder *builder =
		profile_builder_open(&(struct sampling){ .with_data = true }, &dso_cache, &kallsyms);
	struct profile_query query = { .by = BY_DATA };
	struct hotspots list = { 0 };
	char text[256];

	take_load(builder, near_table + 4095, 4, HIT(L1));
	take_load(builder, far_table, 40, HIT(L3));
	for (size_t i = 0; i < 3; i++)
		take_load(builder, far_table + 1000 * i, 200, NUMBERED(RAM));
	struct profile *profile = profile_builder_publish(builder, &(struct sampling_status){ 0 });

	hotspots_build(&list, profile, &query);
	assert_int_equal(list.rows.count, COUNT_OF(expected));
	for (size_t i = 0; i < COUNT_OF(expected); i++) {
		profile_summary_datum(profile, &query, &list.rows.items[i], text, sizeof text);
		assert_string_equal(list.rows.items[i].symbol->name, expected[i][0]);
		assert_string_equal(text, expected[i][1]);
	}
	hotspots_free(&list);
	profile_release(profile);
	profile_builder_close(builder);
	dso_cache_free(&dso_cache);
}

static void lengths_in_a_record_never_reach_past_its_end(void **state)
{
	struct {
		struct perf_event_header header;
		uint64_t ip, task, time_ns, length, chain[3];
	} raw = { { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof raw },
		  .length = UINT64_MAX,
		  .chain = { PERF_CONTEXT_USER, 1, 2 } };
	struct perf_record *record =
		perf_record_decode(&raw.header, PERF_SAMPLE_IP | RECORD_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
	                                                PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);

	assert_int_equal(record->sample.user_depth, 2);
	assert_int_equal(record->sample.stack_bytes, 0);
	assert_int_equal(record->sample.registers.known, 0);
	free(record);
}

static void a_guest_s_address_is_told_from_the_host_s(void **state)
{
	static const uint16_t modes[] = { PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_GUEST_KERNEL,
		                          PERF_RECORD_MISC_GUEST_USER };

	for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
		struct {
			struct perf_event_header header;
			uint64_t ip, task, time;
		} raw = { { PERF_RECORD_SAMPLE, modes[i], sizeof raw }, .ip = 0x1000 };
		struct perf_record *record = perf_record_decode(&raw.header, PERF_SAMPLE_IP | RECORD_SAMPLE_ID);

		assert_int_equal(record->sample.in_guest, i > 0);
		free(record);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(old_and_new_data_sources_give_their_level),
		cmocka_unit_test(a_variable_has_its_mean_latency_and_its_levels),
		cmocka_unit_test(lengths_in_a_record_never_reach_past_its_end),
		cmocka_unit_test(a_guest_s_address_is_told_from_the_host_s),
	};

	text_init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
