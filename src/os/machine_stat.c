#include "src/os/machine_stat.h"

#include <math.h>

#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/stat.h>
#include <libproc2/vmstat.h>

#include "src/base/alloc.h"

/* libproc2's own macros for this, such as STAT_VAL, changed their arguments in 4.0.5. */
#define RESULT(stack, position, type) ((stack)->head[position].result.type)

void machine_stat_close(struct machine_reader *reader)
{
	procps_stat_unref(&reader->cpus);
	procps_meminfo_unref(&reader->memory);
	procps_vmstat_unref(&reader->paging);
}

struct machine machine_stat_read(struct machine_reader *reader)
{
	if (!reader->cpus)
		procps_stat_new(&reader->cpus);
	if (!reader->memory)
		procps_meminfo_new(&reader->memory);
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

void machine_stat_read_cpus(struct machine_reader *reader, struct cpu_ticks *ticks, size_t count)
{
	enum stat_item items[] = { STAT_TIC_ID, STAT_TIC_SUM_USER, STAT_TIC_SUM_SYSTEM, STAT_TIC_SUM_IDLE,
		                   STAT_TIC_STOLEN };

	if (!reader->cpus)
		procps_stat_new(&reader->cpus);
	const struct stat_reaped *found = procps_stat_reap(reader->cpus, STAT_REAP_CPUS_ONLY, items, COUNT_OF(items));

	for (int i = 0; found && i < found->cpus->total; i++) {
		const struct stat_stack *stack = found->cpus->stacks[i];
		size_t cpu = (size_t)RESULT(stack, 0, s_int);
		uint64_t busy = RESULT(stack, 1, ull_int) + RESULT(stack, 2, ull_int);

		if (cpu < count)
			ticks[cpu] = (struct cpu_ticks){ busy,
				                         busy + RESULT(stack, 3, ull_int) + RESULT(stack, 4, ull_int) };
	}
}

uint64_t machine_stat_read_reclaims(struct machine_reader *reader)
{
	/* Reclaim within a cgroup does not count among the stolen pages, but it does deactivate pages or swap them out.
	 */
	enum vmstat_item items[] = { VMSTAT_PGSTEAL_KSWAPD, VMSTAT_PGSTEAL_DIRECT, VMSTAT_PGDEACTIVATE,
		                     VMSTAT_PSWPOUT };
	uint64_t sum = 0;

	if (!reader->paging)
		procps_vmstat_new(&reader->paging);
	const struct vmstat_stack *found = procps_vmstat_select(reader->paging, items, COUNT_OF(items));

	for (size_t i = 0; found && i < COUNT_OF(items); i++)
		sum += RESULT(found, i, ul_int);
	return sum;
}
