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

struct game {
	sem_t there, back;
	atomic_int partner;
	atomic_bool is_over;
};

uint64_t switch_overhead_typical_ns(const struct event_list *events)
{
	uint64_t toll_ns = OVERHEAD_CONTEXT_NS + OVERHEAD_COUNTER_NS * (1 + (uint64_t)counters_in_a_session(events));

	for (size_t i = 0; i < events->count; i++)
		toll_ns += events->events[i].uses_core_counter ? OVERHEAD_HARDWARE_NS : 0;
	return toll_ns;
}

static void *answer(void *argument)
{
	struct game *game = argument;

	game->partner = gettid();
	while (sem_wait(&game->there) == 0 && !game->is_over)
		sem_post(&game->back);
	return NULL;
}

/* Our own CPU time for each time that we are switched out and in. */
static uint64_t play(struct game *game)
{
	uint64_t begin_ns = clock_read(CLOCK_THREAD_CPUTIME_ID);

	for (int round = 0; round < ROUNDS; round++) {
		sem_post(&game->there);
		sem_wait(&game->back);
	}
	return (clock_read(CLOCK_THREAD_CPUTIME_ID) - begin_ns) / ROUNDS;
}

static uint64_t compare_games(struct game *game, const struct switch_overhead_subject *subject)
{
	uint64_t alone_ns = UINT64_MAX;
	uint64_t counted_ns = UINT64_MAX;

	for (int trial = 0; trial < TRIALS; trial++) {
		alone_ns = min_u64(alone_ns, play(game));
		void *ours = subject->open(subject->argument, 0);
		void *theirs = subject->open(subject->argument, game->partner);

		if (ours && theirs)
			counted_ns = min_u64(counted_ns, play(game));
		subject->close(ours);
		subject->close(theirs);
	}
	return counted_ns == UINT64_MAX ? 0 : delta_u64(alone_ns, counted_ns);
}

uint64_t switch_overhead_measure_subject_ns(const struct switch_overhead_subject *subject)
{
	struct game game = { 0 };
	pthread_t partner;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	sem_init(&game.there, 0, 0);
	sem_init(&game.back, 0, 0);
	if (sched_setaffinity(0, sizeof one, &one) < 0 || pthread_create(&partner, NULL, answer, &game) != 0)
		return 0;
	uint64_t toll_ns = compare_games(&game, subject);

	game.is_over = true;
	sem_post(&game.there);
	pthread_join(partner, NULL);
	return toll_ns;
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
