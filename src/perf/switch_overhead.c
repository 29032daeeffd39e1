#include "src/perf/switch_overhead.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/perf/session.h"

enum {
	ROUNDS = 200,
	TRIALS = 5,
};

struct ping_pong {
	sem_t there, back;
	atomic_int partner;
	atomic_bool is_over;
};

uint64_t switch_overhead_typical_ns(const struct event_list *events)
{
	uint64_t overhead_ns =
		OVERHEAD_CONTEXT_NS + OVERHEAD_COUNTER_NS * (1 + (uint64_t)counters_in_a_session(events));

	for (size_t i = 0; i < events->count; i++)
		overhead_ns += events->events[i].uses_core_counter ? OVERHEAD_HARDWARE_NS : 0;
	return overhead_ns;
}

static void *run_partner(void *argument)
{
	struct ping_pong *ping_pong = argument;

	ping_pong->partner = gettid();
	while (sem_wait(&ping_pong->there) == 0 && !ping_pong->is_over)
		sem_post(&ping_pong->back);
	return NULL;
}

/* Our own CPU time for each time that we are switched out and in. */
static uint64_t time_switches(struct ping_pong *ping_pong)
{
	uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (int round = 0; round < ROUNDS; round++) {
		sem_post(&ping_pong->there);
		sem_wait(&ping_pong->back);
	}
	return (clock_read(CLOCK_THREAD_CPUTIME_ID) - begin_ns) / ROUNDS;
}

static uint64_t measure_extra_ns(struct ping_pong *ping_pong, const struct switch_overhead_subject *subject)
{
	uint64_t alone_ns = UINT64_MAX;
	uint64_t counted_ns = UINT64_MAX;

	for (int trial = 0; trial < TRIALS; trial++) {
		alone_ns = min_u64(alone_ns, time_switches(ping_pong));
		void *ours = subject->open(subject->argument, 0);
		void *theirs = subject->open(subject->argument, ping_pong->partner);

		if (ours && theirs)
			counted_ns = min_u64(counted_ns, time_switches(ping_pong));
		subject->close(ours);
		subject->close(theirs);
	}
	return counted_ns == UINT64_MAX ? 0 : delta_u64(alone_ns, counted_ns);
}

uint64_t switch_overhead_measure_subject_ns(const struct switch_overhead_subject *subject)
{
	struct ping_pong ping_pong = { 0 };
	pthread_t partner;
	cpu_set_t one[8] = { 0 }; /* Each holds 1,024 CPUs, and Linux can have 8,192. */

	CPU_SET_S((size_t)sched_getcpu(), sizeof one, one);
	sem_init(&ping_pong.there, 0, 0);
	sem_init(&ping_pong.back, 0, 0);
	if (sched_setaffinity(0, sizeof one, one) < 0 || pthread_create(&partner, NULL, run_partner, &ping_pong) != 0)
		return 0;
	uint64_t overhead_ns = measure_extra_ns(&ping_pong, subject);

	ping_pong.is_over = true;
	sem_post(&ping_pong.there);
	pthread_join(partner, NULL);
	return overhead_ns;
}

static void *open_session(const void *events, pid_t tid)
{
	return session_open(perf_on_thread(tid), events, 0);
}

static void close_session(void *session)
{
	session_close(session);
}

uint64_t switch_overhead_measure_ns(const struct event_list *events)
{
	return switch_overhead_measure_subject_ns(
		&(struct switch_overhead_subject){ open_session, close_session, events });
}
