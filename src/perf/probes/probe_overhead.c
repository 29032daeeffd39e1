#include "src/perf/probes/probe_overhead.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/probes/stack_events.h"
#include "src/perf/switch_overhead.h"

enum {
	TRIAL_CALLS = 101,
	BUFFER_BYTES = 4096,
	SWITCH_BUFFER_BYTES = 16384,
	STACK_BUFFER_BYTES = 128 << 10, /* The smallest ring that gets whole copies of the stack. */
};

/* Typical costs in a VM, where they are highest. */
enum {
	BREAKPOINT_SWITCH_NS = 1000,
	INTERRUPT_NS = 5000,
	SOFTWARE_SAMPLE_NS = 300,
	STACK_COPY_NS = 2000,
};

/* Switches are measured once they have been charged this much. */
static const double noteworthy_ns = 5e6;
/* Costs are measured in tight loops, whereas a hit or a switch amid other work finds the caches cold. */
static const double cold_factor = 1.3;
/* The records of a measured switch also go to a ring that no other CPU reads meanwhile. */
static const double cold_switch_factor = 1.6;

/*
 * The empty function. Like most, it begins with an instruction that the kernel has to single-step and cannot emulate.
 */
#ifdef __x86_64__
#define EMPTY_BODY "test %eax, %eax\n"
#else
#define EMPTY_BODY "mov x9, x9\n"
#endif
#if defined(__x86_64__) || defined(__aarch64__)
__asm__(".pushsection .text\n.balign 16\nprobed_entry:\n" EMPTY_BODY "probed_return:\nret\n.popsection");
#else
__asm__(".pushsection .text\nprobed_entry:\nprobed_return:\n.popsection");
#endif
void probed_entry(void) __attribute__((visibility("hidden")));
void probed_return(void) __attribute__((visibility("hidden")));

/* A dl_iterate_phdr() callback that sets a site's file offset. It stops at the first object, which is the program. */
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

/* Adds one call's amounts to `distributions`, and the time that it took with its probes to the one after those. */
static void call_once(struct probe_group *group, size_t amounts, struct distribution *distributions)
{
	uint64_t missed[SITE_LIMIT];
	struct probe_hit hits[2];
	uint64_t begin_ns = clock_now();

	probed_entry();
	distribution_add(&distributions[AMOUNT_LIMIT], clock_now() - begin_ns);
	size_t left = probe_group_backlog(group);
	struct vector copies = { 0 };

	stack_events_drain(probe_group_stack_events(group), &copies);
	vector_free_items(&copies);
	if (!probe_group_next_hit(group, &left, &hits[0], missed) ||
	    !probe_group_next_hit(group, &left, &hits[1], missed))
		return;
	for (size_t i = 0; i < amounts; i++)
		if (probe_records_is_known(&hits[1], i, hits[0].amounts[AMOUNT_CPU]))
			distribution_add(&distributions[i], delta_u64(hits[0].amounts[i], hits[1].amounts[i]));
}

static void measure_hits(struct probe_group *group, const struct call_request *request, struct method_overhead *method)
{
	struct distribution *distributions = alloc_zeroed(AMOUNT_LIMIT + 1, sizeof *distributions);

	for (int i = 0; i < TRIAL_CALLS; i++)
		call_once(group, calls_amount_count(request), distributions);
	if (distributions->count == 0) /* The probes never fired. */
		method->error_number = probe_group_is_evicted(group) ? EBUSY : EOPNOTSUPP;
	method->hit_ns = distribution_percentiles(&distributions[AMOUNT_LIMIT]).p50 / 2;
	for (size_t i = 0; i < AMOUNT_LIMIT; i++)
		method->floor.amounts[i] = distributions[i].min;
	for (size_t i = 0; i < request->events->count; i++)
		method->floor.unknown_events |= (uint32_t)(distributions[AMOUNT_FIRST_EVENT + i].count == 0) << i;
	calls_mark_counted_events(request, &method->floor);
	for (size_t i = 0; i <= AMOUNT_LIMIT; i++)
		distribution_free(&distributions[i]);
	free(distributions);
}

int probe_overhead_try(struct probe_overhead *overhead, enum probe_method method)
{
	struct method_overhead *result = &overhead->methods[method];

	if (result->was_tried)
		return result->error_number;
	result->was_tried = true;
	if (!BREAKPOINT_BYTES)
		return result->error_number = EOPNOTSUPP;
	int fd = open("/proc/self/exe", O_PATH | O_CLOEXEC);
	struct probe_site sites[] = { { (uintptr_t)probed_entry, 0, fd, true },
		                      { (uintptr_t)probed_return, 0, fd, false } };

	for (size_t i = 0; i < COUNT_OF(sites); i++)
		dl_iterate_phdr(find_offset, &sites[i]);
	struct probe_group *group = probe_group_open(&(struct probe_group_setup){
		overhead->context, overhead->request, method, sites, COUNT_OF(sites),
		.buffer_bytes = max_u64(BUFFER_BYTES, (uint64_t)getpagesize()),
		.stack_buffer_bytes = overhead->request->takes_stacks ? STACK_BUFFER_BYTES : 0 });

	if (group) {
		measure_hits(group, overhead->request, result);
		probe_group_close(group);
	} else {
		result->error_number = errno;
	}
	close(fd);
	return result->error_number;
}

