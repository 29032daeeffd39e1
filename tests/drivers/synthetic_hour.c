/*
 * An hour that nobody has to wait for: 3,600 made-up intervals of the default events on a machine with a PMU. In each,
 * another 1% of the threads runs, and thread 7 has a burst of faults in interval 2,000.
 *   synthetic_hour record FILE PROCESSES THREADS   writes them as a recording
 *   synthetic_hour keep PROCESSES THREADS          prints how many a history keeps, and the heap bytes they take
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/alloc.h"
#include "src/collect/row_builder.h"
#include "src/model/history.h"
#include "src/store/write/writer.h"

enum {
	INTERVALS = 3600,
	BURST_INTERVAL = 2000,
	BURST_THREAD = 7,
	SLOT_FAULTS = SLOT_FIRST_EVENT + 5,
	FIRST_PID = 1000,
};

static const double first_time = 1.8e9;

struct crowd {
	size_t processes, threads;
	struct event_list *events;
	struct row_builder *builders; /* Each process, followed by its threads. */
	unsigned seed;
};

static struct row_builder *builder_of(const struct crowd *crowd, size_t process, size_t place)
{
	return &crowd->builders[process * (crowd->threads + 1) + place];
}

static void gather(struct crowd *crowd)
{
	static const char *const names[] = { "task-clock",    "cycles",      "instructions",    "cache-misses",
		                             "branch-misses", "page-faults", "context-switches" };

	crowd->events = event_list_create();
	for (unsigned i = 0; i < COUNT_OF(names); i++) {
		struct event *event = &crowd->events->events[crowd->events->count++];

		*event = (struct event){ i + 1,
			                 .role = EVENT_OF_SET,
			                 .scope = SCOPE_BOTH,
			                 .asked_scope = SCOPE_BOTH,
			                 .via_perf = true,
			                 .figure = i ? FIGURE_NONE : FIGURE_CPU_NS };
		strcpy(event->name, names[i]);
	}
	crowd->builders = alloc_zeroed(crowd->processes * (crowd->threads + 1), sizeof *crowd->builders);
	for (size_t i = 0; i < crowd->processes * (crowd->threads + 1); i++) {
		size_t process = i / (crowd->threads + 1);
		size_t place = i % (crowd->threads + 1);
		pid_t pid = (pid_t)(FIRST_PID + process * crowd->threads);
		struct row_builder *builder = &crowd->builders[i];

		builder->task = (struct task){ i + 1,
			                       place ? ROW_THREAD : ROW_PROCESS,
			                       .pid = pid,
			                       .tid = place ? pid + (pid_t)place - 1 : 0,
			                       .since_ns = NS_PER_SECOND,
			                       .name = "crowd",
			                       .state = 'S' };
		row_builder_start(builder, crowd->events);
		for (size_t slot = 0; slot < builder->slots; slot++)
			row_builder_add(builder, slot, count_exact(0, 0));
	}
}

static void work(struct crowd *crowd, size_t thread, bool bursts)
{
	static const double most[] = { 9e8, 5e6, 0, 3e9, 5e9, 4e6, 9e6, 900, 3000 };
	struct row_builder *own = builder_of(crowd, thread / crowd->threads, 1 + thread % crowd->threads);

	own->task.processor = rand_r(&crowd->seed) % 64;
	for (size_t slot = 0; slot < COUNT_OF(most); slot++) {
		uint64_t number = bursts && slot == SLOT_FAULTS
		                          ? 54321
		                          : (uint64_t)(most[slot] * rand_r(&crowd->seed) / RAND_MAX);

		row_builder_add(own, slot, count_exact((double)number, NS_PER_MS));
		row_builder_add(builder_of(crowd, thread / crowd->threads, 0), slot,
		                count_exact((double)number, NS_PER_MS));
	}
}

