#include "src/calls/probe_opener.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/u64.h"
#include "src/perf/diagnosis.h"

enum {
	LARGEST_BUFFER = 4 << 20,
	LARGEST_BUFFER_OF_SLICES = 256 << 10,
	MOST_UPROBES = 1024, /* The kernel closes them one by one, and we cannot exit until it has. */
};

static int try_method(struct probe_opener *arming, enum probe_method method)
{
	if (!arming->was_tried[method])
		arming->refusals[method] =
			probe_overhead_measure(arming->request, method, &arming->floors[method], &arming->slow_fds);
	arming->was_tried[method] = true;
	return arming->refusals[method];
}

static bool explain(const struct probe_opener *arming, enum probe_method method, int failure, struct error *why)
{
	const struct call_request *request = arming->request;

	if (request->slice_period && failure != ENOMEM)
		return diagnosis_no_samples(
			&request->events->events[event_list_find(request->events, request->slice_event_id)], failure,
			why);
	return diagnosis_no_probes(method == PROBE_UPROBE, failure, why);
}

bool probe_opener_try(struct probe_opener *arming, struct error *why)
{
	enum probe_method method = arming->request->method;
	enum probe_method first = method == PROBE_AUTO ? PROBE_BREAKPOINT : method;

	return arming->request->slice_period || !try_method(arming, first) ||
	       (method == PROBE_AUTO && !try_method(arming, PROBE_UPROBE)) ||
	       explain(arming, first, arming->refusals[first], why);
}

/* 0 or an errno. */
static int open_by(struct probe_opener *arming, struct probed_thread *strand, enum probe_method method,
                   const struct probe_options *options)
{
	const struct site_set *sites = &strand->host->sites;
	size_t page_bytes = (size_t)getpagesize();
	size_t share = locked_memory_left(arming->lockable) / 4 * 3 / options->claimants;
	struct probe_group_setup setup = {
		arming->request,   method,
		sites->places,     sites->count,
		strand->task->tid, arming->request->slice_period ? LARGEST_BUFFER_OF_SLICES : LARGEST_BUFFER,
		options->at_exec,  method == PROBE_BREAKPOINT ? options->hit_limit : 0
	};

	if (options->is_brief && setup.hit_limit)
		share = min_u64(share, setup.hit_limit * sizeof(struct probe_record));
	while (setup.buffer_bytes > share && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	/* The user's other programs may hold a part of what seems to be left. */
	while (!(strand->probes = probe_group_open(&setup)) && errno == ENOMEM && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	if (!strand->probes) /* ENODEV too is for a thread that is exiting. */
		return errno == ENODEV ? ESRCH : errno;
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = arming->wake | (uint32_t)setup.tid };

	epoll_ctl(arming->epoll_fd, EPOLL_CTL_ADD, probe_group_fd(strand->probes), &interest);
	arming->lockable->for_samples += probe_group_locked_bytes(strand->probes);
	arming->uprobes += method == PROBE_UPROBE ? sites->count : 0;
	strand->method = strand->host->method = method;
	return 0;
}

static bool may_use_uprobes(struct probe_opener *arming, const struct site_set *sites, struct error *why)
{
	if (try_method(arming, PROBE_UPROBE))
		return explain(arming, PROBE_UPROBE, arming->refusals[PROBE_UPROBE], why);
	if (!sites->are_certain)
		return error_set(why, "a uprobe would have to change bytes that may be data; use --probe breakpoint, "
		                      "with --until if need be");
	return arming->uprobes + sites->count <= MOST_UPROBES ||
	       error_set(why, "at most %d uprobes are opened; measure fewer threads with -t", MOST_UPROBES);
}

bool probe_opener_open(struct probe_opener *arming, struct probed_thread *strand, const struct probe_options *options,
                       struct error *why)
{
	const struct call_request *request = arming->request;
	const struct probed_process *host = strand->host;
	bool takes_breakpoints =
		request->slice_period || (request->method != PROBE_UPROBE && host->method != PROBE_UPROBE &&
	                                  !arming->refusals[PROBE_BREAKPOINT]);
	int failure = takes_breakpoints
	                      ? open_by(arming, strand, request->slice_period ? PROBE_AUTO : PROBE_BREAKPOINT, options)
	                      : 0;

	if (takes_breakpoints && failure != ENOSPC)
		return !failure || failure == ESRCH || explain(arming, PROBE_BREAKPOINT, failure, why);
	if (request->method == PROBE_BREAKPOINT)
		error_set(why, "the CPU has fewer free; use --probe uprobe as root");
	if (request->method == PROBE_BREAKPOINT || !may_use_uprobes(arming, &host->sites, why))
		return takes_breakpoints &&
		       error_set(why, "%s %zu breakpoints, %s%s, or %s",
		                 request->function_count > 1 ? "the functions together take" : "that takes",
		                 host->sites.count,
		                 request->method == PROBE_AUTO ? "the CPU has fewer free, and " : "and ", why->message,
		                 request->function_count > 1 ? "name fewer"
		                                             : "measure up to another function with --until");
	failure = open_by(arming, strand, PROBE_UPROBE, options);
	return !failure || failure == ESRCH || explain(arming, PROBE_UPROBE, failure, why);
}

void probe_opener_close(struct probe_opener *arming, struct probed_thread *strand)
{
	epoll_ctl(arming->epoll_fd, EPOLL_CTL_DEL, probe_group_fd(strand->probes), NULL);
	arming->lockable->for_samples -= probe_group_locked_bytes(strand->probes);
	arming->uprobes -= strand->method == PROBE_UPROBE ? strand->host->sites.count : 0;
	probe_group_close(strand->probes, &arming->slow_fds);
	strand->probes = NULL;
}

static void *close_all(void *argument)
{
	struct id_list *fds = argument;

	for (size_t i = 0; i < fds->count; i++)
		close(fds->ids[i]);
	id_list_free(fds);
	free(fds);
	return NULL;
}

bool probe_opener_is_closing(const struct probe_opener *arming)
{
	return arming->has_closer || arming->slow_fds.count;
}

void probe_opener_finish_closing(struct probe_opener *arming)
{
	for (; probe_opener_is_closing(arming); probe_opener_tidy(arming, false)) {
		if (arming->has_closer)
			pthread_join(arming->closer, NULL);
		arming->has_closer = false;
	}
}

void probe_opener_tidy(struct probe_opener *arming, bool is_last)
{
	if (arming->has_closer &&
	    (is_last ? pthread_detach(arming->closer) : pthread_tryjoin_np(arming->closer, NULL)) != 0)
		return;
	arming->has_closer = false;
	if (arming->slow_fds.count == 0)
		return;
	struct id_list *fds = alloc_copy(&arming->slow_fds, sizeof *fds);

	arming->slow_fds = (struct id_list){ 0 };
	arming->has_closer = pthread_create(&arming->closer, NULL, close_all, fds) == 0;
	if (!arming->has_closer)
		close_all(fds);
	else if (is_last)
		pthread_detach(arming->closer);
}