double probe_overhead_of_hits(const struct probe_overhead *overhead, enum probe_method method, uint64_t hits)
{
	if (!overhead->request->slice_period)
		return cold_factor * (double)(hits * overhead->methods[method].hit_ns);
	const struct event *event = call_request_slice_event(overhead->request);

	return (double)hits * (event->is_clock || !perf_is_software(event->code) ? INTERRUPT_NS : SOFTWARE_SAMPLE_NS);
}

double probe_overhead_of_sampling(const struct probe_overhead *overhead, double cpu_ns)
{
	return overhead->request->takes_stacks ? cpu_ns / STACK_EVENTS_PERIOD_NS * (INTERRUPT_NS + STACK_COPY_NS) : 0;
}

static void *open_on_thread(const void *argument, pid_t tid)
{
	struct probe_group_setup setup = *(const struct probe_group_setup *)argument;

	setup.tid = tid;
	return probe_group_open(&setup);
}

static void close_on_thread(void *group)
{
	if (group)
		probe_group_close(group);
}

/* Runs on the background thread, which it pins. Its breakpoints are never hit or read, so they need no context. */
static void *measure_switch(void *argument)
{
	struct probe_overhead *overhead = argument;
	struct probe_site sites[MAX_BREAKPOINTS];
	struct probe_group_setup setup = { NULL,
		                           overhead->request,
		                           PROBE_BREAKPOINT,
		                           sites,
		                           overhead->thread_breakpoints,
		                           .buffer_bytes = max_u64(SWITCH_BUFFER_BYTES, (uint64_t)getpagesize()),
		                           .stack_buffer_bytes =
		                                   overhead->request->takes_stacks ? STACK_BUFFER_BYTES : 0 };

	for (size_t i = 0; i < MAX_BREAKPOINTS; i++)
		sites[i] = (struct probe_site){ (uintptr_t)probed_entry,
			                        .is_entry = i < overhead->request->function_count };
	overhead->thread_result_ns = switch_overhead_measure_subject_ns(
		&(struct switch_overhead_subject){ open_on_thread, close_on_thread, &setup });
	return NULL;
}

static uint64_t typical_switch_ns(const struct probe_overhead *overhead, size_t breakpoints)
{
	return switch_overhead_typical_ns(overhead->request->events) + breakpoints * BREAKPOINT_SWITCH_NS;
}

static void take_switch_measurement(struct probe_overhead *overhead)
{
	struct switch_cost *cost = &overhead->switches[overhead->thread_breakpoints];
	uint64_t typical_ns = typical_switch_ns(overhead, overhead->thread_breakpoints);
	/* A failed or disturbed measurement must not make switches seem free. */
	uint64_t measured_ns =
		overhead->thread_result_ns ? max_u64(overhead->thread_result_ns, typical_ns / 8) : typical_ns;
	size_t at = cost->count++;

	for (; at > 0 && cost->measured_ns[at - 1] > measured_ns; at--)
		cost->measured_ns[at] = cost->measured_ns[at - 1];
	cost->measured_ns[at] = measured_ns;
	overhead->has_thread = false;
}

double probe_overhead_of_switches(struct probe_overhead *overhead, size_t breakpoints, uint64_t switches)
{
	if (switches == 0)
		return 0;
	breakpoints = min_u64(breakpoints, MAX_BREAKPOINTS);
	struct switch_cost *cost = &overhead->switches[breakpoints];

	if (overhead->has_thread && pthread_tryjoin_np(overhead->thread, NULL) == 0)
		take_switch_measurement(overhead);
	uint64_t each_ns =
		cost->count ? cost->measured_ns[cost->count * 2 / 3] : typical_switch_ns(overhead, breakpoints);
	double total_ns = cold_switch_factor * (double)(switches * each_ns);

	cost->charged_ns += total_ns;
	if (!overhead->has_thread && cost->count < MAX_SWITCH_MEASUREMENTS &&
	    cost->charged_ns > noteworthy_ns * (double)(1 + 4 * cost->count)) {
		overhead->thread_breakpoints = breakpoints;
		overhead->has_thread = pthread_create(&overhead->thread, NULL, measure_switch, overhead) == 0;
		cost->charged_ns = 0;
	}
	return total_ns;
}

void probe_overhead_free(struct probe_overhead *overhead)
{
	if (overhead->has_thread)
		pthread_join(overhead->thread, NULL);
}
