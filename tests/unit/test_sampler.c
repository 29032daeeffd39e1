/* The sampler's record filter and its synthesized records, on a sampler that has no perf events. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/base/alloc.h"
#include "src/profile/sampling/record_filter.h"
#include "src/profile/sampling/sampler_status.h"
#include "src/profile/sampling/synthesize.h"
#include "tests/unit/unit.h"

/* No task has ids this high. */
enum {
	TARGET = 1 << 23,
	CHILD,
	STRANGER,
};

/* With one thread, and one CPU. */
static struct sampler_state *open_state(enum sampling_method method, pid_t pid)
{
	static const atomic_size_t no_backlog;
	struct sampler_state *sampler = alloc_zeroed(1, sizeof *sampler);

	sampler->method = method;
	sampler->queue.backlog = &no_backlog;
	record_filter_open(sampler);
	sampled_process_add(&sampler->processes, sample_source_add(sampler, pid, perf_on_thread(pid)), true);
	sample_source_add(sampler, 0, perf_on_cpu(0));
	return sampler;
}

static void close_state(struct sampler_state *sampler)
{
	sampled_process_remove(&sampler->processes, sampler->threads.items[0]);
	sample_source_remove(sampler->threads.items[0], sampler);
	sample_source_remove(sampler->cpus.items[0], sampler);
	vector_free_items(&sampler->threads);
	vector_free_items(&sampler->cpus);
	vector_free_items(&sampler->cpu_records);
	vector_free_items(&sampler->queue.records);
	vector_free(&sampler->processes.all);
	descendants_free(&sampler->descendants);
	worker_close_pool(&sampler->workers);
	free(sampler);
}

/* Passes on a fork record, from the sideband of the CPU, or with METHOD_THREADS from that of the thread. */
static void report_fork(struct sampler_state *sampler, pid_t parent, pid_t child, uint64_t time_ns)
{
	struct perf_record *record = perf_record_create(RECORD_FORK, child, child, time_ns, "");

	record->parent.pid = record->parent.tid = parent;
	sampler->draining = sampler->method == METHOD_THREADS ? sampler->threads.items[0] : sampler->cpus.items[0];
	sampler->sink.take(&sampler->sink, record);
}

static bool wants_cpu_sample(struct sampler_state *sampler, pid_t pid)
{
	sampler->draining = sampler->cpus.items[0];
	sampler->has_drained_forks = false;
	return sampler->sink.wants(&sampler->sink, pid, pid, clock_now());
}

static void on_the_cpus_only_the_target_and_its_descendants_are_kept(void **state)
{
	struct sampler_state *sampler = open_state(METHOD_TARGET_ON_CPUS, TARGET);

	sampler->setup.follows_children = true;
	assert_true(wants_cpu_sample(sampler, TARGET));
	assert_false(wants_cpu_sample(sampler, CHILD));
	/* The rings of two CPUs can give the grandchild's fork before the child's. */
	report_fork(sampler, CHILD, STRANGER + 1, 2);
	report_fork(sampler, TARGET, CHILD, 1);
	assert_true(wants_cpu_sample(sampler, CHILD));
	assert_true(wants_cpu_sample(sampler, STRANGER + 1));
	assert_false(wants_cpu_sample(sampler, STRANGER));
	assert_int_equal(sampler->queue.records.count, 2);
	report_fork(sampler, STRANGER, CHILD, 3); /* The pid is used again. */
	assert_false(wants_cpu_sample(sampler, CHILD));
	assert_int_equal(sampler->queue.records.count, 2);
	assert_null(sampler_status_next_notice(&(struct notices_sent){ 0 }, sampler, false));
	close_state(sampler);
}

static void a_process_that_is_sampled_without_its_children_says_so_once(void **state)
{
	for (enum sampling_method method = METHOD_THREADS; method <= METHOD_TARGET_ON_CPUS; method++) {
		struct sampler_state *sampler = open_state(method, TARGET);
		struct notices_sent sent = { 0 };

		sampler->sampling.focus = (struct task){ .pid = 42, .name = "bash" };
		report_fork(sampler, STRANGER, STRANGER + 1, 1);
		record_filter_drain_sidebands(sampler);
		assert_null(sampler_status_next_notice(&sent, sampler, false));
		report_fork(sampler, TARGET, CHILD, 2);
		record_filter_drain_sidebands(sampler);
		char *notice = sampler_status_next_notice(&sent, sampler, false);

		assert_non_null(notice);
		assert_non_null(strstr(notice, "that bash starts are not sampled; run pfmtop profile -p 42"));
		assert_null(sampler_status_next_notice(&sent, sampler, false));
		free(notice);
		close_state(sampler);
	}
}

static void *map_again_and_again(void *bytes)
{
	const size_t size = *(size_t *)bytes;

	for (;; usleep(1000))
		munmap(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0),
		       size);
	return NULL;
}

/*
 * Starts a process whose main thread sleeps. With `holds_lock`, one other thread holds the mmap lock to fill a mapping,
 * and a second queues for it as a writer, which stops every new reader.
 */
static pid_t start_sleeper(bool holds_lock)
{
	size_t sizes[] = { 4096, 256 << 20 };
	pthread_t thread;
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	for (size_t i = 0; holds_lock && i < COUNT_OF(sizes); i++)
		pthread_create(&thread, NULL, map_again_and_again, &sizes[i]);
	for (;;)
		pause();
}

static void end(pid_t pid)
{
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

static void a_wait_that_began_before_sampling_gets_a_sample_with_its_stack(void **state)
{
	pid_t pid = start_sleeper(false);
	struct sampler_state *sampler = open_state(METHOD_THREADS, pid);

	sampler->sampling.off_cpu = true;
	for (; !sampler->queue.records.count; usleep(1000))
		synthesize_current_wait(sampler, sampler->threads.items[0], 77);
	const struct perf_record *sample = sampler->queue.records.items[0];
	const struct perf_record *wait = sampler->queue.records.items[1];

	assert_true(sample->kind == RECORD_SAMPLE && sample->tid == pid && sample->sample.stack_bytes > 0);
	assert_true(wait->kind == RECORD_SWITCH_OUT && wait->time_ns == 77);
	end(pid);
	close_state(sampler);
}

static void a_target_that_holds_its_mmap_lock_does_not_hold_up_the_sampler(void **state)
{
	pid_t pid = start_sleeper(true);
	struct sampler_state *sampler = open_state(METHOD_THREADS, pid);

	sampler->sampling.off_cpu = true;
	for (; !sampler->workers.blocked.count; usleep(1000)) {
		vector_free_items(&sampler->queue.records);
		synthesize_current_wait(sampler, sampler->threads.items[0], 1);
	}
	assert_int_equal(sampler->queue.records.count, 0);
	kill(pid, SIGSTOP);
	for (; !sampler->queue.records.count; usleep(1000))
		synthesize_maps(sampler, sampler->threads.items[0], false);
	assert_non_null(strstr(((const struct perf_record *)sampler->queue.records.items[0])->text, "[stack]"));
	end(pid);
	close_state(sampler);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_the_cpus_only_the_target_and_its_descendants_are_kept),
		cmocka_unit_test(a_process_that_is_sampled_without_its_children_says_so_once),
		cmocka_unit_test(a_wait_that_began_before_sampling_gets_a_sample_with_its_stack),
		cmocka_unit_test(a_target_that_holds_its_mmap_lock_does_not_hold_up_the_sampler),
	};

	alarm(60);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