static void publish(struct crowd *crowd, size_t process, struct snapshot *snapshot)
{
	struct row_builder *builder = builder_of(crowd, process, 0);

	if (row_builder_is_due(builder)) {
		struct process_info *part =
			row_copy_process_info(&(struct process_info){ .user = "server",
		                                                      .resident_bytes = (uint64_t)rand_r(&crowd->seed),
		                                                      .threads = (unsigned)crowd->threads,
		                                                      .threads_counted = (unsigned)crowd->threads });

		part->command_line = shared_text_create("/usr/sbin/crowd --config /etc/crowd/crowd.conf");
		part->cgroup = shared_text_create("/system.slice/crowd.service");
		vector_reserve(&part->rows, (size_t)crowd->threads);
		for (struct row_builder *thread = builder + 1; thread <= builder + crowd->threads; thread++) {
			snapshot->fresh_bytes +=
				row_builder_is_due(thread) ? row_builder_publish(thread, crowd->events, NULL) : 0;
			vector_push(&part->rows, row_retain(thread->published));
		}
		snapshot->fresh_bytes +=
			row_builder_publish(builder, crowd->events, NULL) + row_process_info_bytes(part);
		builder->published->process = part;
	}
	vector_push(&snapshot->processes, row_retain(builder->published));
}

static struct snapshot *live_through(struct crowd *crowd, uint64_t interval)
{
	struct snapshot *snapshot = snapshot_create(crowd->events);
	size_t all = crowd->processes * crowd->threads;

	snapshot->time = first_time + (double)interval;
	snapshot->begin_ns = interval * NS_PER_SECOND;
	snapshot->end_ns = snapshot->begin_ns + NS_PER_SECOND;
	snapshot->threads = snapshot->threads_counted = (unsigned)all;
	snapshot->machine = (struct machine){ 0.37,
		                              64,
		                              0.123,
		                              { 0.1, 0.02, 0.003, 0.01, 0.001, 0.866 },
		                              .forks = 3,
		                              .memory_used_bytes = 3e9,
		                              .memory_bytes = 8e9,
		                              .pressure = { 0.013, 0.002 } };
	for (int cpu = 0; cpu < snapshot->machine.cpus; cpu++)
		ARRAY_PUSH(&snapshot->machine.cpu_busy, 12);
	snapshot->own_cpu_ns = NS_PER_MS;
	for (size_t thread = (interval + BURST_THREAD) % 100; thread < all; thread += 100)
		work(crowd, thread, interval == BURST_INTERVAL && thread == BURST_THREAD);
	for (size_t i = 0; i < crowd->processes; i++)
		publish(crowd, i, snapshot);
	snapshot->fresh_bytes += snapshot->processes.capacity * sizeof(void *);
	return snapshot;
}

static int record(struct crowd *crowd, const char *path)
{
	struct recorded_settings run = { { PACKAGE_VERSION, "example", "6.1", first_time, "all" },
		                         .interval_ns = NS_PER_SECOND };
	struct writer writer;

	for (uint64_t interval = writer_open(&writer, path, &run, &(struct writer_options){ 0 }) ? 1 : INTERVALS + 1;
	     interval <= INTERVALS; interval++) {
		struct snapshot *snapshot = live_through(crowd, interval);

		writer_add(&writer,
		           &(struct write_item){ .update = &(struct update){ UPDATE_SNAPSHOT, .snapshot = snapshot } });
		if (interval == INTERVALS)
			writer_add(&writer,
			           &(struct write_item){ .update = &(struct update){
								 UPDATE_END, .outcome.ending = ENDED_BY_LIMIT } });
		db_file_commit(&writer.file);
		snapshot_release(snapshot);
	}
	writer_close(&writer);
	fputs(writer.file.database.failure.message, stderr);
	return !database_ok(&writer.file.database);
}

static int keep(struct crowd *crowd)
{
	struct history history = { 0 };
	size_t before = mallinfo2().uordblks;

	for (uint64_t interval = 1; interval <= INTERVALS; interval++) {
		struct snapshot *snapshot = live_through(crowd, interval);

		history_push(&history, snapshot);
		snapshot_release(snapshot);
	}
	printf("%zu %zu\n", history.snapshots.count, mallinfo2().uordblks - before);
	history_clear(&history);
	return 0;
}

int main(int argc, char **argv)
{
	static struct crowd crowd;

	if (argc < 4)
		return 2;
	crowd.processes = strtoul(argv[argc - 2], NULL, 10);
	crowd.threads = strtoul(argv[argc - 1], NULL, 10);
	gather(&crowd);
	return strcmp(argv[1], "record") == 0 ? record(&crowd, argv[2]) : keep(&crowd);
}
