#include "src/kernel/facts.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/pids.h>
#include <libproc2/stat.h>

#include "src/base/alloc.h"
#include "src/base/text.h"
#include "src/kernel/procfs.h"

/* libproc2's own PIDS_VAL changed its arguments in 4.0.5. */
#define RESULT(stack, position, type) ((stack)->head[position].result.type)

enum {
	COMMAND_LINE_SIZE = 4096
};

enum {
	AT_START,
	AT_STATE,
	AT_THREADS,
	AT_UID,
	AT_USER,
	AT_RESIDENT_PAGES,
	AT_MINOR_FAULTS,
	AT_MAJOR_FAULTS
};

/* A context is NULL where its file cannot be read. */
struct facts_reader {
	struct pids_info *processes, *command_lines;
	struct stat_info *cpus, *each_cpu;
	struct meminfo_info *memory;
};

struct facts_reader *facts_open(void)
{
	enum pids_item items[] = {
		[AT_START] = PIDS_TICS_BEGAN,     [AT_STATE] = PIDS_STATE,          [AT_THREADS] = PIDS_NLWP,
		[AT_UID] = PIDS_ID_EUID,          [AT_USER] = PIDS_ID_EUSER,        [AT_RESIDENT_PAGES] = PIDS_RSS,
		[AT_MINOR_FAULTS] = PIDS_FLT_MIN, [AT_MAJOR_FAULTS] = PIDS_FLT_MAJ,
	};
	enum pids_item command_line = PIDS_CMDLINE;
	struct facts_reader *reader = alloc_zeroed(1, sizeof *reader);

	procps_pids_new(&reader->processes, items, COUNT_OF(items));
	procps_pids_new(&reader->command_lines, &command_line, 1);
	procps_stat_new(&reader->cpus);
	procps_meminfo_new(&reader->memory);
	return reader;
}

void facts_close(struct facts_reader *reader)
{
	procps_pids_unref(&reader->processes);
	procps_pids_unref(&reader->command_lines);
	procps_stat_unref(&reader->cpus);
	procps_stat_unref(&reader->each_cpu);
	procps_meminfo_unref(&reader->memory);
	free(reader);
}

static const struct pids_stack *select_one(struct pids_info *context, pid_t pid)
{
	unsigned id = (unsigned)pid;
	const struct pids_fetch *found = procps_pids_select(context, &id, 1, PIDS_SELECT_PID);

	return found && found->counts->total == 1 ? found->stacks[0] : NULL;
}

bool facts_read_process(struct facts_reader *reader, pid_t pid, struct process_facts *facts)
{
	const struct pids_stack *stack = select_one(reader->processes, pid);

	/* A process that is being reaped shows no threads, and zeros for their figures. */
	if (!stack || RESULT(stack, AT_THREADS, s_int) <= 0)
		return false;
	const char *user = RESULT(stack, AT_USER, str);

	*facts = (struct process_facts){
		.start_ticks = RESULT(stack, AT_START, ull_int),
		.state = (char)RESULT(stack, AT_STATE, s_ch),
		.threads = (unsigned)RESULT(stack, AT_THREADS, s_int),
		.uid = RESULT(stack, AT_UID, u_int),
		.resident_bytes = RESULT(stack, AT_RESIDENT_PAGES, ul_int) * (uint64_t)getpagesize(),
	};
	text_copy_clean(facts->user, sizeof facts->user, user ? user : "?");
	usage_set_faults(&facts->usage, RESULT(stack, AT_MINOR_FAULTS, ul_int), RESULT(stack, AT_MAJOR_FAULTS, ul_int));
	return true;
}

bool facts_reread_process(int stat_fd, struct process_facts *facts)
{
	uint64_t fields[STAT_RESIDENT_PAGES + 1] = { 0 };
	char text[1024];
	const char *name_end =
		procfs_reread(stat_fd, text, sizeof text) ? procfs_parse_stat(text, fields, COUNT_OF(fields)) : NULL;

	if (!name_end || fields[STAT_THREADS] == 0)
		return false;
	facts->start_ticks = fields[STAT_START_TIME];
	facts->state = name_end[2];
	facts->threads = (unsigned)fields[STAT_THREADS];
	facts->resident_bytes = fields[STAT_RESIDENT_PAGES] * (uint64_t)getpagesize();
	usage_set_faults(&facts->usage, fields[STAT_MINOR_FAULTS], fields[STAT_MAJOR_FAULTS]);
	return true;
}

char *facts_read_command_line(struct facts_reader *reader, pid_t pid)
{
	const struct pids_stack *stack = select_one(reader->command_lines, pid);
	char clean[COMMAND_LINE_SIZE];

	if (!stack || !RESULT(stack, 0, str))
		return NULL;
	text_copy_clean(clean, sizeof clean, RESULT(stack, 0, str));
	return alloc_string(clean);
}

struct machine facts_read_machine(struct facts_reader *reader)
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
	long busy = cpus ? RESULT(cpus, 0, sl_int) + RESULT(cpus, 1, sl_int) + RESULT(cpus, 2, sl_int) : 0;

	if (cpus && busy + RESULT(cpus, 3, sl_int) > 0)
		machine.busy_share = (double)busy / (double)(busy + RESULT(cpus, 3, sl_int));
	if (memory) {
		machine.memory_used_bytes = 1024 * (double)RESULT(memory, 0, ul_int);
		machine.memory_bytes = 1024 * (double)RESULT(memory, 1, ul_int);
	}
	return machine;
}

void facts_read_cpus(struct facts_reader *reader, struct cpu_ticks *ticks, size_t count)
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
