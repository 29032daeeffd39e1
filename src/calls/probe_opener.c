#include "src/calls/probe_opener.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/u64.h"
#include "src/perf/diagnosis.h"
#include "src/perf/probes/stack_events.h"

enum {
	MAX_RING_BYTES = 4 << 20,
	MAX_SLICE_RING_BYTES = 256 << 10,
	MAX_UPROBES = 1024, /* The kernel closes them one by one, and pfmtop cannot exit until it has. */
};

static bool explain(const struct probe_opener *opener, enum probe_method method, int error_number, struct error *why)
{
	if (opener->request->slice_period && error_number != ENOMEM)
		return diagnosis_no_samples(call_request_slice_event(opener->request), error_number, why);
	return diagnosis_no_probes(method == PROBE_UPROBE, error_number, why);
}

bool probe_opener_try(struct probe_opener *opener, struct error *why)
{
	enum probe_method method = opener->request->method;
	enum probe_method first = method == PROBE_AUTO ? PROBE_BREAKPOINT : method;
	int error_number = opener->request->slice_period ? 0 : probe_overhead_try(opener->overhead, first);

	return !error_number || (method == PROBE_AUTO && !probe_overhead_try(opener->overhead, PROBE_UPROBE)) ||
	       explain(opener, first, error_number, why);
}

bool probe_opener_may_use_breakpoints(const struct probe_opener *opener)
{
	return opener->request->method != PROBE_UPROBE && !opener->overhead->methods[PROBE_BREAKPOINT].error_number;
}

bool probe_opener_samples(const struct probe_opener *opener, enum probe_method method)
{
	return opener->request->takes_stacks || slowed_code_needs_samples(opener->request, method);
}

/* On a hybrid CPU, each type of core takes its own. */
static size_t uprobes_for(const struct probe_opener *opener, const struct site_set *set)
{
	return set->count * max_u64(opener->request->core_type_count, 1);
}

/* Returns 0, also for a thread that has gone, or an errno. */
static int open_with(struct probe_opener *opener, struct probed_thread *thread, enum probe_method method,
                     const struct probe_options *options)
{
	const struct site_set *set = &thread->process->sites;
	size_t page_bytes = (size_t)getpagesize();
	size_t share = locked_memory_left(opener->locked_memory) / 4 * 3 / options->sharing_threads;
	struct probe_group_setup setup = {
		.context = opener->context,
		.request = opener->request,
		.method = method,
		.sites = set->sites,
		.site_count = set->count,
		.pid = thread->process->pid,
		.tid = thread->task->tid,
		.buffer_bytes = opener->request->slice_period ? MAX_SLICE_RING_BYTES : MAX_RING_BYTES,
		.at_exec = options->at_exec,
		.hit_limit = method == PROBE_BREAKPOINT ? options->hit_limit : 0,
		.stack_buffer_bytes = probe_opener_samples(opener, method) ? share / 2 : 0,
		.on_blocked = probed_process_take_span,
		.owner = thread,
	};

	if (options->is_for_window && setup.hit_limit)
		share = min_u64(share, setup.hit_limit * sizeof(struct probe_record));
	while (setup.buffer_bytes > share && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	/* The user's other programs may hold a part of the locked memory that seems to be left. */
	while (!(thread->probes = probe_group_open(&setup)) && errno == ENOMEM && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	if (!thread->probes) /* The kernel says ENODEV of a thread that is exiting. */
		return errno == ESRCH || errno == ENODEV ? 0 : errno;
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = opener->epoll_tag | (uint32_t)setup.tid };

	thread->pace.is_sparing |= probed_process_spares_samples(thread->process);
	stack_events_set_sampling(probe_group_stack_events(thread->probes), !thread->pace.is_sparing);
	epoll_ctl(opener->epoll_fd, EPOLL_CTL_ADD, probe_group_fd(thread->probes), &interest);
	opener->locked_memory->for_samples += probe_group_locked_bytes(thread->probes);
	opener->open_uprobes += method == PROBE_UPROBE ? uprobes_for(opener, set) : 0;
	thread->method = thread->process->method = method;
	return 0;
}

static bool may_use_uprobes(struct probe_opener *opener, const struct site_set *set, struct error *why)
{
	if (opener->request->method == PROBE_BREAKPOINT)
		return error_set(why, "the CPU has fewer free; use --probe uprobe as root");
	int error_number = probe_overhead_try(opener->overhead, PROBE_UPROBE);

	if (error_number)
		return explain(opener, PROBE_UPROBE, error_number, why);
	if (!set->are_certain)
		return error_set(why, "a uprobe would have to change bytes that may be data; use --probe breakpoint, "
		                      "with --until if need be");
	if (set->upset_uprobes)
		return error_set(
			why, "the kernel cannot put a uprobe on %s; use --probe breakpoint, with --until if need be",
			FRAME_RECORD_IS_ON_TOP ? "its first instruction, which is one of AVX"
					       : "a return or a jump that authenticates a pointer");
	return opener->open_uprobes + uprobes_for(opener, set) <= MAX_UPROBES ||
	       error_set(why, "at most %d uprobes are opened; measure fewer threads with -t", MAX_UPROBES);
}

static bool needs_uprobes_for_hardware(struct probe_opener *opener, const struct probed_thread *thread)
{
	return thread->probes && probe_group_lacks_hardware(thread->probes) &&
	       may_use_uprobes(opener, &thread->process->sites, &(struct error){ 0 });
}

bool probe_opener_open(struct probe_opener *opener, struct probed_thread *thread, const struct probe_options *options,
                       struct error *why)
{
	const struct call_request *request = opener->request;
	const struct probed_process *process = thread->process;
	bool tries_breakpoints =
		request->slice_period || (process->method != PROBE_UPROBE && probe_opener_may_use_breakpoints(opener));
	int error_number = tries_breakpoints ? open_with(opener, thread,
	                                                 request->slice_period ? PROBE_AUTO : PROBE_BREAKPOINT, options)
	                                     : 0;

	if (tries_breakpoints && needs_uprobes_for_hardware(opener, thread))
		probe_opener_close(opener, thread);
	else if (tries_breakpoints && error_number != ENOSPC)
		return !error_number || explain(opener, PROBE_BREAKPOINT, error_number, why);
	if (!may_use_uprobes(opener, &process->sites, why))
		return tries_breakpoints &&
		       error_set(why, "%s %zu breakpoints, %s%s, or %s",
		                 request->function_count > 1 ? "the functions together take" : "that takes",
		                 process->sites.count,
		                 request->method == PROBE_AUTO ? "the CPU has fewer free, and " : "and ", why->message,
		                 request->function_count > 1 ? "name fewer"
		                                             : "measure up to another function with --until");
	error_number = open_with(opener, thread, PROBE_UPROBE, options);
	return !error_number || explain(opener, PROBE_UPROBE, error_number, why);
}

void probe_opener_close(struct probe_opener *opener, struct probed_thread *thread)
{
	epoll_ctl(opener->epoll_fd, EPOLL_CTL_DEL, probe_group_fd(thread->probes), NULL);
	opener->locked_memory->for_samples -= probe_group_locked_bytes(thread->probes);
	opener->open_uprobes -= thread->method == PROBE_UPROBE ? uprobes_for(opener, &thread->process->sites) : 0;
	probe_group_close(thread->probes);
	thread->probes = NULL;
}
