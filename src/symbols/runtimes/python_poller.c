#include "src/symbols/runtimes/python_poller.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/id_map.h"
#include "src/base/u64.h"
#include "src/os/fd_limit.h"
#include "src/os/procfs.h"

enum {
	MAX_FEEDS = 1024,
	MAX_UNTAKEN_BYTES = 8 << 20, /* For each process. Beyond that, its older readings go. */
	MAX_OPEN_FILES = 32, /* For each process. Further threads have their file opened for each look. */
	/* In each round, and beside the holder of the interpreter lock. */
	BUSY_THREADS_READ = 8,
	OTHER_THREADS_TRIED = 1,
	/* The thread rests for at least this many times the CPU time that it has used. */
	REST_FACTOR = 12,
	FIRST_ROUNDS = 12, /* How many python_poller_take() waits for. */
};

static const uint64_t shortest_period_ns = NS_PER_MS;
static const uint64_t longest_period_ns = 20 * NS_PER_MS;
static const uint64_t idle_period_ns = 10 * NS_PER_MS;
/* A process or a thread counts as busy for so long after it has been seen to run. */
static const uint64_t busy_process_ns = 2 * NS_PER_SECOND;
static const uint64_t busy_thread_ns = NS_PER_SECOND;
/* Until this long after, a process is still read at the rate for idle ones. */
static const uint64_t awake_process_ns = 60 * NS_PER_SECOND;
static const uint64_t most_saved_rest_ns = 100 * NS_PER_MS;
/* For each process. A round that seems to take longer has been held up by the hypervisor or by page faults. */
static const uint64_t max_round_ns = 2 * NS_PER_MS;
static const uint64_t listing_period_ns = 100 * NS_PER_MS;
static const uint64_t pause_for_each_thread_ns = 200 * NS_PER_US;
static const uint64_t first_rounds_ns = 25 * NS_PER_MS;
static const uint64_t join_timeout_ns = 100 * NS_PER_MS;

struct polled_thread {
	pid_t tid, inner_id;
	int call_fd; /* Its `syscall` file; or -1. */
	uint64_t ran_ns, round;
};

struct python_feed {
	struct python_poller *poller;
	/* The poller's lock guards these. */
	unsigned references;
	bool is_removed, is_full;
	struct vector readings;
	size_t bytes;
	uint64_t rounds, added_ns;

	/* Only the poller's thread touches the rest. */
	struct python_reader reader;
	int memory_fd;
	clockid_t cpu_clock;
	uint64_t cpu_ns, ran_ns, clock_due_ns, listed_ns;
	struct vector threads;
	size_t open_files, next_busy, next_other;
};

struct python_poller {
	struct runtime_watch watch;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed; /* A feed has been added or has had its first rounds, or the thread is to end. */
	/* The lock guards these. The owner, the thread and each feed have a reference. */
	unsigned references;
	bool is_stopping;
	struct vector feeds;
	uint64_t started_ns, waited_ns; /* The second is how long python_poller_take() has waited in all. */

	struct python_stack stack;
};

static void release_poller(struct python_poller *poller)
{
	pthread_mutex_lock(&poller->lock);
	bool is_last = --poller->references == 0;

	pthread_mutex_unlock(&poller->lock);
	if (!is_last)
		return;
	pthread_cond_destroy(&poller->changed);
	pthread_mutex_destroy(&poller->lock);
	vector_free(&poller->feeds);
	free(poller);
}

static void forget_thread(struct python_feed *feed, struct polled_thread *thread)
{
	if (thread->call_fd >= 0) {
		close(thread->call_fd);
		feed->open_files--;
	}
	free(thread);
}

static void release_feed(struct python_feed *feed)
{
	struct python_poller *poller = feed->poller;

	pthread_mutex_lock(&poller->lock);
	bool is_last = --feed->references == 0;

	pthread_mutex_unlock(&poller->lock);
	if (!is_last)
		return;
	VECTOR_EACH (struct polled_thread, thread, &feed->threads)
		forget_thread(feed, thread);
	vector_free(&feed->threads);
	vector_free_items(&feed->readings);
	python_reader_free(&feed->reader);
	close(feed->memory_fd);
	free(feed);
	release_poller(poller);
}

static bool read_memory(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct python_feed *feed = context;

	return pread(feed->memory_fd, bytes, size, (off_t)address) == (ssize_t)size;
}

