#include "events/parse/generic.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/base/text.h"

#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name
#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name

const struct generic_event generic_events[] = {
	{ "task-clock", SOFTWARE(TASK_CLOCK), "time on a CPU", .figure = FIGURE_CPU_NS, .is_clock = true },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), "time on a CPU, by perf's own clock; for a CPU, the time that it is online",
	  .is_clock = true },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), "page faults, minor and major", "faults", .figure = FIGURE_FAULTS },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory", .figure = FIGURE_MINOR_FAULTS },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for a disk",
	  .figure = FIGURE_MAJOR_FAULTS },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES), "context switches, voluntary or forced", "cs",
	  .figure = FIGURE_SWITCHES, .kernel_only = true },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU", "migrations", .figure = FIGURE_MIGRATIONS,
	  .kernel_only = true },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES), "switches to a task of another cgroup", .kernel_only = true },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS),
	  .description = "unaligned accesses that the kernel had to carry out; x86 has none" },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS),
	  .description = "instructions that the CPU lacks and the kernel emulated" },
	{ "dummy", SOFTWARE(DUMMY), .description = "a placeholder, which counts nothing" },
	{ "bpf-output", SOFTWARE(BPF_OUTPUT), .description = "a channel for BPF programs, which counts nothing" },
	{ "cycles", HARDWARE(CPU_CYCLES), "CPU cycles", "cpu-cycles", "cpu_cycles", .always_advances = true },
	{ "instructions", HARDWARE(INSTRUCTIONS), "instructions retired", .arm_name = "inst_retired",
	  .always_advances = true },
	{ "cache-references", HARDWARE(CACHE_REFERENCES), "cache accesses; last level on Intel, L2 on AMD, L1 on Arm",
	  .arm_name = "l1d_cache", .always_advances = true },
	{ "cache-misses", HARDWARE(CACHE_MISSES), "cache misses; last level on Intel, L2 on AMD, L1 on Arm",
	  .arm_name = "l1d_cache_refill" },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch instructions retired", "branch-instructions",
	  .arm_name = "br_retired", .always_advances = true },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), "mispredicted branches", .arm_name = "br_mis_pred" },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), .description = "cycles at a fixed rate, whatever the CPU's frequency",
	  .always_advances = true },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), "cycles of the bus clock", .arm_name = "bus_cycles" },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "cycles in which fetch and decode delivered no instruction", "idle-cycles-frontend",
	  .arm_name = "stall_frontend" },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "cycles in which execution waited for data or for a free unit", "idle-cycles-backend",
	  .arm_name = "stall_backend" },
	{ 0 },
};

/* One word of a cache event's name. The word's position in its table is its part of the event's config. */
struct cache_word {
	const char *spellings[5]; /* The usual one is first. */
	const char *meaning;
	unsigned operations; /* For a cache: a bit for each operation that it has. */
};

static const struct cache_word caches[] = {
	{ { "L1-dcache", "l1-data", "l1-d", "l1d" }, "the level 1 data cache", 7 },
	{ { "L1-icache", "l1-instruction", "l1-i", "l1i" }, "the level 1 instruction cache", 5 },
	{ { "LLC" }, "the last-level cache", 7 },
	{ { "dTLB", "d-tlb", "data-tlb" }, "the data TLB", 7 },
	{ { "iTLB", "i-tlb", "instruction-tlb" }, "the instruction TLB", 1 },
	{ { "branch", "bpu", "btb", "bpc" }, "the branch predictor", 1 },
	{ { "node" }, "the memory of the CPU's own NUMA node", 7 },
};
static const struct cache_word operations[] = {
	{ { "load", "loads", "read" }, .meaning = "reads" },
	{ { "store", "stores", "write" }, .meaning = "writes" },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" }, .meaning = "prefetches" },
};
static const struct cache_word results[] = {
	{ { "refs", "reference", "ops", "access" }, .meaning = "that go to" },
	{ { "misses", "miss" }, .meaning = "that miss" },
};

const struct generic_event *generic_find(struct event_code code)
{
	for (const struct generic_event *event = generic_events; event->name; event++)
		if (event->type == code.type && event->config == code.config)
			return event;
	return NULL;
}

/* Moves past one of the words and its hyphen, and returns its position; -1 if none is there. */
static int take_word(const char **text, const struct cache_word *words, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *const *spelling = words[i].spellings; *spelling; spelling++) {
			const char *rest = text_after(*text, *spelling);

			if (rest && (!*rest || (*rest == '-' && rest[1]))) {
				*text = rest + (*rest == '-');
				return (int)i;
			}
		}
	}
	return -1;
}

static bool parse_cache_event(const char *name, struct event_code *code)
{
	int cache = take_word(&name, caches, COUNT_OF(caches));
	int operation = take_word(&name, operations, COUNT_OF(operations));
	int result = take_word(&name, results, COUNT_OF(results));

	if (cache < 0 || *name || (operation < 0 && result < 0))
		return false;
	code->type = PERF_TYPE_HW_CACHE;
	code->config = (uint64_t)(cache | (operation < 0 ? 0 : operation) << 8 | (result < 0 ? 0 : result) << 16);
	return true;
}

bool generic_parse(const char *name, struct event_code *code)
{
	for (const struct generic_event *event = generic_events; event->name; event++) {
		if (strcasecmp(name, event->name) == 0 || (event->alias && strcasecmp(name, event->alias) == 0)) {
			code->type = event->type;
			code->config = event->config;
			return true;
		}
	}
	return parse_cache_event(name, code);
}

bool generic_describe(struct event_code code, char text[GENERIC_TEXT_SIZE])
{
	const struct generic_event *event = generic_find(code);
	uint64_t cache = code.config & 0xff;
	uint64_t operation = code.config >> 8 & 0xff;
	uint64_t result = code.config >> 16;

	if (event)
		return snprintf(text, GENERIC_TEXT_SIZE, "%s", event->description) > 0;
	return code.type == PERF_TYPE_HW_CACHE && cache < COUNT_OF(caches) && operation < COUNT_OF(operations) &&
	       result < COUNT_OF(results) &&
	       snprintf(text, GENERIC_TEXT_SIZE, "%s %s %s", operations[operation].meaning, results[result].meaning,
	                caches[cache].meaning) > 0;
}

bool generic_name_cache_event(unsigned number, char name[GENERIC_TEXT_SIZE])
{
	bool misses = number % COUNT_OF(results);
	size_t operation = number / COUNT_OF(results) % COUNT_OF(operations);
	const struct cache_word *cache = &caches[number / COUNT_OF(results) / COUNT_OF(operations)];

	snprintf(name, GENERIC_TEXT_SIZE, "%s-%s%s", cache->spellings[0], operations[operation].spellings[!misses],
	         misses ? "-misses" : "");
	return cache->operations & 1U << operation;
}
