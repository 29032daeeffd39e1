#include "src/perf/probes/probe_overhead.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/registers.h"
#include "src/perf/switch_overhead.h"

enum {
	TURNS = 101,
	BUFFER_BYTES = 4096,
	SWITCH_BUFFER_BYTES = 16384,
};

/* Its first instruction is one that the kernel has to step, as most are, and cannot just emulate. */
#ifdef __x86_64__
#define EMPTY_BODY "test %eax, %eax\n"
#else
#define EMPTY_BODY "mov x9, x9\n"
#endif
#if defined(__x86_64__) || defined(__aarch64__)
__asm__(".pushsection .text\n.balign 16\nfloor_empty:\n" EMPTY_BODY "floor_return:\nret\n.popsection");
#else
__asm__(".pushsection .text\nfloor_empty:\nfloor_return:\n.popsection");
#endif
void floor_empty(void) __attribute__((visibility("hidden")));
void floor_return(void) __attribute__((visibility("hidden")));

/* The program comes first. */
static int find_offset(struct dl_phdr_info *program, size_t size, void *argument)
{
	struct probe_site *site = argument;

	for (const ElfW(Phdr) *segment = program->dlpi_phdr; segment < program->dlpi_phdr + program->dlpi_phnum;
	     segment++)
		if (segment->p_type == PT_LOAD &&
		    site->address - program->dlpi_addr - segment->p_vaddr < segment->p_filesz)
			site->offset = site->address - program->dlpi_addr - segment->p_vaddr + segment->p_offset;
	return 1;
}

/* The last distribution gets the time of the whole turn. */
static void take_turn(struct probe_group *probes, size_t amounts, struct ring_scratch *scratch,
                      struct distribution *distributions)
{
	uint64_t missed[SITE_LIMIT];
	struct probe_hit hits[2];
	uint64_t begin_ns = clock_now();

	floor_empty();
	distribution_add(&distributions[AMOUNT_LIMIT], clock_now() - begin_ns);
	size_t left = probe_group_backlog(probes);

	if (!probe_group_next_hit(probes, scratch, &left, &hits[0], missed) ||
	    !probe_group_next_hit(probes, scratch, &left, &hits[1], missed))
		return;
	for (size_t i = 0; i < amounts; i++)
		distribution_add(&distributions[i], delta_u64(hits[0].amounts[i], hits[1].amounts[i]));
}

/* False if the probes never fired. */
static bool measure(struct probe_group *probes, size_t amounts, struct probe_overhead *floor)
{
	struct distribution *distributions = alloc_zeroed(AMOUNT_LIMIT + 1, sizeof *distributions);
	struct ring_scratch *scratch = alloc_zeroed(1, sizeof *scratch);

	for (int turn = 0; turn < TURNS; turn++)
		take_turn(probes, amounts, scratch, distributions);
	bool has_fired = distributions->count > 0;

	floor->hit_ns = distribution_percentiles(&distributions[AMOUNT_LIMIT]).p50 / 2;
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		floor->least.amounts[i] = distributions[i].min;
	for (size_t i = 0; i <= AMOUNT_LIMIT; i++)
		distribution_free(&distributions[i]);
	free(distributions);
	free(scratch);
	return has_fired;
}

int probe_overhead_measure(const struct call_request *request, enum probe_method method, struct probe_overhead *floor,
                           struct id_list *slow_fds)
{
	if (!BREAKPOINT_BYTES)
		return EOPNOTSUPP;
	int fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	struct probe_site sites[] = { { (uintptr_t)floor_empty, 0, fd }, { (uintptr_t)floor_return, 0, fd } };

	for (size_t i = 0; i < COUNT_OF(sites); i++)
		dl_iterate_phdr(find_offset, &sites[i]);
	struct probe_group *probes = probe_group_open(
		&(struct probe_group_setup){ request, method, sites, COUNT_OF(sites),
	                                     .buffer_bytes = max_u64(BUFFER_BYTES, (uint64_t)getpagesize()) });
	int failure = probes ? 0 : errno;

	if (probes && !measure(probes, calls_amount_count(request), floor))
		failure = probe_group_is_evicted(probes) ? EBUSY : EOPNOTSUPP;
	calls_mark_counted_events(request, &floor->least);
	if (probes)
		probe_group_close(probes, slow_fds);
	close(fd);
	return failure;
}

static void *open_probes(const void *argument, pid_t tid)
{
	struct probe_group_setup setup = *(const struct probe_group_setup *)argument;

	setup.tid = tid;
	return probe_group_open(&setup);
}

static void close_probes(void *probes)
{
	if (probes)
		probe_group_close(probes, NULL);
}

uint64_t probe_overhead_measure_switch_ns(const struct call_request *request, size_t breakpoints)
{
	struct probe_site sites[SITE_LIMIT];
	struct probe_group_setup setup = { request, PROBE_BREAKPOINT, sites, breakpoints,
		                           .buffer_bytes = max_u64(SWITCH_BUFFER_BYTES, (uint64_t)getpagesize()) };

	for (size_t i = 0; i < breakpoints; i++)
		sites[i].address = (uintptr_t)floor_empty;
	return switch_overhead_measure_subject_ns(
		&(struct switch_overhead_subject){ open_probes, close_probes, &setup });
}
