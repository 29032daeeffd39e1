#include "src/calls/arming.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/kernel/diagnosis.h"

enum {
	LARGEST_BUFFER = 4 << 20,
	LARGEST_BUFFER_OF_SLICES = 256 << 10,
	MOST_UPROBES = 1024, /* The kernel closes them one by one, and we cannot exit until it has. */
};

static int try_method(struct arming *arming, enum probe_method method)
{
	if (!arming->was_tried[method])
		arming->refusals[method] =
			floor_measure(arming->trigger, method, &arming->floors[method], &arming->slow_fds);
	arming->was_tried[method] = true;
	return arming->refusals[method];
}

static bool explain(const struct arming *arming, enum probe_method method, int failure, struct error *why)
{
	const struct trigger *trigger = arming->trigger;

	if (trigger->period && failure != ENOMEM)
		return diagnosis_no_samples(
			&trigger->events->events[event_list_find(trigger->events, trigger->paced_id)], failure, why);
	return diagnosis_no_probes(method == PROBE_UPROBE, failure, why);
}

bool arming_try(struct arming *arming, struct error *why)
{
	enum probe_method method = arming->trigger->method;
	enum probe_method first = method == PROBE_AUTO ? PROBE_BREAKPOINT : method;

	return arming->trigger->period || !try_method(arming, first) ||
	       (method == PROBE_AUTO && !try_method(arming, PROBE_UPROBE)) ||
	       explain(arming, first, arming->refusals[first], why);
}

/* 0 or an errno. */
static int open_by(struct arming *arming, struct strand *strand, enum probe_method method,
                   const struct arming_request *request)
{
	const struct sites *sites = &strand->host->sites;
	size_t page_bytes = (size_t)getpagesize();
	size_t share = lockable_left(arming->lockable) / 4 * 3 / request->claimants;
	struct probes_setup setup = {
		arming->trigger,   method,
		sites->places,     sites->count,
		strand->task->tid, arming->trigger->period ? LARGEST_BUFFER_OF_SLICES : LARGEST_BUFFER,
		request->at_exec,  method == PROBE_BREAKPOINT ? request->hit_limit : 0
	};

	if (request->is_brief && setup.hit_limit)
		share = clock_min(share, setup.hit_limit * sizeof(struct hit_record));
	while (setup.buffer_bytes > share && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	/* The user's other programs may hold a part of what seems to be left. */
	while (!(strand->probes = probes_open(&setup)) && errno == ENOMEM && setup.buffer_bytes > page_bytes)
		setup.buffer_bytes /= 2;
	if (!strand->probes) /* ENODEV too is for a thread that is exiting. */
		return errno == ENODEV ? ESRCH : errno;
	struct epoll_event interest = { .events = EPOLLIN, .data.u64 = arming->wake | (uint32_t)setup.tid };

	epoll_ctl(arming->epoll_fd, EPOLL_CTL_ADD, probes_fd(strand->probes), &interest);
	arming->lockable->for_samples += probes_locked_bytes(strand->probes);
	arming->uprobes += method == PROBE_UPROBE ? sites->count : 0;
	strand->method = strand->host->method = method;
	return 0;
}

static bool may_use_uprobes(struct arming *arming, const struct sites *sites, struct error *why)
{
	if (try_method(arming, PROBE_UPROBE))
		return explain(arming, PROBE_UPROBE, arming->refusals[PROBE_UPROBE], why);
	if (!sites->are_certain)
		return error_set(why, "a uprobe would have to change bytes that may be data; use --probe breakpoint, "
		                      "with --until if need be");
	return arming->uprobes + sites->count <= MOST_UPROBES ||
	       error_set(why, "at most %d uprobes are opened; measure fewer threads with -t", MOST_UPROBES);
}

bool arming_open(struct arming *arming, struct strand *strand, const struct arming_request *request, struct error *why)
{
	const struct trigger *trigger = arming->trigger;
	const struct host *host = strand->host;
	bool takes_breakpoints = trigger->period || (trigger->method != PROBE_UPROBE && host->method != PROBE_UPROBE &&
	                                             !arming->refusals[PROBE_BREAKPOINT]);
	int failure = takes_breakpoints
	                      ? open_by(arming, strand, trigger->period ? PROBE_AUTO : PROBE_BREAKPOINT, request)
	                      : 0;

	if (takes_breakpoints && failure != ENOSPC)
		return !failure || failure == ESRCH || explain(arming, PROBE_BREAKPOINT, failure, why);
	if (trigger->method == PROBE_BREAKPOINT)
		error_set(why, "the CPU has fewer free; use --probe uprobe as root");
	if (trigger->method == PROBE_BREAKPOINT || !may_use_uprobes(arming, &host->sites, why))
		return takes_breakpoints &&
		       error_set(why, "%s %zu breakpoints, %s%s, or %s",
		                 trigger->function_count > 1 ? "the functions together take" : "that takes",
		                 host->sites.count,
		                 trigger->method == PROBE_AUTO ? "the CPU has fewer free, and " : "and ", why->message,
		                 trigger->function_count > 1 ? "name fewer"
		                                             : "measure up to another function with --until");
	failure = open_by(arming, strand, PROBE_UPROBE, request);
	return !failure || failure == ESRCH || explain(arming, PROBE_UPROBE, failure, why);
}

void arming_close(struct arming *arming, struct strand *strand)
{
	epoll_ctl(arming->epoll_fd, EPOLL_CTL_DEL, probes_fd(strand->probes), NULL);
	arming->lockable->for_samples -= probes_locked_bytes(strand->probes);
	arming->uprobes -= strand->method == PROBE_UPROBE ? strand->host->sites.count : 0;
	probes_close(strand->probes, &arming->slow_fds);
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

bool arming_is_closing(const struct arming *arming)
{
	return arming->has_closer || arming->slow_fds.count;
}

void arming_finish_closing(struct arming *arming)
{
	for (; arming_is_closing(arming); arming_tidy(arming, false)) {
		if (arming->has_closer)
			pthread_join(arming->closer, NULL);
		arming->has_closer = false;
	}
}

void arming_tidy(struct arming *arming, bool is_last)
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