static void list_threads(struct python_feed *feed, uint64_t now_ns)
{
	struct id_list ids = { 0 };
	struct id_map known = { 0 };

	procfs_list_threads(feed->reader.pid, &ids);
	VECTOR_EACH (struct polled_thread, thread, &feed->threads) {
		if (id_list_contains(&ids, thread->tid))
			id_map_put(&known, thread->tid, thread);
		else
			forget_thread(feed, thread);
	}
	feed->threads.count = 0;
	for (size_t i = 0; i < ids.count; i++) {
		struct polled_thread *thread = id_map_find(&known, ids.ids[i]);

		vector_push(
			&feed->threads,
			thread ? thread
			       : alloc_copy(&(struct polled_thread){ ids.ids[i],
		                                                     python_reader_inner_id(&feed->reader, ids.ids[i]),
		                                                     .call_fd = -1 },
		                            sizeof *thread));
	}
	id_map_clear(&known);
	id_list_free(&ids);
	feed->listed_ns = now_ns;
}

/* Whether the thread is on a CPU or waits for one. */
static bool is_running(struct python_feed *feed, struct polled_thread *thread)
{
	char text[8];

	if (thread->call_fd < 0 && feed->open_files < (thread->ran_ns ? MAX_OPEN_FILES : MAX_OPEN_FILES / 2)) {
		thread->call_fd = fd_limit_admit(procfs_open("%d/task/%d/syscall", feed->reader.pid, thread->tid));
		feed->open_files += thread->call_fd >= 0;
	}
	return (thread->call_fd >= 0
	                ? procfs_reread(thread->call_fd, text, sizeof text)
	                : procfs_read(text, sizeof text, "%d/task/%d/syscall", feed->reader.pid, thread->tid)) &&
	       *text == 'r';
}

static size_t bytes_of(size_t depth)
{
	return sizeof(struct python_reading) + depth * sizeof(struct python_frame);
}

struct python_reading *python_poller_make_reading(const struct python_stack *stack, pid_t tid, uint64_t time_ns)
{
	struct python_reading *reading = alloc_zeroed(1, bytes_of(stack->depth));

	*reading = (struct python_reading){ tid, time_ns, .is_cut = stack->is_cut, stack->depth };
	for (size_t i = 0; i < stack->depth; i++) {
		reading->frames[i] = stack->frames[i];
		reading->functions_hash = mix_u64(reading->functions_hash, stack->frames[i].code.function->id);
	}
	return reading;
}

static void post(struct python_feed *feed, struct python_reading *reading)
{
	pthread_mutex_lock(&feed->poller->lock);
	if (feed->bytes > MAX_UNTAKEN_BYTES) {
		vector_free_items(&feed->readings);
		feed->readings = (struct vector){ 0 };
		feed->bytes = 0;
	}
	vector_push(&feed->readings, reading);
	feed->bytes += bytes_of(reading->depth);
	pthread_mutex_unlock(&feed->poller->lock);
}

/* Samples are of running threads only, or of blocked ones only, so the readings must be too. */
static void read_thread(struct python_feed *feed, struct polled_thread *thread, uint64_t round)
{
	struct python_poller *poller = feed->poller;

	if (thread->round == round)
		return;
	thread->round = round;
	if (is_running(feed, thread) == poller->watch.of_blocked_threads)
		return;
	bool is_read = python_reader_read(&feed->reader, &(struct runtime_memory){ read_memory, feed }, thread->tid,
	                                  &poller->stack);

	/* A thread without Python code would only keep others from their turns. */
	if (is_read)
		post(feed, python_poller_make_reading(&poller->stack, thread->tid, thread->ran_ns = clock_now()));
}

/* Reads the next few of the threads that have lately run, or of the others. */
static void take_turns(struct python_feed *feed, bool of_busy, uint64_t now_ns)
{
	size_t *next = of_busy ? &feed->next_busy : &feed->next_other;
	/* A profile of blocked threads begins with a sample of each. */
	bool reads_all = feed->poller->watch.of_blocked_threads && !feed->rounds;
	size_t left = reads_all ? SIZE_MAX : of_busy ? BUSY_THREADS_READ : OTHER_THREADS_TRIED;

	for (size_t i = 0; i < feed->threads.count && left; i++) {
		struct polled_thread *thread = feed->threads.items[++*next % feed->threads.count];

		if ((thread->ran_ns && thread->ran_ns + busy_thread_ns > now_ns) == of_busy) {
			read_thread(feed, thread, now_ns);
			left--;
		}
	}
}

static struct polled_thread *find_thread(const struct python_feed *feed, pid_t inner_id)
{
	VECTOR_EACH (struct polled_thread, thread, &feed->threads)
		if (thread->inner_id == inner_id)
			return thread;
	return NULL;
}

