#include "src/perf/tracepoint_hold.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/vector.h"
#include "src/os/fd_limit.h"
#include "src/perf/perf.h"

/* Closes are spaced, so that whoever opens a tracepoint meanwhile waits for one of them at most. */
static const uint64_t period_of_closes_ns = 100 * NS_PER_MS;
static const useconds_t gap_between_closes_us = 50000;

void tracepoint_hold_add(struct tracepoint_hold *hold, const struct event *event)
{
	if (event->code.type != PERF_TYPE_TRACEPOINT || !event->via_perf)
		return;
	for (size_t i = 0; i < hold->held.count; i++)
		if (hold->held.items[i].config == event->code.config)
			return;
	struct perf_event_attr attributes = perf_attributes(event->code, event->scope);
	int fd = fd_limit_admit(perf_open(&attributes, PERF_SELF, -1));

	if (fd >= 0)
		ARRAY_PUSH(&hold->held, (struct held_tracepoint){ event->code.config, fd, true });
}

void tracepoint_hold_add_all(struct tracepoint_hold *hold, const struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++)
		tracepoint_hold_add(hold, &events->events[i]);
}

static void *close_descriptor(void *fd)
{
	close((int)(intptr_t)fd);
	return NULL;
}

static void close_in_thread(int fd)
{
	pthread_t thread;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the pointer only carries the number. */
	if (pthread_create(&thread, NULL, close_descriptor, (void *)(intptr_t)fd) == 0)
		pthread_detach(thread);
	else
		close(fd);
}

/* The life of a process that has nothing but these descriptors, which are in rising order. */
static void close_one_by_one(const struct id_list *fds)
{
	for (size_t i = 0; i < fds->count; i++)
		dup2(fds->ids[i], (int)i);
	closefrom((int)fds->count);
	for (size_t i = 0; i < fds->count; i++) {
		usleep(gap_between_closes_us);
		close((int)i);
	}
}

/* pfmtop's exit would wait for a thread that closes many tracepoints, so an orphaned process does that. */
static void close_in_process(struct id_list *fds)
{
	id_list_sort(fds);
	pid_t child = fork();

	if (child == 0) {
		if (fork() == 0)
			close_one_by_one(fds);
		_exit(0);
	}
	for (size_t i = 0; i < fds->count; i++)
		close(fds->ids[i]);
	if (child > 0)
		waitpid(child, NULL, 0);
}

static bool has_tracepoint(const struct event_list *events, uint64_t config)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->events[i].code.type == PERF_TYPE_TRACEPOINT && events->events[i].code.config == config)
			return true;
	return false;
}

void tracepoint_hold_keep_only(struct tracepoint_hold *hold, const struct event_list *events)
{
	for (size_t i = 0; i < hold->held.count; i++)
		hold->held.items[i].is_wanted = has_tracepoint(events, hold->held.items[i].config);
}

uint64_t tracepoint_hold_run_timers(struct tracepoint_hold *hold)
{
	for (size_t i = 0; i < hold->held.count; i++) {
		if (hold->held.items[i].is_wanted)
			continue;
		if (clock_now() >= hold->closed_ns + period_of_closes_ns) {
			close_in_thread(hold->held.items[i].fd);
			hold->held.items[i] = hold->held.items[--hold->held.count];
			hold->closed_ns = clock_now();
		}
		return hold->closed_ns + period_of_closes_ns;
	}
	return UINT64_MAX;
}

void tracepoint_hold_release(struct tracepoint_hold *hold)
{
	struct id_list fds = { 0 };

	for (size_t i = 0; i < hold->held.count; i++)
		id_list_push(&fds, hold->held.items[i].fd);
	if (fds.count == 1)
		close_in_thread(fds.ids[0]);
	else if (fds.count > 1)
		close_in_process(&fds);
	id_list_free(&fds);
	free(hold->held.items);
	*hold = (struct tracepoint_hold){ 0 };
}
