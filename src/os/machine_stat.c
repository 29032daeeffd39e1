#include "src/os/machine_stat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <libproc2/meminfo.h>
#include <libproc2/misc.h>
#include <libproc2/stat.h>
#include <libproc2/vmstat.h>

#include "src/base/alloc.h"
#include "src/base/clock.h"
#include "src/base/u64.h"
#include "src/os/procfs.h"

/* libproc2's own macros for this, such as STAT_VAL, changed their arguments in 4.0.5. */
#define RESULT(stack, position, type) ((stack)->head[position].result.type)

/* The positions in a stack of results from /proc/stat, after those of `enum cpu_part`. */
enum {
	ITEM_SOFTIRQ = CPU_PART_COUNT,
	ITEM_CPU_NUMBER,
	ITEM_FORKS,
};

enum {
	CPU_NUMBER_LIMIT = 1 << 16
};

/* The kernel weighs the CPUs' stalls by whole ticks of its clock, which come at least this often. */
static const uint64_t longest_tick_ns = 10 * NS_PER_MS;

void machine_stat_close(struct machine_reader *reader)
{
	procps_stat_unref(&reader->cpus);
	procps_meminfo_unref(&reader->memory);
	procps_vmstat_unref(&reader->paging);
	free(reader->last.cpus.items);
}

static struct tick_reading ticks_in(const struct stat_stack *stack)
{
	struct tick_reading reading = { .is_online = true };

	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		reading.ticks[part] = RESULT(stack, part, ull_int);
	reading.ticks[CPU_IRQ] += RESULT(stack, ITEM_SOFTIRQ, ull_int);
	return reading;
}

/* libproc2's own differences go by a CPU's line in the file, so they mix up the CPUs when one goes offline. */
static struct machine_reading read_stat(struct machine_reader *reader)
{
	enum stat_item items[] = {
		[CPU_USER] = STAT_TIC_SUM_USER,
		[CPU_SYSTEM] = STAT_TIC_SYSTEM,
		[CPU_IRQ] = STAT_TIC_IRQ,
		[CPU_IOWAIT] = STAT_TIC_IOWAIT,
		[CPU_STEAL] = STAT_TIC_STOLEN,
		[CPU_IDLE] = STAT_TIC_IDLE,
		[ITEM_SOFTIRQ] = STAT_TIC_SOFTIRQ,
		[ITEM_CPU_NUMBER] = STAT_TIC_ID,
		[ITEM_FORKS] = STAT_SYS_PROC_CREATED,
	};
	struct machine_reading reading = { clock_now(), .forks = NAN };

	if (!reader->cpus)
		procps_stat_new(&reader->cpus);
	const struct stat_reaped *found = procps_stat_reap(reader->cpus, STAT_REAP_CPUS_ONLY, items, COUNT_OF(items));

	if (!found)
		return reading;
	reading.all_cpus = ticks_in(found->summary);
	if (RESULT(found->summary, ITEM_FORKS, ul_int)) /* A sandbox's imitation of the file has 0. */
		reading.forks = (double)RESULT(found->summary, ITEM_FORKS, ul_int);
	for (int i = 0; i < found->cpus->total; i++) {
		size_t cpu = (size_t)RESULT(found->cpus->stacks[i], ITEM_CPU_NUMBER, s_int);

		/* The kernel lists the online CPUs by rising number. */
		for (size_t next = reading.cpus.count; next <= cpu && cpu < CPU_NUMBER_LIMIT; next++)
			ARRAY_PUSH(&reading.cpus,
			           next == cpu ? ticks_in(found->cpus->stacks[i]) : (struct tick_reading){ 0 });
	}
	return reading;
}

/* The total on the line "some" or "full" of a file in /proc/pressure. */
static double stalled_ns(const char *text, const char *line)
{
	const char *start = strstr(text, line);
	const char *total = start ? strstr(start, "total=") : NULL;

	return total ? (double)strtoull(total + strlen("total="), NULL, 10) * NS_PER_US : NAN;
}

static void read_pressure(struct machine_reading *reading, const char *resource, enum pressure some, enum pressure full)
{
	char text[256] = "";

	procfs_read(text, sizeof text, "pressure/%s", resource);
	reading->stalled_ns[some] = stalled_ns(text, "some");
	if (full != PRESSURE_COUNT)
		reading->stalled_ns[full] = stalled_ns(text, "full");
}

void machine_stat_begin(struct machine_reader *reader)
{
	free(reader->last.cpus.items);
	reader->last = read_stat(reader);
	read_pressure(&reader->last, "cpu", PRESSURE_CPU, PRESSURE_COUNT);
	read_pressure(&reader->last, "io", PRESSURE_IO, PRESSURE_IO_FULL);
	read_pressure(&reader->last, "memory", PRESSURE_MEMORY, PRESSURE_MEMORY_FULL);
}

/* Time that a hypervisor stole has passed, but nothing here ran in it. */
static struct cpu_ticks sum_ticks(const uint64_t ticks[CPU_PART_COUNT])
{
	uint64_t busy = ticks[CPU_USER] + ticks[CPU_SYSTEM] + ticks[CPU_IRQ];

