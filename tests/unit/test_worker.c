/* Calls that may block: the caller gets their results, or gives up without losing what they hold. */
#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/clock.h"
#include "src/os/worker.h"
#include "tests/unit/unit.h"

struct job_data {
	sem_t *gate, *discarded; /* The job sleeps until the gate, if any, is posted. */
	uint64_t spin_ns;
	int runs;
};

static void run(void *data)
{
	struct job_data *job = data;

	if (job->gate)
		sem_wait(job->gate);
	for (uint64_t end_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) + job->spin_ns;
	     clock_read(CLOCK_THREAD_CPUTIME_ID) < end_ns;)
		;
	job->runs++;
}

static void discard(void *data)
{
	sem_post(((struct job_data *)data)->discarded);
}

static bool submit(struct worker_pool *pool, pid_t pid, struct job_data *data)
{
	return worker_run(pool, &(struct worker_job){ pid, NS_PER_MS, run, discard, data, sizeof *data });
}

static void a_job_that_is_only_slow_is_waited_for(void **state)
{
	struct worker_pool pool = { 0 };
	struct job_data slow = { .spin_ns = 20 * NS_PER_MS };

	assert_true(submit(&pool, 1, &slow));
	assert_int_equal(slow.runs, 1);
	assert_true(pool.cpu_ns >= slow.spin_ns);
	worker_close_pool(&pool);
}

static void a_blocked_job_holds_up_only_the_jobs_of_its_own_process(void **state)
{
	static sem_t gate, discarded;
	struct worker_pool pool = { 0 };
	struct job_data stuck = { &gate, .discarded = &discarded };
	struct job_data quick = { .discarded = &discarded };

	sem_init(&gate, 0, 0);
	sem_init(&discarded, 0, 0);
	assert_false(submit(&pool, 1, &stuck));
	assert_int_equal(errno, EWOULDBLOCK);
	assert_int_equal(sem_trywait(&discarded), -1);

	assert_false(submit(&pool, 1, &quick));
	assert_int_equal(quick.runs, 0);
	assert_int_equal(sem_trywait(&discarded), 0);
	assert_true(submit(&pool, 2, &quick));

	sem_post(&gate);
	while (worker_is_blocked_on(&pool, 1))
		usleep(1000);
	sem_wait(&discarded);
	assert_int_equal(stuck.runs, 0);
	assert_true(submit(&pool, 1, &quick));
	assert_int_equal(quick.runs, 2);
	worker_close_pool(&pool);
}

static void maps_are_read_or_the_reason_is_in_errno(void **state)
{
	struct worker_pool pool = { 0 };
	char *maps = worker_read_maps(&pool, getpid(), getpid(), 10 * NS_PER_SECOND);

	assert_non_null(strstr(maps, "[stack]"));
	assert_null(worker_read_maps(&pool, INT32_MAX, INT32_MAX, 10 * NS_PER_SECOND));
	assert_int_equal(errno, ENOENT);
	free(maps);
	worker_close_pool(&pool);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_job_that_is_only_slow_is_waited_for),
		cmocka_unit_test(a_blocked_job_holds_up_only_the_jobs_of_its_own_process),
		cmocka_unit_test(maps_are_read_or_the_reason_is_in_errno),
	};

	alarm(60);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