static void read_lock_holder(struct python_feed *feed, uint64_t now_ns)
{
	pid_t id = python_reader_lock_holder(&feed->reader, &(struct runtime_memory){ read_memory, feed });

	if (id && !find_thread(feed, id) &&
	    now_ns - feed->listed_ns > 10 * feed->threads.count * pause_for_each_thread_ns)
		list_threads(feed, now_ns);
	if (id && find_thread(feed, id))
		read_thread(feed, find_thread(feed, id), now_ns);
}

/* Returns whether the process is busy. One that has long been idle costs only a look at its clock. */
static bool read_process(struct python_feed *feed, uint64_t now_ns)
{
	bool looks_at_clock = now_ns >= feed->clock_due_ns;

	if (looks_at_clock) {
		uint64_t cpu_ns = clock_read(feed->cpu_clock);

		feed->ran_ns = cpu_ns != feed->cpu_ns ? now_ns : feed->ran_ns;
		feed->cpu_ns = cpu_ns;
		feed->clock_due_ns = now_ns + idle_period_ns / 2;
	}
	bool is_busy = now_ns - feed->ran_ns < busy_process_ns;

	if (!is_busy && (!looks_at_clock || now_ns - feed->ran_ns > awake_process_ns))
		return false;
	if (is_busy && now_ns - feed->listed_ns > listing_period_ns + feed->threads.count * pause_for_each_thread_ns)
		list_threads(feed, now_ns);
	if (!feed->poller->watch.of_blocked_threads && feed->threads.count > 1)
		read_lock_holder(feed, now_ns);
	take_turns(feed, true, now_ns);
	take_turns(feed, false, now_ns);
	return is_busy;
}

/* Is called, and returns, with the lock held. Returns whether any process is busy. */
static bool run_round(struct python_poller *poller)
{
	bool is_busy = false;

	for (size_t i = 0; i < poller->feeds.count;) {
		struct python_feed *feed = poller->feeds.items[i];
		bool is_over = feed->is_removed || poller->is_stopping;

		if (is_over)
			vector_remove_at(&poller->feeds, i);
		pthread_mutex_unlock(&poller->lock);
		if (is_over)
			release_feed(feed);
		else
			is_busy |= read_process(feed, clock_now());
		pthread_mutex_lock(&poller->lock);
		if (is_over)
			continue;
		feed->is_full = feed->reader.codes.is_full;
		if (++feed->rounds == FIRST_ROUNDS)
			pthread_cond_broadcast(&poller->changed);
		i++;
	}
	return is_busy;
}

/* The caller holds the lock. */
static void wait_until(struct python_poller *poller, uint64_t time_ns)
{
	struct timespec deadline = clock_to_timespec(time_ns);

	pthread_cond_timedwait(&poller->changed, &poller->lock, &deadline);
}

