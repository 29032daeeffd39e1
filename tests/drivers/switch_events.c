/*
 * switch_events SWITCHES PID CHOICE...: switches a live source from each choice to the next, faster than keys can.
 * A choice is "EVENTS" or "EVENTS;NAME=FORMULA", and all begin with the same event. It prints "ready", goes on until
 * it has made that many switches and its input has ended, and prints as JSON what it saw of that event and of itself.
 */
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/plan/plan.h"
#include "src/base/clock.h"
#include "src/base/text.h"
#include "src/collect/live_source.h"
#include "src/os/procfs.h"

struct trial {
	struct resolver resolver;
	struct source *source;
	struct plan *plan;
	struct count intervals, total;
};

static void require(bool worked, const struct error *err)
{
	if (!worked) {
		fprintf(stderr, "switch_events: %s\n", err->message);
		exit(1);
	}
}

static void choose(struct trial *trial, const char *text)
{
	char *events = text_trimmed(text, strcspn(text, ";"));
	const char *metric = strchr(text, ';');
	struct choice choice = { 0 };
	struct error err;

	require(choice_add_events(&choice, events, &err) &&
	                (!metric || choice_add_metric(&choice, metric + 1, "", &err)),
	        &err);
	struct plan *plan = plan_make(&trial->resolver, &choice, trial->plan, &err);

	require(plan != NULL, &err);
	plan_free(trial->plan);
	trial->plan = plan;
	choice_free(&choice);
	free(events);
}

/* Until a snapshot has the plan's events. */
static void await_plan(struct trial *trial)
{
	for (bool arrived = false; !arrived;) {
		poll(&(struct pollfd){ .fd = trial->source->fd, .events = POLLIN }, 1, -1);
		struct update *update = trial->source->take(trial->source);

		if (!update)
			continue;
		require(update->kind != UPDATE_END && update->kind != UPDATE_EVENTS_REFUSED,
		        &(struct error){ .message = "cut short" });
		if (update->snapshot) {
			const struct row *process = update->snapshot->processes.items[0];

			trial->intervals = count_add(trial->intervals, process->figures[SLOT_FIRST_EVENT].interval);
			trial->total = process->figures[SLOT_FIRST_EVENT].total;
			arrived = update->snapshot->events == trial->plan->events;
		}
		source_free_update(update);
	}
}

/* Ends at the first choice. Returns how many switches that took. */
static long go_round(struct trial *trial, char **choices, int count)
{
	for (int i = 1; i <= count; i++) {
		choose(trial, choices[i % count]);
		trial->source->send(trial->source,
		                    &(struct command){ .kind = COMMAND_SWITCH_EVENTS,
		                                       .events = event_list_retain(trial->plan->events) });
		await_plan(trial);
	}
	return count;
}

/* Without the files of threads, which are kept open for as long as those trial. */
static long count_descriptors(void)
{
	char target[256];
	long count = 0;

	for (int fd = 0; fd < 1024; fd++)
		count += procfs_read_link(target, sizeof target, "self/fd/%d", fd) && !strstr(target, "/task/");
	return count;
}

/* The least of several looks, because the collector holds a file or a snapshot now and then. */
static void look_at_self(struct trial *trial, long *descriptors, long *bytes)
{
	for (int look = 0; look < 20; look++) {
		await_plan(trial);
		long used = count_descriptors();
		long heap = (long)mallinfo2().uordblks;

		*descriptors = look == 0 || used < *descriptors ? used : *descriptors;
		*bytes = look == 0 || heap < *bytes ? heap : *bytes;
	}
}

int main(int argc, char **argv)
{
	struct target target = { .kind = TARGET_PROCESSES };
	struct trial trial = { 0 };
	struct error err;
	long descriptors[2];
	long bytes[2];
	long switches = 0;

	if (argc < 5)
		return 2;
	id_list_push(&target.ids, (pid_t)strtol(argv[2], NULL, 10));
	require(resolver_init(&trial.resolver, &target, &err), &err);
	choose(&trial, argv[3]);
	trial.source = live_source_open(
		&(struct live_setup){ &target, trial.plan->events, .timing.interval_ns = 2 * NS_PER_MS }, &err);
	require(trial.source != NULL, &err);
	for (int round = 0; round < 10; round++) /* Fills the allocator's caches. */
		go_round(&trial, argv + 3, argc - 3);
	puts("ready");
	fflush(stdout);
	look_at_self(&trial, &descriptors[0], &bytes[0]);
	while (switches < strtol(argv[1], NULL, 10) || poll(&(struct pollfd){ .events = POLLIN }, 1, 0) == 0)
		switches += go_round(&trial, argv + 3, argc - 3);
	look_at_self(&trial, &descriptors[1], &bytes[1]);
	printf("{\"switches\":%ld,\"descriptors\":%ld,\"bytes\":%ld,\"intervals\":%.0f,\"total\":%.0f,\"exact\":%d}\n",
	       switches, descriptors[1] - descriptors[0], bytes[1] - bytes[0], trial.intervals.number,
	       trial.total.number, trial.total.state == VALUE_EXACT);
	trial.source->close(trial.source);
	plan_free(trial.plan);
	resolver_free(&trial.resolver);
	id_list_free(&target.ids);
	return 0;
}
