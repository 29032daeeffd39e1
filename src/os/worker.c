#include "src/os/worker.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/os/procfs.h"

enum {
	MAX_BLOCKED = 8
};

/* Once it is retired, its own thread frees it. */
struct worker {
	sem_t has_job, is_done;
	atomic_bool is_retired;
	atomic_int tid; /* 0 until the thread has started. */
	struct worker_job job; /* With its own copy of the data, which is NULL once the caller has the results. */
	/* Written last and read first, for ThreadSanitizer, which does not know that sem_clockwait() orders the rest.
	 */
	_Atomic uint64_t job_cpu_ns;
};

static void *work(void *argument)
{
	struct worker *worker = argument;

	pthread_setname_np(pthread_self(), "pfmtop-worker");
	worker->tid = gettid();
	for (uint64_t cpu_ns = 0;;) {
		while (sem_wait(&worker->has_job) < 0)
			;
		if (worker->is_retired)
			break;
		worker->job.run(worker->job.data);
		worker->job_cpu_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
		cpu_ns += worker->job_cpu_ns;
		sem_post(&worker->is_done);
	}
	if (worker->job.data && worker->job.discard)
		worker->job.discard(worker->job.data);
	free(worker->job.data);
	free(worker);
	return NULL;
}

static struct worker *start_worker(void)
{
	struct worker *worker = alloc_zeroed(1, sizeof *worker);
	pthread_t thread;

	sem_init(&worker->has_job, 0, 0);
	sem_init(&worker->is_done, 0, 0);
	if (pthread_create(&thread, NULL, work, worker) != 0) {
		free(worker);
		return NULL;
	}
	pthread_detach(thread);
	return worker;
}

static void retire(struct worker *worker)
{
	worker->is_retired = true;
	sem_post(&worker->has_job);
}

bool worker_is_blocked_on(struct worker_pool *pool, pid_t pid)
{
	bool is_blocked = false;

	for (size_t i = pool->blocked.count; i-- > 0;) {
		struct worker *worker = pool->blocked.items[i];

		if (sem_trywait(&worker->is_done) == 0) {
			vector_remove_at(&pool->blocked, i);
			retire(worker);
		} else {
			is_blocked |= worker->job.pid == pid;
		}
	}
	return is_blocked;
}

/* A wait for a lock or a disk shows as D, and a wait for FUSE or userfaultfd as S. */
static bool is_asleep(const struct worker *worker)
{
	char stat[512];
	const char *name_end =
		procfs_read(stat, sizeof stat, "self/task/%d/stat", worker->tid) ? strrchr(stat, ')') : NULL;

	return name_end && (name_end[2] == 'D' || name_end[2] == 'S');
}

static bool await_result(struct worker *worker)
{
	do {
		struct timespec deadline = clock_to_timespec(clock_now() + worker->job.patience_ns);

		if (sem_clockwait(&worker->is_done, CLOCK_MONOTONIC, &deadline) == 0)
			return true;
	} while (errno == EINTR || !is_asleep(worker));
	return sem_trywait(&worker->is_done) == 0; /* It also sleeps once it has finished. */
}

bool worker_run(struct worker_pool *pool, const struct worker_job *job)
{
	bool may_run = !worker_is_blocked_on(pool, job->pid) && pool->blocked.count < MAX_BLOCKED;

	if (may_run && !pool->idle)
		pool->idle = start_worker();
	struct worker *worker = may_run ? pool->idle : NULL;

	if (worker) {
		worker->job = *job;
		worker->job.data = alloc_copy(job->data, job->size);
		sem_post(&worker->has_job);
		if (await_result(worker)) {
			pool->cpu_ns += worker->job_cpu_ns;
			memcpy(job->data, worker->job.data, job->size);
			free(worker->job.data);
			worker->job.data = NULL;
			return true;
		}
		vector_push(&pool->blocked, worker);
		pool->idle = NULL;
	} else if (job->discard) {
		job->discard(job->data);
	}
	errno = EWOULDBLOCK;
	return false;
}

struct maps_read {
	pid_t pid, tid;
	char *text;
	int error_number;
};

static void read_maps(void *data)
{
	struct maps_read *read = data;

	read->text = procfs_read_maps(read->pid, read->tid);
	read->error_number = errno;
}

static void discard_maps(void *data)
{
	free(((struct maps_read *)data)->text);
}

char *worker_read_maps(struct worker_pool *pool, pid_t pid, pid_t tid, uint64_t patience_ns)
{
	struct maps_read read = { pid, .tid = tid };

	if (!worker_run(pool, &(struct worker_job){ pid, patience_ns, read_maps, discard_maps, &read, sizeof read }))
		return NULL;
	errno = read.error_number;
	return read.text;
}

void worker_close_pool(struct worker_pool *pool)
{
	if (pool->idle)
		retire(pool->idle);
	VECTOR_EACH (struct worker, worker, &pool->blocked)
		retire(worker);
	vector_free(&pool->blocked);
	pool->idle = NULL;
}