	return (struct cpu_ticks){ busy, busy + ticks[CPU_IOWAIT] + ticks[CPU_STEAL] + ticks[CPU_IDLE] };
}

/* Adds a CPU's ticks between two readings to `sum`, and returns its element for `cpu_busy`. */
static int8_t add_ticks(uint64_t sum[CPU_PART_COUNT], const struct tick_reading *before,
                        const struct tick_reading *after)
{
	uint64_t gained[CPU_PART_COUNT];

	if (!after->is_online || !before->is_online)
		return after->is_online ? CPU_BUSY_UNKNOWN : CPU_BUSY_OFFLINE;
	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		gained[part] = delta_u64(before->ticks[part], after->ticks[part]);
	/* The kernel can move ticks between idle and iowait afterwards, so that either goes backwards. */
	uint64_t idle = delta_u64(before->ticks[CPU_IDLE] + before->ticks[CPU_IOWAIT],
	                          after->ticks[CPU_IDLE] + after->ticks[CPU_IOWAIT]);

	gained[CPU_IOWAIT] = min_u64(gained[CPU_IOWAIT], idle);
	gained[CPU_IDLE] = idle - gained[CPU_IOWAIT];
	for (size_t part = 0; part < CPU_PART_COUNT; part++)
		sum[part] += gained[part];
	struct cpu_ticks ticks = sum_ticks(gained);

	return (int8_t)(ticks.all ? lround(100 * (double)ticks.busy / (double)ticks.all) : CPU_BUSY_UNKNOWN);
}

struct machine machine_stat_between(const struct machine_reading *before, const struct machine_reading *after)
{
	static const struct tick_reading offline = { 0 };
	struct machine machine = machine_unknown();
	uint64_t length_ns = after->time_ns - before->time_ns;
	uint64_t sum[CPU_PART_COUNT] = { 0 };
	bool has_same_cpus = before->cpus.count == after->cpus.count;

	for (size_t cpu = 0; cpu < after->cpus.count; cpu++) {
		const struct tick_reading *earlier = cpu < before->cpus.count ? &before->cpus.items[cpu] : &offline;

		ARRAY_PUSH(&machine.cpu_busy, add_ticks(sum, earlier, &after->cpus.items[cpu]));
		machine.cpus += after->cpus.items[cpu].is_online;
		has_same_cpus &= earlier->is_online == after->cpus.items[cpu].is_online;
	}
	/* The kernel's own sum is rounded less, but its idle time jumps when a CPU goes or comes. */
	if (has_same_cpus) {
		memset(sum, 0, sizeof sum);
		add_ticks(sum, &before->all_cpus, &after->all_cpus);
	}
	struct cpu_ticks ticks = sum_ticks(sum);

	for (size_t part = 0; ticks.all && part < CPU_PART_COUNT; part++)
		machine.cpu_shares[part] = (double)sum[part] / (double)ticks.all;
	machine.busy_share = ticks.all ? (double)ticks.busy / (double)ticks.all : NAN;
	machine.forks = after->forks >= before->forks ? after->forks - before->forks : NAN;
	for (size_t kind = 0; length_ns >= longest_tick_ns && kind < PRESSURE_COUNT; kind++)
		if (after->stalled_ns[kind] >= before->stalled_ns[kind])
			machine.pressure[kind] =
				fmin((after->stalled_ns[kind] - before->stalled_ns[kind]) / (double)length_ns, 1);
	return machine;
}

static void read_memory(struct machine_reader *reader, struct machine *machine)
{
	enum meminfo_item items[] = { MEMINFO_MEM_USED, MEMINFO_MEM_TOTAL, MEMINFO_SWAP_USED, MEMINFO_SWAP_TOTAL };

	if (!reader->memory)
		procps_meminfo_new(&reader->memory);
	const struct meminfo_stack *found = procps_meminfo_select(reader->memory, items, COUNT_OF(items));

	if (!found || !RESULT(found, 1, ul_int))
		return;
	machine->memory_used_bytes = 1024 * (double)RESULT(found, 0, ul_int);
	machine->memory_bytes = 1024 * (double)RESULT(found, 1, ul_int);
	machine->swap_used_bytes = 1024 * (double)RESULT(found, 2, ul_int);
	machine->swap_bytes = 1024 * (double)RESULT(found, 3, ul_int);
}

struct machine machine_stat_read(struct machine_reader *reader)
{
	struct machine_reading before = reader->last;

	reader->last.cpus.items = NULL;
	machine_stat_begin(reader);
	struct machine machine = machine_stat_between(&before, &reader->last);

	free(before.cpus.items);
	if (!machine.cpus)
		machine.cpus = (int)procps_cpu_count();
	if (procps_loadavg(&machine.load, NULL, NULL) < 0)
		machine.load = NAN;
	read_memory(reader, &machine);
	return machine;
}

void machine_stat_read_cpus(struct machine_reader *reader, struct cpu_ticks *ticks, size_t count)
{
	struct machine_reading reading = read_stat(reader);

	for (size_t cpu = 0; cpu < count && cpu < reading.cpus.count; cpu++)
		if (reading.cpus.items[cpu].is_online)
			ticks[cpu] = sum_ticks(reading.cpus.items[cpu].ticks);
	free(reading.cpus.items);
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
