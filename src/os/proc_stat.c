#include "src/os/proc_stat.h"

#include <math.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/stat.h>

#include "src/base/alloc.h"
#include "src/base/array.h"
#include "src/base/key_map.h"
#include "src/base/text.h"
#include "src/os/cmdline.h"
#include "src/os/procfs.h"

/* libproc2's own macros for this, such as STAT_VAL, changed their arguments in 4.0.5. */
#define RESULT(stack, position, type) ((stack)->head[position].result.type)

struct user {
	char name[USER_NAME_SIZE];
};

/* A context is NULL where its file cannot be read. */
struct proc_stat_reader {
	struct stat_info *cpus, *each_cpu;
	struct meminfo_info *memory;
	ARRAY(struct user) users;
	struct key_map user_places; /* From an id to its position in `users`, from 1. */
	struct cmdline_reader command_lines;
};

struct proc_stat_reader *proc_stat_open(void)
{
	struct proc_stat_reader *reader = alloc_zeroed(1, sizeof *reader);

	procps_stat_new(&reader->cpus);
	procps_meminfo_new(&reader->memory);
	return reader;
}

void proc_stat_close(struct proc_stat_reader *reader)
{
	procps_stat_unref(&reader->cpus);
	procps_stat_unref(&reader->each_cpu);
	procps_meminfo_unref(&reader->memory);
	cmdline_close(&reader->command_lines);
	free(reader->users.items);
	key_map_free(&reader->user_places);
	free(reader);
}

/* Each is looked up once, because that may go over the network. */
static const char *user_name(struct proc_stat_reader *reader, uid_t uid)
{
	uint32_t place = key_map_find(&reader->user_places, uid);

	if (place)
		return reader->users.items[place - 1].name;
	struct passwd entry;
	struct passwd *found = NULL;
	char strings[16384];
	struct user user = { 0 };

	getpwuid_r(uid, &entry, strings, sizeof strings, &found);
	if (found)
		text_copy_clean(user.name, sizeof user.name, found->pw_name);
	else
		snprintf(user.name, sizeof user.name, "%u", uid);
	ARRAY_PUSH(&reader->users, user);
	return reader->users.items[key_map_add(&reader->user_places, uid, reader->users.count) - 1].name;
}

/* Not through procps_pids_select(), which in libproc2 4.0.6 leaks a descriptor at each call. */
bool proc_stat_read_process(struct proc_stat_reader *reader, pid_t pid, struct process_stat *facts)
{
	struct process_stat fresh = { 0 };
	int fd = procfs_open("%d/stat", pid);

	if (fd < 0)
		return false;
	/* The owner comes first: if the open file still reads after that, the id has not passed to another process. */
	bool exists = procfs_owner(pid, &fresh.uid) && proc_stat_reread_process(fd, &fresh);

	close(fd);
	if (!exists)
		return false;
	memcpy(fresh.user, user_name(reader, fresh.uid), sizeof fresh.user);
	*facts = fresh;
	return true;
}

bool proc_stat_reread_process(int stat_fd, struct process_stat *facts)
{
	uint64_t fields[STAT_RESIDENT_PAGES + 1] = { 0 };
	char text[1024];
	const char *name_end =
		procfs_reread(stat_fd, text, sizeof text) ? procfs_parse_stat(text, fields, COUNT_OF(fields)) : NULL;

	/* A process that is being reaped shows no threads, and zeros for their figures. */
	if (!name_end || fields[STAT_THREADS] == 0)
		return false;
	facts->start_ticks = fields[STAT_START_TIME];
	facts->state = name_end[2];
	facts->threads = (unsigned)fields[STAT_THREADS];
	facts->resident_bytes = fields[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize();
	task_acct_set_faults(&facts->usage, fields[STAT_MINOR_FAULTS], fields[STAT_MAJOR_FAULTS]);
	facts->parent = (pid_t)fields[STAT_PARENT];
	task_acct_set_faults(&facts->children, fields[STAT_CHILDREN_MINOR_FAULTS], fields[STAT_CHILDREN_MAJOR_FAULTS]);
	task_acct_set(&facts->children, FIGURE_CPU_NS,
	              (fields[STAT_CHILDREN_USER_TIME] + fields[STAT_CHILDREN_KERNEL_TIME]) * PROC_TICK_NS);
	return true;
}

char *proc_stat_read_command_line(struct proc_stat_reader *reader, pid_t pid, bool is_asleep)
{
	return (is_asleep ? cmdline_read_directly : cmdline_read)(&reader->command_lines, pid);
}

struct machine proc_stat_read_machine(struct proc_stat_reader *reader)
{
	/* libproc2's own total adds the time of guests, which the user time already includes. */
	enum stat_item cpu_items[] = { STAT_TIC_SUM_DELTA_USER, STAT_TIC_SUM_DELTA_SYSTEM, STAT_TIC_DELTA_STOLEN,
		                       STAT_TIC_SUM_DELTA_IDLE };
	enum meminfo_item memory_items[] = { MEMINFO_MEM_USED, MEMINFO_MEM_TOTAL };
	const struct stat_stack *cpus = procps_stat_select(reader->cpus, cpu_items, COUNT_OF(cpu_items));
	const struct meminfo_stack *memory =
		procps_meminfo_select(reader->memory, memory_items, COUNT_OF(memory_items));
	struct machine machine = { NAN, NAN, NAN, NAN, (int)procps_cpu_count() };

	if (procps_loadavg(&machine.load, NULL, NULL) < 0)
		machine.load = NAN;
	/* Time that a hypervisor stole has passed, but nothing here ran in it. */
	long busy = cpus ? RESULT(cpus, 0, sl_int) + RESULT(cpus, 1, sl_int) : 0;
	long all = cpus ? busy + RESULT(cpus, 2, sl_int) + RESULT(cpus, 3, sl_int) : 0;

	if (all > 0)
		machine.busy_share = (double)busy / (double)all;
	if (memory) {
		machine.memory_used_bytes = 1024 * (double)RESULT(memory, 0, ul_int);
		machine.memory_bytes = 1024 * (double)RESULT(memory, 1, ul_int);
	}
	return machine;
}

void proc_stat_read_cpus(struct proc_stat_reader *reader, struct cpu_ticks *ticks, size_t count)
{
	enum stat_item items[] = { STAT_TIC_ID, STAT_TIC_SUM_USER, STAT_TIC_SUM_SYSTEM, STAT_TIC_SUM_IDLE,
		                   STAT_TIC_STOLEN };

	if (!reader->each_cpu)
		procps_stat_new(&reader->each_cpu);
	const struct stat_reaped *found =
		procps_stat_reap(reader->each_cpu, STAT_REAP_CPUS_ONLY, items, COUNT_OF(items));

	for (int i = 0; found && i < found->cpus->total; i++) {
		const struct stat_stack *stack = found->cpus->stacks[i];
		size_t cpu = (size_t)RESULT(stack, 0, s_int);
		uint64_t busy = RESULT(stack, 1, ull_int) + RESULT(stack, 2, ull_int);

		if (cpu < count)
			ticks[cpu] = (struct cpu_ticks){ busy,
				                         busy + RESULT(stack, 3, ull_int) + RESULT(stack, 4, ull_int) };
	}
}