static void *poll_stacks(void *argument)
{
	struct python_poller *poller = argument;
	uint64_t period_ns = min_u64(max_u64(poller->watch.period_ns, shortest_period_ns), longest_period_ns);
	uint64_t cpu_ns = 0;
	uint64_t rested_ns = 0; /* Until when the thread would have to rest for the CPU time that it has used. */

	pthread_setname_np(pthread_self(), "pfmtop-python");
	pthread_mutex_lock(&poller->lock);
	while (!poller->is_stopping || poller->feeds.count) {
		bool is_busy = run_round(poller);
		uint64_t now_ns = clock_now();
		uint64_t used_ns = clock_read(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
		/* The pauses vary, so that the readings keep step neither with the target nor with the samples. */
		uint64_t pause_ns =
			is_busy ? period_ns / 2 + mix_u64(0, now_ns) % period_ns : max_u64(period_ns, idle_period_ns);

		cpu_ns += used_ns;
		rested_ns = max_u64(rested_ns, delta_u64(most_saved_rest_ns, now_ns)) +
		            REST_FACTOR * min_u64(used_ns, poller->feeds.count * max_round_ns);
		if (!poller->is_stopping)
			wait_until(poller, poller->feeds.count ? max_u64(now_ns + pause_ns, rested_ns)
			                                       : now_ns + 3600 * NS_PER_SECOND);
	}
	pthread_mutex_unlock(&poller->lock);
	release_poller(poller);
	return NULL;
}

struct python_poller *python_poller_start(const struct runtime_watch *watch, struct error *why)
{
	struct python_poller *poller = alloc_zeroed(1, sizeof *poller);
	pthread_condattr_t attributes;

	poller->watch = *watch;
	poller->references = 2;
	poller->started_ns = clock_now();
	pthread_mutex_init(&poller->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&poller->changed, &attributes);
	int failure = pthread_create(&poller->thread, NULL, poll_stacks, poller);

	if (!failure)
		return poller;
	poller->references = 1;
	release_poller(poller);
	error_set(why, "cannot start the thread that reads Python's functions (%s); raise ulimit -u",
	          strerror(failure));
	return NULL;
}

void python_poller_stop(struct python_poller *poller)
{
	struct timespec deadline = clock_to_timespec(clock_read(CLOCK_REALTIME) + join_timeout_ns);

	pthread_mutex_lock(&poller->lock);
	poller->is_stopping = true;
	pthread_cond_broadcast(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
	if (pthread_timedjoin_np(poller->thread, NULL, &deadline) != 0)
		pthread_detach(poller->thread);
	release_poller(poller);
}

static int open_memory(pid_t pid, pid_t tid, struct error *why)
{
	int fd = fd_limit_admit(procfs_open("%d/task/%d/mem", pid, tid));

	if (fd < 0 && tid != pid) /* The thread may have ended. */
		fd = fd_limit_admit(procfs_open("%d/mem", pid));
	int scope = fd < 0 && (errno == EACCES || errno == EPERM) ? procfs_setting("yama/ptrace_scope", 0) : -1;

	if (fd >= 0)
		return fd;
	if (scope > 0)
		error_set(why, "kernel.yama.ptrace_scope is %d, which keeps pfmtop from reading Python's functions; %s",
		          scope,
		          scope == 1   ? "start the program under pfmtop, or run as root"
		          : scope == 2 ? "run as root"
		                       : "boot with a lower one");
	else if (scope == 0 && procfs_is_guarded(pid))
		error_set(why, "the process has changed its privileges, so only root may read its Python functions; "
		               "run as root");
	else if (scope == 0)
		error_set(why, "pfmtop may not read the memory of the process, where its Python functions are; run as "
		               "its user, or with CAP_SYS_PTRACE");
	else if (errno == EMFILE || errno == ENFILE)
		error_set(why, "no file descriptor is left for reading Python's functions; raise ulimit -n");
	else
		error_set(why, "the process ended before its Python functions could be read; let it run for longer");
	return -1;
}

struct python_feed *python_poller_add(struct python_poller *poller, const struct python_layout *layout, pid_t pid,
                                      pid_t tid, struct error *why)
{
	int fd = open_memory(pid, tid, why);

	if (fd < 0)
		return NULL;
	struct python_feed *feed = alloc_zeroed(1, sizeof *feed);

	*feed = (struct python_feed){ poller, 1, .added_ns = clock_now(), .reader = { *layout, .pid = pid }, fd };
	clock_getcpuclockid(pid, &feed->cpu_clock);
	pthread_mutex_lock(&poller->lock);
	bool has_room = poller->feeds.count < MAX_FEEDS;

	poller->references++;
	if (has_room) {
		feed->references++;
		vector_push(&poller->feeds, feed);
		pthread_cond_broadcast(&poller->changed);
	}
	pthread_mutex_unlock(&poller->lock);
	if (has_room)
		return feed;
	release_feed(feed);
	error_set(why, "the functions of at most %d Python processes are read; profile fewer at once", MAX_FEEDS);
	return NULL;
}

void python_poller_remove(struct python_feed *feed)
{
	if (!feed)
		return;
	pthread_mutex_lock(&feed->poller->lock);
	feed->is_removed = true;
	pthread_mutex_unlock(&feed->poller->lock);
	release_feed(feed);
}

/* The caller holds the lock. However many processes are born, this takes no more than a tenth of the caller's time. */
static void await_first_rounds(struct python_feed *feed)
{
	struct python_poller *poller = feed->poller;
	uint64_t began_ns = clock_now();

	if (poller->waited_ns > 4 * first_rounds_ns + (began_ns - poller->started_ns) / 10)
		return;
	while (feed->rounds < FIRST_ROUNDS && !poller->is_stopping && clock_now() < feed->added_ns + first_rounds_ns)
		wait_until(poller, feed->added_ns + first_rounds_ns);
	poller->waited_ns += clock_now() - began_ns;
}

struct vector python_poller_take(struct python_feed *feed, bool *is_full)
{
	pthread_mutex_lock(&feed->poller->lock);
	if (feed->rounds < FIRST_ROUNDS)
		await_first_rounds(feed);
	struct vector readings = feed->readings;

	feed->readings = (struct vector){ 0 };
	feed->bytes = 0;
	*is_full = feed->is_full;
	pthread_mutex_unlock(&feed->poller->lock);
	return readings;
}
